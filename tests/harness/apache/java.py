"""Command lines for Kafka's Java programs."""

from collections.abc import Sequence
from pathlib import Path

from harness.apache.jars import CLASS_ARCHIVE, LATEST, classpath, jar_folder
from harness.process import run

# A test's JVM is short-lived and mostly idle: compiling well and collecting in parallel would not pay.
FRUGAL = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Xms256m",
    "-Xmx1g",
)
# The collector settings of Kafka's own start scripts.
PRODUCTION = (
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-Xmx2g",
)

TOOLS = {
    "acls": "org.apache.kafka.tools.AclCommand",
    "broker-api-versions": "org.apache.kafka.tools.BrokerApiVersionsCommand",
    "configs": "org.apache.kafka.tools.ConfigCommand",
    "connect-distributed": "org.apache.kafka.connect.cli.ConnectDistributed",
    "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    "consumer-perf-test": "org.apache.kafka.tools.ConsumerPerformance",
    "get-offsets": "org.apache.kafka.tools.GetOffsetShell",
    "leader-election": "org.apache.kafka.tools.LeaderElectionCommand",
    "metadata-quorum": "org.apache.kafka.tools.MetadataQuorumCommand",
    "mirror-maker": "org.apache.kafka.connect.mirror.MirrorMaker",
    "producer-perf-test": "org.apache.kafka.tools.ProducerPerformance",
    "reassign-partitions": "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
    "topics": "org.apache.kafka.tools.TopicCommand",
    "transactions": "org.apache.kafka.tools.TransactionsCommand",
}


def class_archive(version: str) -> Path:
    """Classes that a broker loads, already parsed. The JVM ignores an archive that does not fit it."""
    return jar_folder(version) / CLASS_ARCHIVE


def compile_java(sources: Sequence[Path], folder: Path) -> Path:
    """Against the newest jars. Gives the folder, for `more_classes`."""
    frugal = (f"-J{option}" for option in FRUGAL)
    run(["javac", *frugal, "-proc:none", "-cp", classpath(), "-d", folder, *sources])
    return folder


def java_command(
    main: str,
    *arguments: str | Path,
    version: str = LATEST,
    options: Sequence[str] = FRUGAL,
    log_level: str = "warn",
    more_classes: Path | None = None,
    use_archive: bool = True,
) -> list[str]:
    """`main` is a name in TOOLS, a class, or a .java file."""
    archive = class_archive(version)
    sharing = [f"-XX:SharedArchiveFile={archive}"] if use_archive and archive.exists() else []
    return [
        "java",
        *options,
        *sharing,
        "-Xlog:disable",
        f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}",
        "-Dorg.slf4j.simpleLogger.showDateTime=true",
        "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
        "-cp",
        classpath(version) + (f":{more_classes}" if more_classes else ""),
        TOOLS.get(main, main),
        *map(str, arguments),
    ]
