"""Static membership, expiry and the lag metric, on a running broker."""

import urllib.request
from contextlib import closing

import pytest
from confluent_kafka import ConsumerGroupState
from prometheus_client.parser import text_string_to_metric_families

from harness.client import results
from harness.frames import MESSAGES, ask
from harness.records import numbered
from harness.waiting import wait_for


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_static_member_restarts_without_a_rebalance(broker, unique, protocol):
    broker.client.create_topic(unique, 2)
    changes = []

    def member(name):
        heartbeats = {"heartbeat.interval.ms": 200} if protocol == "classic" else {}
        consumer = broker.client.consumer(
            {"group.id": unique, "group.instance.id": name, "group.protocol": protocol, **heartbeats}
        )
        consumer.subscribe([unique], on_revoke=lambda *_: changes.append(name))
        return closing(consumer)

    def shares(*consumers):
        for consumer in consumers:
            consumer.poll(0.05)
        (group,) = results(broker.client.admin.describe_consumer_groups([unique]))
        held = [[each.partition for each in consumer.assignment()] for consumer in consumers]
        return group.state == ConsumerGroupState.STABLE and all(len(each) == 1 for each in held) and held

    with member("stays") as stays:
        with member("restarts") as restarts:
            before = wait_for(lambda: shares(stays, restarts), "a partition each")
        changes.clear()
        with member("restarts") as restarts:
            assert wait_for(lambda: shares(stays, restarts), "a partition each") == before
            assert changes == []


def test_an_expired_offset_takes_its_group_along(start_broker):
    broker = start_broker(settings={"offsets.retention.check.interval.ms": 50})
    broker.client.create_topic("orders")
    for group in ("brief", "lasting"):
        broker.client.commit_offsets(group, "orders", {0: 1})
    # The shortest retention in the configs is a minute, but version 2 can ask for less.
    topic = MESSAGES["OffsetCommitRequest"].OffsetCommitRequestTopic
    offsets = topic(name="orders", partitions=[topic.OffsetCommitRequestPartition(committed_offset=2)])
    ask(broker.ports[0], "OffsetCommit", 2, group_id="brief", retention_time_ms=100, topics=[offsets])

    def groups():
        return [each.group_id for each in broker.client.admin.list_consumer_groups().result().valid]

    wait_for(lambda: groups() == ["lasting"], "the brief group to expire")


def test_lag_is_a_metric(start_broker):
    broker = start_broker()
    broker.client.create_topic("orders")
    broker.client.produce("orders", numbered(10))
    broker.client.commit_offsets('bill"ing', "orders", {0: 3})

    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{broker.pages}/metrics"
    ) as page:
        families = {each.name: each for each in text_string_to_metric_families(page.read().decode())}
    (lag,) = families["ferry_broker_group_lag_records"].samples
    assert (lag.labels, lag.value) == ({"group": 'bill"ing', "topic": "orders", "partition": "0"}, 7)
