"""Crashes, elections and lost markers, on a cluster of three real brokers."""

import random
import time
from functools import partial

import pytest
from confluent_kafka import KafkaException

from harness.apache.cluster import ApacheKafka
from harness.applications import Shop
from harness.failover import Operator, findings, unread
from harness.frames import MESSAGES, ask
from harness.load import Load
from harness.records import DAY, Record
from harness.waiting import wait_for

pytestmark = pytest.mark.xdist_group("three-nodes")

LONE_REPLICAS = {"min.insync.replicas": 1}
UNCLEAN = {**LONE_REPLICAS, "unclean.leader.election.enable": "true"}


@pytest.fixture
def apache_three(shared_clusters):
    # Brokers forget a producer of old records at each sweep, so sweeps are made frequent.
    sweeping = {"producer.id.expiration.check.interval.ms": 2000}
    cluster = shared_clusters.get("apache-three", partial(ApacheKafka, nodes=3, settings=sweeping))
    wait_until_in_sync(cluster)
    return cluster


@pytest.fixture
def inward(between, apache_kafka, apache_three):
    return between(apache_kafka, apache_three)


def wait_until_in_sync(cluster):
    def in_sync():
        topics = cluster.client.metadata(seconds=2).topics.values()
        return all(
            len(each.isrs) == len(each.replicas) for topic in topics for each in topic.partitions.values()
        )

    wait_for(in_sync, "every replica to be in sync", retrying=(KafkaException,))


def wait_for_partition(cluster, topic, holds, what):
    def first():
        return cluster.client.metadata(seconds=2).topics[topic].partitions[0]

    wait_for(lambda: holds(first()), f"{topic} to have {what}", retrying=(KafkaException,))


def wait_for_commit(ferry):
    before = ferry.metric("ferry_copied_records_total") or 0
    wait_for(lambda: (ferry.metric("ferry_copied_records_total") or 0) > before, "a commit")


def test_kills_of_the_mirror_a_rival_and_brokers_leave_an_exact_copy(inward):
    source, target = inward.source.client, inward.target
    old, transactional, compacted = topics = [f"{inward.name}-{kind}" for kind in ("old", "txn", "compacted")]
    source.create_topic(old, 4, {"retention.ms": -1})
    source.create_topic(transactional, 3)
    source.create_compacted_topic(compacted)
    ferry = inward.start()

    def crash(times):
        for _ in range(times):
            wait_for_commit(ferry)
            time.sleep(random.uniform(0, 0.15))  # To any moment of a transaction.
            ferry.kill()
            ferry.start_and_listen()

    with Load(source) as load:
        load.plain(old, age=8 * DAY)
        load.transactional(transactional)
        load.plain(compacted)
        crash(10)

        rival = inward.start()
        wait_for_commit(rival)
        rival.freeze()
        wait_for(lambda: len(ferry.lanes()) == 2, "the lane of the frozen rival to move")
        crash(2)
        rival.thaw()
        wait_for_commit(rival)
        crash(4)
        assert rival.stop() == 0

        for node in random.sample(target.nodes, 2):
            wait_for_commit(ferry)
            node.kill()
            crash(2)
            target.start()
            wait_until_in_sync(target)

    for topic in topics:
        inward.write(8, topic)
        inward.assert_copied(topic)
    assert ferry.status()["incidents"] == []
    attempts = sum(len(target.client.read(f"east.{topic}", committed=False)) for topic in topics)
    assert attempts > sum(len(inward.originals(topic)) for topic in topics), "no kill hit a transaction"


def open_transactions(port, topic):
    wanted = MESSAGES["DescribeProducersRequest"].TopicRequest(name=topic, partition_indexes=[0])
    (partition,) = ask(port, "DescribeProducers", 0, topics=[wanted]).topics[0].partitions
    return [each for each in partition.active_producers if each.current_txn_start_offset >= 0]


def lose_marker(target, proxy, ferry, topic, outcome, write):
    """Kills ferry before it ends the transaction that `write` causes, and node 2, which alone has `topic`."""
    held = []

    def hold(call):
        if open_transactions(target.ports[2], topic):
            held.append(call)
            return b""
        return None

    proxy.before["EndTxn"] = hold
    write()
    wait_for(lambda: held, "a transaction with the partition in it")
    ferry.kill()
    del proxy.before["EndTxn"]
    target.nodes[2].kill()
    wait_for_partition(target, topic, lambda partition: partition.leader < 0, "no leader")
    if outcome == "commit":
        deliver(target, held[0])

    # The commit or the next InitProducerId ends the transaction, and Kafka drops one of its markers.
    ferry.start_and_listen()


def bring_back_and_await_repair(target, ferry, topic):
    ferry.freeze()
    target.start()
    wait_for(lambda: open_transactions(target.ports[2], topic), "the transaction that was left open")
    ferry.thaw()
    wait_for(lambda: not open_transactions(target.ports[2], topic), "that transaction to end")


@pytest.mark.parametrize("outcome", ["abort", "commit"])
def test_a_marker_that_kafka_loses_is_made_up_for(inward, outcome):
    target, proxy = inward.target, inward.proxy("west")
    inward.create(2, records=10)
    target.client.create_topic(inward.copy, configs=LONE_REPLICAS, replicas=[[2], [0]])
    ferry = inward.start(lanes=1)
    inward.assert_copied()

    lose_marker(target, proxy, ferry, inward.copy, outcome, partial(inward.write, 5, partitions=1))

    halted = ferry.wait_for_halt("target_offline")
    assert (halted["partition"], halted["position"]) == (0, 10 if outcome == "commit" else 5)
    inward.write(6)
    wait_for_commit(ferry)
    if outcome == "commit":  # No inspection comes for a paused flow, as none does while the source is away.
        ferry.tell("pause", inward.name, "--yes")
    bring_back_and_await_repair(target, ferry, inward.copy)
    ferry.tell("resume", inward.name, "--yes")

    inward.assert_goes_on()


@pytest.mark.parametrize("outcome", ["abort", "commit"])
def test_a_dead_letter_whose_marker_is_lost_is_there_once(inward, outcome):
    target, proxy, letters = inward.target, inward.proxy("west"), f"{inward.name}.dead-letters"
    inward.create(2, records=4)
    target.client.create_topic(letters, configs=LONE_REPLICAS, replicas=[[2]])
    ferry = inward.start(lanes=1, on_too_large="dead-letter", target_configs={"max.message.bytes": 2000})
    inward.assert_copied()
    write_large = partial(inward.source.client.produce, inward.topic, [Record(b"large", bytes(5000), 1)])

    lose_marker(target, proxy, ferry, letters, outcome, write_large)

    inward.write(3, partitions=1)
    target.client.read(inward.copy, at_least=7)
    bring_back_and_await_repair(target, ferry, letters)
    write_large()
    ferry.wait_for_metric("ferry_dead_letters_total", 1 if outcome == "commit" else 2)
    found = target.client.read(letters, at_least=2)
    assert [dict(each.headers)["ferry.offset"] for each in found] == [b"2", b"3"]


def test_a_planned_failover_goes_on_without_a_target_broker_that_is_lost_halfway(inward, stack):
    inward.create(3)
    operator = Operator(inward.start(), inward.name)
    shop = Shop(inward.topic, inward.name)
    stack.callback(shop.stop)
    shop.start_producers(inward.source.client)
    shop.start_consumers(inward.source.client, [inward.topic])
    shop.wait_for_business()
    operator.wait_for_state("running")
    operation = operator.begin("failover", "--timeout", "10m")
    operator.wait_for_step(operation, "await_groups")

    inward.target.nodes[inward.target.client.partitions(inward.journal)[0].leader].kill()
    shop.stop()

    operator.end_of(operation)
    inward.target.start()
    assert sorted(shop.processed + unread(inward.target.client, shop.group, inward.copy)) == sorted(
        shop.acknowledged
    )


def test_a_target_partition_without_a_leader_does_not_hold_up_a_forced_failover(inward):
    target = inward.target
    inward.create(2, records=10)
    target.client.create_topic(inward.copy, configs=LONE_REPLICAS, replicas=[[2], [0]])
    operator = Operator(inward.start(), inward.name)
    inward.source.client.commit_offsets(inward.name, inward.topic, {0: 2, 1: 3})
    operator.wait_until_synced()
    target.nodes[2].kill()
    wait_for_partition(target, inward.copy, lambda partition: partition.leader < 0, "no leader")
    wait_until_led(target, inward.journal)

    report = operator.run("failover", "--force", "--source-alive")

    assert [each["halted"] for each in report["partitions"]] == ["target_offline", None]
    assert f"{inward.topic}/0" in findings(report, "warning")["halted"]
    target.start()
    assert unread(target.client, inward.name, inward.copy) == unread(
        inward.source.client, inward.name, inward.topic
    )


def wait_until_led(cluster, topic):
    def is_led():
        return all(
            each.leader in (0, 1)
            for each in cluster.client.metadata(seconds=2).topics[topic].partitions.values()
        )

    wait_for(is_led, f"{topic} to have its leaders", retrying=(KafkaException,))
    cluster.client.end_offsets(topic)  # A new leader refuses to give them for a moment.


def deliver(cluster, commit):
    """To both nodes that are left, since the coordinator may have moved."""
    names = ("transactional_id", "producer_id", "producer_epoch", "committed")
    fields = {name: getattr(commit.request, name) for name in names}

    def ended():
        return any(
            ask(port, "EndTxn", commit.version, **fields).error_code == 0 for port in cluster.ports[:2]
        )

    wait_for(ended, "the commit")


def lose_the_tail(cluster, topic, write_the_tail):
    """Node 1 becomes the leader without what `write_the_tail` adds."""
    cluster.nodes[1].kill()
    wait_for_partition(cluster, topic, lambda partition: partition.isrs == [0], "one replica in sync")
    write_the_tail()
    cluster.nodes[0].kill()
    cluster.nodes[1].start()
    wait_for_partition(cluster, topic, lambda partition: partition.leader == 1, "the stale replica as leader")


def test_an_unclean_election_on_the_source_is_found_by_epoch(between, apache_three, apache_kafka):
    mirror = between(apache_three, apache_kafka)
    apache_three.client.create_topic(mirror.topic, configs=UNCLEAN, replicas=[[0, 1]])
    mirror.write(10)
    ferry = mirror.start()
    copied = []

    def write_and_copy():
        mirror.write(5)
        copied.extend(mirror.assert_copied())
        ferry.kill()

    lose_the_tail(apache_three, mirror.topic, write_and_copy)
    mirror.write(20)
    ferry.start_and_listen()

    incident = ferry.wait_for_incident("source_truncated")
    assert (incident["first_offset"], incident["end_offset"]) == (10, 15)
    mirror.assert_copy_holds(copied + mirror.originals()[10:])


def test_an_unclean_election_on_the_target_is_repaired(inward):
    inward.create(records=10)
    inward.target.client.create_topic(inward.copy, configs=UNCLEAN, replicas=[[0, 1]])
    ferry = inward.start()
    inward.assert_copied()

    lose_the_tail(inward.target, inward.copy, inward.assert_goes_on)

    ferry.wait_for_incident("target_truncated")
    inward.assert_goes_on()


def test_a_copy_has_the_replicas_that_the_target_needs(inward):
    inward.create(records=5)

    refused = inward.start(name=f"{inward.name}-lone", replication_factor=1)

    refused.wait_until_it_says("replication_factor", "min.insync.replicas")
    refused.kill()
    inward.start()
    inward.assert_copied()
    assert len(inward.target.client.partitions(inward.copy)[0].replicas) == 3
