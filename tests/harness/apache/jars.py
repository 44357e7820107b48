"""Kafka's jars, resolved by Maven once and kept in the user's cache."""

import functools
import shutil
from pathlib import Path

from harness.paths import cache_entry
from harness.process import run

LATEST = "4.4.0"
MIRROR_MAKER = "4.1.1"
CLASS_ARCHIVE = "classes.jsa"

ARTIFACTS = {
    "2.8.2": ("kafka_2.13",),
    "3.9.1": ("kafka_2.13", "connect-mirror", "connect-runtime"),
    MIRROR_MAKER: ("connect-mirror", "connect-runtime", "connect-file"),
    LATEST: ("kafka_2.13", "kafka-tools", "kafka-streams", "connect-runtime"),
}

_POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ferry</groupId>
  <artifactId>kafka-jars</artifactId>
  <version>0</version>
  <dependencies>
{dependencies}
  </dependencies>
</project>
"""
_DEPENDENCY = (
    "    <dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"


def _pom(version: str) -> str:
    # The simple logger is the only one on the class path, and it needs no configuration file.
    wanted = [("org.slf4j", "slf4j-simple", "1.7.36")]
    wanted += [("org.apache.kafka", artifact, version) for artifact in ARTIFACTS[version]]
    return _POM.format(dependencies="\n".join(_DEPENDENCY.format(*each) for each in wanted))


@functools.cache
def jar_folder(version: str) -> Path:
    with cache_entry(f"kafka-{version}") as home:
        jars, pom, resolved = home / "jars", home / "pom.xml", home / "resolved-pom.xml"
        wanted = [jars / f"{artifact}-{version}.jar" for artifact in ARTIFACTS[version]]
        if resolved.exists() and all(jar.exists() for jar in wanted):
            return jars
        if not shutil.which("mvn"):
            raise FileNotFoundError("Maven is needed to fetch Apache Kafka. scripts/test installs it.")
        (jars / CLASS_ARCHIVE).unlink(missing_ok=True)  # It fits only the class path that it was made with.
        pom.write_text(_pom(version))
        options = [
            f"-DoutputDirectory={jars}",
            "-DincludeScope=runtime",
            "-DexcludeArtifactIds=slf4j-log4j12,slf4j-reload4j,log4j-slf4j-impl",
        ]
        run(["mvn", "--batch-mode", "--quiet", "--file", pom, _COPY, *options], seconds=1800)
        resolved.touch()
        return jars


def classpath(version: str = LATEST) -> str:
    return f"{jar_folder(version)}/*"
