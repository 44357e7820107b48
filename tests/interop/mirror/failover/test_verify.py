"""`ferry verify`. Faults are planted on the way from the source, so that the mirror copies them."""

import os
import pty
import subprocess
import time

import pytest
from kafka.record.util import calc_crc32c

from harness.failover import Operator
from harness.load import Load
from harness.paths import ferry_binary
from harness.ports import address
from harness.records import now, numbered
from harness.waiting import wait_for


def split_batches(records):
    rest = bytes(records)
    while len(rest) >= 12 and len(rest) >= (size := 12 + int.from_bytes(rest[8:12])):
        yield rest[:size]
        rest = rest[size:]


def altered(batch):
    body = batch[21:].replace(b'"number": 5,', b'"number": 6,')
    return [batch[:17] + calc_crc32c(body).to_bytes(4) + body]


def copy_with(mirror, plant, configs=None):
    """Ten batches of one record, of which the one at offset 5 is replaced while it is copied."""
    wan = mirror.proxy("east")

    def change(reply):
        for partition in (each for topic in reply.responses for each in topic.partitions):
            batches = (
                plant(each) if int.from_bytes(each[:8]) == 5 else [each]
                for each in split_batches(partition.records or b"")
            )
            partition.records = b"".join(batch for some in batches for batch in some)

    mirror.create(1, configs)
    mirror.source.client.produce(mirror.topic, numbered(10), {"batch.num.messages": 1})
    wan.edit("Fetch", change)
    operator = Operator(mirror.start(), mirror.name)
    operator.wait_until_synced(groups=0)
    wan.after.clear()
    return operator


@pytest.mark.parametrize(
    ("kind", "plant", "configs"),
    [
        ("missing", lambda _: [], None),
        ("missing", lambda _: [], {"cleanup.policy": "compact"}),
        ("altered", altered, None),
    ],
    ids=["missing", "missing-though-compacted", "altered"],
)
def test_a_planted_difference_is_named(mirror, kind, plant, configs):
    operator = copy_with(mirror, plant, configs)

    status, outcome, _ = operator.attempt("verify")

    assert status == 1
    (found,) = outcome["differences"]
    assert (found["kind"], found["topic"], found["source_offset"]) == (kind, mirror.topic, 5)
    assert outcome["equal_records"] == 5
    text = operator.daemon.tell("verify", mirror.name, check=False).stdout
    assert f"{mirror.topic}/0: {kind}, offset 5 on the source" in text


@pytest.mark.parametrize("place", ["middle", "end"])
def test_a_doubled_record_is_named(mirror, standby, place):
    operator = standby(mirror)
    target = mirror.target.client
    doubled_at = target.end_offsets(mirror.copy)[0]
    target.produce(mirror.copy, [mirror.originals()[3]])
    if place == "middle":
        mirror.write(4)
        target.read(mirror.copy, at_least=25)

    status, outcome, _ = operator.attempt("verify")

    assert status == 1
    assert [(each["kind"], each["partition"], each["target_offset"]) for each in outcome["differences"]] == [
        ("doubled", 0, doubled_at)
    ]


def test_transactions_retention_and_traffic_make_no_difference(mirror, standby):
    operator = standby(mirror)
    with Load(mirror.source.client) as load:
        load.transactional(mirror.topic)
        mirror.target.client.read(mirror.copy, at_least=200)
        mirror.source.client.delete_records(mirror.topic, 7, partition=0)
        mirror.target.client.delete_records(mirror.copy, 7, partition=1)
        outcome = operator.run("verify")

    assert outcome["equal_records"] >= 150
    assert "has dropped them" in outcome["notes"][0]


@pytest.mark.parametrize("cleaned", ["source", "target"])
def test_compaction_on_one_side_makes_no_difference(mirror, cleaned):
    eager = {"segment.ms": 100, "min.cleanable.dirty.ratio": 0.01, "min.compaction.lag.ms": 0}
    mirror.create(1, {"cleanup.policy": "compact"})
    for _ in range(3):
        mirror.source.client.produce(mirror.topic, numbered(20))
    operator = Operator(mirror.start(exclude_configs=list(eager)), mirror.name)
    mirror.assert_copied()
    client, topic = (
        (mirror.source.client, mirror.topic) if cleaned == "source" else (mirror.target.client, mirror.copy)
    )
    client.set_configs(topic, eager)

    def is_cleaned():
        mirror.source.client.produce(mirror.topic, numbered(1, label="filler"))
        return sum(each.key.startswith(b"r") for each in client.read(topic)) == 20

    wait_for(is_cleaned, "the cleaner")
    assert operator.run("verify")["compacted_records"] >= 40


def test_a_time_range_leaves_out_what_lies_outside_it(mirror):
    mirror.create()
    hour = 3_600_000
    for age in 5, 3, 1:
        mirror.write(10, timestamp=now() - age * hour)
    operator = Operator(mirror.start(), mirror.name)
    operator.wait_until_synced(groups=0)

    assert operator.run("verify", "--from", "4h")["equal_records"] == 20
    assert (
        operator.run("verify", "--from", "4h", "--until", "2h", "--topic", mirror.topic)["equal_records"]
        == 10
    )
    assert "ends before it begins" in operator.refusal("verify", "--from", "2h", "--until", "4h")
    assert mirror.topic in operator.refusal("verify", "--topic", mirror.topic + "x")


def test_the_rate_limit_slows_it_down_and_a_terminal_gets_a_bar(mirror):
    mirror.create(4)
    mirror.write(400, size=1000)
    operator = Operator(mirror.start(), mirror.name)
    operator.wait_until_synced(groups=0)
    ours, theirs = pty.openpty()

    command = [
        ferry_binary(),
        "verify",
        mirror.name,
        "--rate",
        "400KB",
        "--server",
        address(operator.daemon.control_port),
    ]
    began = time.monotonic()
    subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)

    assert b"/4 partitions" in os.read(ours, 1 << 16)
    assert time.monotonic() - began > 2  # Each side has over 400 KB.
    os.close(ours)
    os.close(theirs)
