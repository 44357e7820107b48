"""Writes the sample of a new format."""

import argparse
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from confluent_kafka import admin

from formats.sample import GROUP, SAMPLES, Site, running
from harness.client import Client, results, send
from harness.records import numbered


def fill(client: Client) -> None:
    client.create_topic("orders", 2, {"segment.bytes": 2048})
    client.create_compacted_topic("prices", keys=30)
    producer = client.transactional_producer("till", {"compression.type": "zstd"})
    for number in range(8):
        producer.begin_transaction()
        send(producer, "orders", numbered(20, first=20 * number, partitions=2))
        (producer.abort_transaction if number % 3 == 1 else producer.commit_transaction)()
    client.commit_offsets(GROUP, "orders", {0: 25, 1: 3})
    credential = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_256, 4096)
    results(
        client.admin.alter_user_scram_credentials(
            [admin.UserScramCredentialUpsertion("app", credential, b"sample")]
        )
    )


def live_through_a_failover(site: Site) -> None:
    fill(site.east.client)
    site.operator.wait_until_synced()
    site.operator.run("failover", "--producers-stopped")
    site.west.client.produce("orders", numbered(10, first=1000, partitions=2))
    site.operator.run("failback", "--producers-stopped")
    site.east.client.produce("orders", numbered(10, first=2000, partitions=2))
    site.west.client.read("orders", at_least=len(site.east.client.read("orders")))
    site.east.client.commit_offsets(GROUP, "orders", {0: 31, 1: 5})
    site.east.client.delete_records("orders", 2, partition=1)


def without_the_reserve(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name.endswith(".reserve") else member


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m formats", description=__doc__)
    parser.add_argument(
        "name", help="such as journal2-broker1, or with three nodes in east journal2-broker1-quorum1"
    )
    name = parser.parse_args().name
    sample = SAMPLES / f"{name}.tar.xz"
    if sample.exists():
        sys.exit(f"{sample} exists, and a sample never changes. Choose another name.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for node in range(3 if "quorum" in name else 1):
            (folder / f"east/data/node{node}").mkdir(parents=True)
        with running(folder) as site:
            live_through_a_failover(site)
            (folder / "facts.json").write_text(json.dumps(site.facts(), indent=1))
        with tarfile.open(sample, "w:xz") as archive:
            for part in "facts.json", "east/data", "west/data":
                archive.add(folder / part, part, filter=without_the_reserve)


if __name__ == "__main__":
    main()
