"""Older brokers, as source and as target. The other tests use the latest."""

import pytest
from confluent_kafka import KafkaException

from harness.apache.cluster import ApacheKafka
from harness.failover import Operator, is_fenced, unread
from harness.load import Load
from harness.records import DAY
from harness.waiting import wait_for


@pytest.mark.parametrize("version", ["2.8.2", "3.9.1"])
def test_an_older_kafka_is_mirrored_both_ways_and_failed_over(
    between, apache_kafka, stack, tmp_path, version
):
    older = stack.enter_context(ApacheKafka(tmp_path / "kafka", version=version))
    outward, inward = between(older, apache_kafka, "-out"), between(apache_kafka, older, "-in")

    for mirror in inward, outward:
        mirror.create(3, {"retention.ms": -1})
        ferry = mirror.instance()
        with Load(mirror.source.client) as load:
            load.plain(mirror.topic, age=8 * DAY)
            load.transactional(mirror.topic)
            for _ in range(3):
                ferry.start_and_listen()
                wait_for(lambda ferry=ferry: ferry.metric("ferry_copied_records_total"), "a commit")
                ferry.kill()
        ferry.start_and_listen()
        mirror.source.client.grow_topic(mirror.topic, 4)
        mirror.assert_goes_on()
        assert ferry.status()["incidents"] == []

    older.client.commit_offsets(outward.name, outward.topic, {0: 3})
    operator = Operator(ferry, outward.name)
    expected = unread(older.client, outward.name, outward.topic)
    operator.run("failover")
    assert is_fenced(older.client, outward.topic)
    assert unread(apache_kafka.client, outward.name, outward.copy) == expected
    operator.run("failback")
    wait_for(lambda: not is_fenced(older.client, outward.topic), "the fence to go")
    outward.assert_goes_on()

    old = outward.originals()
    older.client.delete_topic(outward.topic)
    # With ZooKeeper the name stays taken for a moment.
    wait_for(
        lambda: outward.create(1, {"retention.ms": -1}) is None,
        "the name to be free",
        retrying=(KafkaException,),
    )
    outward.write(5)
    ferry.wait_for_incident("source_recreated")
    outward.assert_copy_holds(old + outward.originals())

    if version == "2.8.2":  # The last that these tests have which can store the formats before 0.11.
        for release in "0.9.0", "0.10.2":
            topic = f"{outward.name}-format-{release}"
            configs = {"message.format.version": release, "compression.type": "gzip"}
            older.client.create_topic(topic, 1, configs)
            outward.write(20, topic)
            outward.assert_copied(topic)
