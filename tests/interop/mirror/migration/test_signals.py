"""Heartbeats, checkpoints and metrics, in MirrorMaker 2's forms."""

import struct
from pathlib import Path

import pytest

from harness.apache.java import java_command
from harness.failover import Operator
from harness.ferry_broker import FerryBroker
from harness.migration import IDENTITY, Successor
from harness.process import run
from harness.records import assert_same_records, now, numbered
from harness.waiting import wait_for


@pytest.fixture
def regions(stack, tmp_path):
    """Of this test's own, since every flow writes the one topic `heartbeats`."""
    return {
        alias: stack.enter_context(FerryBroker(tmp_path / alias, arguments=["--no-sync"])) for alias in "ABC"
    }


@pytest.fixture
def succeed(regions, tmp_path, launch):
    def start(properties, *arguments):
        addresses = {f"{alias}.bootstrap.servers": region.bootstrap for alias, region in regions.items()}
        ferry = Successor(tmp_path / "ferry", {"clusters": "A, B, C", **addresses, **properties}, *arguments)
        launch(ferry).wait_until_listening(ferry.control_port)
        return ferry

    return start


@pytest.mark.java
@pytest.mark.parametrize(("version", "separator"), [("3.9.1", "."), ("4.1.1", "_")])
def test_remote_cluster_utils_translates_exactly_and_counts_hops(regions, succeed, version, separator):
    a, b, c = (region.client for region in regions.values())
    a.create_topic("orders", 2)
    succeed({"A->B.enabled": "true", "B->C.enabled": "true", "replication.policy.separator": separator})
    copy = f"A{separator}orders"
    for first in range(0, 90, 30):  # Each commit leaves a marker.
        a.produce("orders", numbered(30, first=first, partitions=2))
        b.wait_for_topic(copy, 2)
        copied = b.read(copy, at_least=first + 30)
    a.commit_offsets("billing", "orders", {0: 37, 1: 3}, "note")
    checkpoints = separator.join(["A", "checkpoints", "internal"])
    b.read(checkpoints, at_least=2)
    assert c.read(separator.join(["B", "A", "heartbeats"]), at_least=1)

    def ask(region):
        program = str(Path(__file__).with_name("RemoteOffsets.java"))
        command = java_command(program, regions[region].bootstrap, separator, "A", "billing", version=version)
        return set(
            run(command).stdout.replace("\0", "").splitlines()
        )  # librdkafka ends its metadata with one.

    wanted = [
        [each.offset for each in copied if each.partition == number][at] for number, at in ((0, 37), (1, 3))
    ]
    assert wanted[0] > 37
    offsets = {f"offset {copy}-{number} {offset} note" for number, offset in enumerate(wanted)}
    assert ask("B") == {"hops 1", "upstream A", f"checkpoints {checkpoints}", *offsets}
    assert b.committed("billing", copy) == {}
    c.create_topic(checkpoints)  # translateOffsets waits for it.
    assert {"hops 2", "upstream A", "upstream B"} <= ask("C")


@pytest.mark.parametrize("policy", [{}, {"replication.policy.class": IDENTITY}])
def test_heartbeats_stay_out_of_a_failover(regions, succeed, policy):
    a, b = regions["A"].client, regions["B"].client
    copy = "orders" if policy else "A.orders"
    a.create_topic("orders")
    a.produce("orders", numbered(20))
    a.commit_offsets("billing", "orders", {0: 5})
    operator = Operator(succeed({"A->B.enabled": "true", "A->B.topics": "orders", **policy}), "A-to-B")
    operator.wait_until_synced()

    own, relayed = b.read("heartbeats", at_least=1)[0], b.read("A.heartbeats", at_least=1)[0]
    assert (own.key, relayed.key) == (b"\0\1A\0\1B", b"\0\1B\0\1A")
    version, moment = struct.unpack(">hq", own.value)
    assert version == 0 and abs(moment - now()) < 600_000
    assert b.committed("billing", copy) == {}

    operator.run("failover")

    operator.wait_for_state("failed_over")
    assert b.committed("billing", copy) == {0: 5}
    assert_same_records(b.read(copy), a.read("orders"))
    assert [each["topic"] for each in operator.status()["failover"]["topics"]] == ["orders"]


def test_metrics_have_mirror_makers_names_on_request(regions, succeed):
    a = regions["A"].client
    a.create_topic("orders")
    a.produce("orders", numbered(120, timestamp=now() - 50_000))
    a.commit_offsets("billing", "orders", {0: 5})
    ferry = succeed({"A->B.enabled": "true"}, "--mirrormaker-metrics")
    prefix = "kafka_connect_mirror_mirrorsourceconnector_"
    labels = {"source": "A", "target": "B", "topic": "A.orders", "partition": "0"}

    ferry.wait_for_metric(prefix + "record_count", 120, **labels)

    assert 2 <= ferry.metric(prefix + "record_rate", **labels) <= 4
    assert ferry.metric(prefix + "byte_count", **labels) == ferry.metric(
        "ferry_copied_bytes_total", topic="orders"
    )
    for suffix in "", "_min", "_max", "_avg":
        age = ferry.metric(f"{prefix}record_age_ms{suffix}", **labels)
        assert 50_000 <= age <= ferry.metric(f"{prefix}replication_latency_ms{suffix}", **labels)
    client = '"A->B|replication-consumer"'
    ferry.wait_for_metric("kafka_consumer_fetch_manager_records_lag", 0, clientid=client, topic="orders")
    latency = "kafka_connect_mirror_mirrorcheckpointconnector_checkpoint_latency_ms_max"
    wait_for(lambda: ferry.metric(latency, group="billing"), "a checkpoint")
    assert ferry.metric("kafka_connect_worker_task_count") == 2
