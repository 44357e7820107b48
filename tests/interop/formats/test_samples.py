"""What a release has stored opens whole, and what a later one stores is refused by name."""

import json
import re
import tarfile

import pytest

from formats.sample import FLOW, SAMPLES, broker_in, running
from harness.paths import ROOT
from harness.records import Record, assert_same_records, numbered

ARCHIVES = sorted(SAMPLES.glob("*.tar.xz"))


def version_in(header, name):
    return int(re.search(rf"{name} = (\d+);", (ROOT / header).read_text())[1])


JOURNAL = version_in("checkpoint/record_codec.hpp", "journal_format_version")
BROKER = version_in("broker/log/data_directory.hpp", "format_version")
QUORUM = version_in("broker/quorum/raft_file.hpp", "format_version")


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def sample(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def without_tombstones(facts):
    """Compaction drops them a day after the sample was made."""
    for region in "east", "west":
        facts[region]["prices"] = [each for each in facts[region]["prices"] if "value=None" not in each]
    return facts


def test_the_present_formats_have_a_sample():
    assert SAMPLES / f"journal{JOURNAL}-broker{BROKER}.tar.xz" in ARCHIVES
    assert SAMPLES / f"journal{JOURNAL}-broker{BROKER}-quorum{QUORUM}.tar.xz" in ARCHIVES


def test_a_sample_opens_whole_and_the_flow_goes_on_from_it(sample):
    with running(sample) as site:
        assert without_tombstones(site.facts()) == without_tombstones(
            json.loads((sample / "facts.json").read_text())
        )

        expected = site.west.client.read("orders")
        site.east.client.produce("orders", numbered(10, first=3000, partitions=2))
        expected += [each for each in site.east.client.read("orders") if each.key.startswith(b"r300")]

        found = site.west.client.read("orders", at_least=len(expected))
        assert_same_records(found, sorted(expected, key=lambda record: record.partition), "orders")
        assert site.operator.status()["incidents"] == []


def test_a_newer_broker_directory_is_refused_by_name_and_left_alone(sample, stack):
    broker = broker_in(sample, "east")
    identity = broker.data_folder() / "meta.properties"
    identity.write_text(re.sub(r"(format\S*=)\d+", rf"\g<1>{BROKER + 1}", identity.read_text()))

    def files():
        return {path: path.read_bytes() for path in broker.data_folder().rglob("*") if path.is_file()}

    before = files()
    stack.callback(broker.kill)
    broker.launch()

    assert broker.nodes[0].wait() != 0
    assert (
        f"has format {BROKER + 1}, and this ferry reads up to format {BROKER}" in broker.nodes[0].log_text()
    )
    assert files() == before


def test_a_newer_journal_is_refused_by_name(sample):
    with broker_in(sample, "west") as west:
        west.client.produce(f"__ferry.{FLOW}", [Record(None, bytes([JOURNAL + 1]) + b"anything")])

    with running(sample) as site:
        site.operator.daemon.wait_until_it_says(f"has format {JOURNAL + 1}", "Run a newer ferry")
