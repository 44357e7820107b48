"""Records arrive unchanged, or the partition stops and says why."""

import random
import re

import pytest

from harness.client import send
from harness.frames import CODECS, stored_batches
from harness.records import DAY, Record, now, numbered


@pytest.mark.across
@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_every_part_of_a_record_arrives(mirror, delivery):
    headers = (("trace", b"\x00\xff"), ("trace", b""), ("null", None), ("ü", b"x"))
    records = [
        Record(b"key", b"value", 0, headers, now()),
        Record(None, b"no key", 0, (), now() - 3650 * DAY),
        Record(b"", b"", 2, (), 1),
        Record(b"tombstone", None, 2, headers, now()),
        Record(b"schema id", b"\0\0\0\0\x2a" + bytes(range(256)), 2, (), now() - 1),
    ]
    mirror.create(3, {"retention.ms": -1})
    mirror.source.client.produce(mirror.topic, records)

    ferry = mirror.start(delivery=delivery)

    mirror.assert_copy_holds(records)
    assert ferry.status()["delivery"] == delivery
    ferry.wait_for_metric("ferry_copied_records_total", len(records))


@pytest.mark.across
def test_compressed_bytes_pass_through(mirror):
    topics = {codec: f"{mirror.name}-{codec}" for codec in CODECS}
    for codec, topic in topics.items():
        mirror.source.client.create_topic(topic)
        settings = {"compression.type": codec, "batch.num.messages": 200}
        mirror.source.client.produce(topic, numbered(1000, size=400), settings)

    ferry = mirror.start()

    for codec, topic in topics.items():
        mirror.assert_copied(topic)
        originals = stored_batches(mirror.source, topic)
        assert [batch.codec for batch in originals] == [codec] * 5
        assert stored_batches(mirror.target, f"east.{topic}") == originals
    assert [partition["reencoded_records"] for partition in ferry.status()["partitions"]] == [0] * len(topics)


def test_a_backlog_of_small_batches_is_merged_in_its_codec(mirror):
    mirror.create()
    small = {"compression.type": "zstd", "batch.num.messages": 10}
    mirror.source.client.produce(mirror.topic, numbered(3000), small)

    mirror.start()

    mirror.assert_copied()
    merged = stored_batches(mirror.target, mirror.copy)
    assert {batch.codec for batch in merged} == {"zstd"}
    assert len(merged) < 30


def test_a_batch_over_the_limit_is_split_in_its_codec(mirror):
    mirror.create()
    mirror.source.client.produce(mirror.topic, numbered(1000, size=400), {"compression.type": "gzip"})

    mirror.start(target_configs={"max.message.bytes": 20_000})

    mirror.assert_copied()
    parts = stored_batches(mirror.target, mirror.copy)
    assert len(parts) > len(stored_batches(mirror.source, mirror.topic))
    assert {batch.codec for batch in parts} == {"gzip"}


def test_a_limit_that_is_lowered_on_the_way_is_obeyed(mirror):
    mirror.create(records=10)
    mirror.start(exclude_configs=["max.message.bytes"])
    mirror.assert_copied()

    mirror.target.client.set_configs(mirror.copy, {"max.message.bytes": 5000})
    mirror.write(500, size=400)

    mirror.assert_copied()


def test_a_record_over_the_limit_halts_its_partition_until_the_limit_is_raised(mirror):
    mirror.create(4, records=12)
    mirror.target.client.create_topic(mirror.copy, 4, {"max.message.bytes": 20_000})
    large = Record(b"large", random.randbytes(50_000))
    mirror.source.client.produce(mirror.topic, [Record(b"before", b"."), large, Record(b"after", b".")])

    ferry = mirror.start(exclude_configs=["max.message.bytes"])

    halted = ferry.wait_for_halt("record_refused")
    explanation = halted["halted"]["explanation"].replace(",", "")
    assert halted["partition"] == 0
    assert re.search(r"offset 4\b", explanation)
    assert re.search(r"\b50\d{3}\b", explanation)
    assert re.search(r"\b20000\b", explanation)
    assert ferry.metric("ferry_halted_partitions", cause="record_refused") == 1
    mirror.write(12)
    mirror.assert_copy_holds([each for each in mirror.originals() if each.partition > 0 or each.offset < 4])

    mirror.target.client.set_configs(mirror.copy, {"max.message.bytes": 100_000})

    mirror.assert_goes_on()
    ferry.wait_for_state("running")


def test_a_keyless_record_halts_a_compacted_copy(mirror):
    mirror.create(records=3)
    mirror.source.client.produce(
        mirror.topic, [Record(b"before", b"."), Record(None, b"."), Record(b"z", b".")]
    )
    mirror.target.client.create_topic(mirror.copy, 1, {"cleanup.policy": "compact"})

    ferry = mirror.start(exclude_configs=["cleanup.policy"])

    assert re.search(r"offsets? [034]\b", ferry.wait_for_halt("record_refused")["halted"]["explanation"])
    mirror.target.client.set_configs(mirror.copy, {"cleanup.policy": "delete"})
    mirror.assert_goes_on()


def test_the_timestamp_window_of_the_copy_is_opened(mirror):
    mirror.create(1, {"retention.ms": -1, "message.timestamp.after.max.ms": 30 * DAY})
    mirror.write(3, timestamp=now() - 8 * DAY)
    mirror.write(3, timestamp=now() + 8 * DAY)
    narrow = {"message.timestamp.before.max.ms": DAY, "message.timestamp.after.max.ms": 60_000}
    mirror.source.client.set_configs(mirror.topic, narrow)
    mirror.target.client.create_topic(mirror.copy, 1, narrow)

    mirror.start()

    mirror.assert_copied()


def test_a_timestamp_window_that_must_stay_is_named(mirror):
    window = "message.timestamp.before.max.ms"
    mirror.create(1, {"retention.ms": -1})
    mirror.write(3, timestamp=now() - 8 * DAY)
    mirror.target.client.create_topic(mirror.copy, 1, {window: DAY})

    ferry = mirror.start(exclude_configs=[window])

    assert window in ferry.wait_for_halt("record_refused")["halted"]["explanation"]
    mirror.target.client.set_configs(mirror.copy, {window: 30 * DAY})
    mirror.assert_goes_on()


def test_append_times_of_the_source_are_kept(mirror):
    mirror.create(1, {"message.timestamp.type": "LogAppendTime"})
    mirror.write(300, size=400, timestamp=5)

    mirror.start()

    assert mirror.assert_copied()[0].timestamp > 5


def test_a_copy_that_would_restamp_records_gets_none(mirror):
    kind = "message.timestamp.type"
    mirror.create(records=5)
    mirror.target.client.create_topic(mirror.copy, 1, {kind: "LogAppendTime"})

    ferry = mirror.start(exclude_configs=[kind])

    assert kind in ferry.wait_for_halt("target_topic")["halted"]["explanation"]
    mirror.target.client.set_configs(mirror.copy, {kind: "CreateTime"})
    mirror.assert_goes_on()


def test_a_copy_that_starts_to_restamp_records_on_the_way_commits_none(mirror):
    kind = "message.timestamp.type"
    mirror.create(records=5)
    ferry = mirror.start(exclude_configs=[kind])
    mirror.assert_copied()

    mirror.target.client.set_configs(mirror.copy, {kind: "LogAppendTime"})
    mirror.write(5, timestamp=now() - 60_000)

    ferry.wait_until_it_says("LogAppendTime")
    mirror.target.client.set_configs(mirror.copy, {kind: "CreateTime"})
    mirror.assert_goes_on()


@pytest.mark.across
def test_only_committed_transactions_are_copied(mirror):
    mirror.create(2)
    producer = mirror.source.client.transactional_producer(mirror.name)
    for label, end in ("kept", producer.commit_transaction), ("aborted", producer.abort_transaction):
        producer.begin_transaction()
        send(producer, mirror.topic, numbered(10, partitions=2, label=label))
        end()
    producer.begin_transaction()
    send(producer, mirror.topic, numbered(6, partitions=2, label="open"))

    ferry = mirror.start()

    ferry.wait_for_metric("ferry_blocked_records", 6)
    assert len(mirror.assert_copied()) == 10
    ferry.wait_for_status(
        lambda flow: flow["partitions"][0]["blocking_producer_id"] is not None, "the blocker"
    )

    producer.commit_transaction()

    ferry.wait_for_metric("ferry_copied_records_total", 16)
    ferry.wait_for_metric("ferry_blocked_records", 0)
    ferry.wait_for_metric("ferry_lag_records", 0)
    assert mirror.target.client.read(mirror.copy, committed=False) == mirror.assert_copied()
    assert ferry.metric("ferry_lost_records_total") == 0


@pytest.mark.across
def test_the_holes_of_compaction_are_no_loss(mirror):
    mirror.source.client.create_compacted_topic(mirror.topic)

    ferry = mirror.start()

    records = mirror.assert_copied()
    assert None in [record.value for record in records]
    assert {batch.codec for batch in stored_batches(mirror.target, mirror.copy)} == {"lz4"}
    ferry.wait_for_metric("ferry_lag_records", 0)
    assert ferry.metric("ferry_lost_records_total") == 0
    assert ferry.status()["incidents"] == []
