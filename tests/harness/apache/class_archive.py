"""Records the classes that a working broker loads, which makes every later start cheaper."""

import tempfile
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.apache.java import class_archive
from harness.client import send
from harness.cluster import START_SECONDS
from harness.paths import cache_entry
from harness.records import numbered


def ensure_class_archive(version: str) -> None:
    archive = class_archive(version)
    with cache_entry(f"kafka-{version}-archive") as home, tempfile.TemporaryDirectory() as folder:
        if archive.exists():
            return
        draft = home / archive.name
        options = [f"-XX:ArchiveClassesAtExit={draft}"]
        with ApacheKafka(Path(folder), version=version, java_options=options) as cluster:
            _exercise(cluster)
            cluster.nodes[0].stop(START_SECONDS)
        if draft.exists():  # Not every JVM can write one, and Kafka runs without.
            draft.rename(archive)


def _exercise(cluster: ApacheKafka) -> None:
    client = cluster.client
    client.create_topic("exercise")
    client.set_configs("exercise", {"retention.ms": -1})
    producer = client.transactional_producer("exercise")
    producer.begin_transaction()
    send(producer, "exercise", numbered(10))
    producer.commit_transaction()
    client.read("exercise", at_least=10)
    client.commit_offsets("exercise", "exercise", {0: 10})
