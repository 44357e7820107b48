"""Kafka's jars, resolved by Maven once and kept in the user's cache."""

import functools
import shutil
from pathlib import Path

from harness.paths import cache_entry
from harness.process import run

LATEST = "4.4.0"
MIRROR_MAKER = "4.1.1"
AVRO = "1.12.2"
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


def _pom(artifacts: list[tuple[str, str, str]]) -> str:
    # The simple logger is the only one on the class path, and it needs no configuration file.
    wanted = [("org.slf4j", "slf4j-simple", "1.7.36"), *artifacts]
    return _POM.format(dependencies="\n".join(_DEPENDENCY.format(*each) for each in wanted))


@functools.cache
def jar_folder(version: str) -> Path:
    return _resolve(f"kafka-{version}", [("org.apache.kafka", each, version) for each in ARTIFACTS[version]])


def avro_jar_folder() -> Path:
    return _resolve(f"avro-{AVRO}", [("org.apache.avro", "avro", AVRO)])


def _resolve(name: str, artifacts: list[tuple[str, str, str]]) -> Path:
    with cache_entry(name) as home:
        jars, pom, resolved = home / "jars", home / "pom.xml", home / "resolved-pom.xml"
        wanted = [jars / f"{artifact}-{version}.jar" for _, artifact, version in artifacts]
        if resolved.exists() and all(jar.exists() for jar in wanted):
            return jars
        if not shutil.which("mvn"):
            raise FileNotFoundError("Maven is needed to fetch Apache Kafka. scripts/test installs it.")
        (jars / CLASS_ARCHIVE).unlink(missing_ok=True)  # It fits only the class path that it was made with.
        pom.write_text(_pom(artifacts))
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
