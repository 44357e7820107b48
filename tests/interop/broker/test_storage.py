"""What the logs keep, judged by librdkafka and by Kafka's own dump-log."""

import re

import pytest
from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, KafkaException, TopicPartition

from harness.apache.java import java_command
from harness.client import send
from harness.frames import CODECS, stored_batches
from harness.process import run
from harness.records import DAY, Record, assert_same_records, keys, now, numbered
from harness.waiting import wait_for

EAGER = {"log.retention.check.interval.ms": 100, "log.cleaner.backoff.ms": 100}
SMALL_BATCHES = {"batch.num.messages": 20}


@pytest.fixture
def eager(start_broker):
    return start_broker(settings=EAGER)


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_is_stored_as_sent_or_as_the_topic_says(broker, unique, codec):
    records = numbered(300, size=500, timestamp=now())
    sent, converted = f"{unique}-sent", f"{unique}-converted"
    broker.client.create_topic(sent)
    broker.client.create_topic(converted, 1, {"compression.type": codec.replace("none", "uncompressed")})

    broker.client.produce(sent, records, {"compression.type": codec})
    broker.client.produce(converted, records, {"compression.type": "gzip" if codec == "lz4" else "lz4"})

    for topic in sent, converted:
        assert {batch.codec for batch in stored_batches(broker, topic)} == {codec}
        assert_same_records(broker.client.read(topic), records)


def test_a_topic_can_stamp_records_with_the_time_of_their_append(broker, unique):
    broker.client.create_topic(unique, 1, {"message.timestamp.type": "LogAppendTime"})
    before = now()
    broker.client.produce(unique, numbered(3, timestamp=1234), {"compression.type": "zstd"})

    consumer = broker.client.consumer()
    consumer.assign([TopicPartition(unique, 0, 0)])
    kind, timestamp = wait_for(lambda: consumer.poll(1), "a record").timestamp()
    consumer.close()
    assert kind == TIMESTAMP_LOG_APPEND_TIME
    assert before <= timestamp <= now()


def test_offsets_are_found_by_time_across_segments_and_a_restart(start_broker):
    broker = start_broker()
    broker.client.create_topic("timed", 1, {"segment.bytes": 20_000})
    first = now() - DAY
    records = [Record(b"k", b"v" * 100, timestamp=first + 10 * number) for number in range(1000)]
    broker.client.produce("timed", records, SMALL_BATCHES)
    broker.kill()
    broker.start()

    consumer = broker.client.consumer()
    for later, offset in (-5, 0), (0, 0), (1, 1), (4321, 433), (9990, 999), (9991, -1):
        (found,) = consumer.offsets_for_times([TopicPartition("timed", 0, first + later)], 30)
        assert found.offset == offset
    consumer.close()
    assert len(list(broker.data_folder().glob("timed-0/*.log"))) > 4


def test_retention_takes_effect_when_it_is_set(eager):
    client = eager.client
    client.create_topic("old", 1, {"segment.bytes": 10_000})
    client.produce("old", numbered(1000, timestamp=now() - DAY), SMALL_BATCHES)

    client.set_configs("old", {"retention.bytes": 30_000})
    (start,) = wait_for(lambda: [start for start in client.start_offsets("old") if start], "retention")
    assert keys(client.read("old")) == keys(numbered(1000))[start:]

    def stored_bytes():
        return sum(file.stat().st_size for file in eager.data_folder().glob("old-0/*.log"))

    assert 30_000 <= stored_bytes() < 40_000
    client.set_configs("old", {"retention.ms": DAY // 2})
    wait_for(lambda: client.start_offsets("old") == [1000], "every record to expire")
    assert stored_bytes() == 0


def test_deleted_records_and_topics_stay_deleted_and_free_their_space(eager):
    eager.client.create_topic("trimmed", 1, {"segment.bytes": 10_000})
    eager.client.produce("trimmed", numbered(1000), SMALL_BATCHES)
    eager.client.create_topic("again")
    eager.client.produce("again", numbered(5))

    eager.client.delete_records("trimmed", 995)
    eager.client.delete_topic("again")
    eager.client.create_topic("again")
    eager.client.produce("again", numbered(1, label="new"))
    wait_for(lambda: len(list(eager.data_folder().glob("trimmed-0/*.log"))) == 1, "segments to go")
    eager.kill()
    eager.start()

    assert [record.offset for record in eager.client.read("trimmed")] == list(range(995, 1000))
    assert keys(eager.client.read("again")) == [b"new0"]


def write_transactions(client, topic):
    """Gives what a committed reader should end up with."""
    producer = client.transactional_producer(topic, {"compression.type": "lz4", **SMALL_BATCHES})
    latest = {}
    for number in range(12):
        records = [Record(f"k{key}".encode(), f"{number} ".encode() * 40) for key in range(number, 100, 3)]
        records.append(Record(f"k{number}".encode(), None))
        producer.begin_transaction()
        send(producer, topic, records)
        if number % 4 == 3:
            producer.abort_transaction()
        else:
            producer.commit_transaction()
            latest |= {record.key: record.value for record in records}
    return {key: value for key, value in latest.items() if value is not None}


def test_compaction_leaves_the_last_committed_value_of_each_key(eager):
    client = eager.client
    client.create_topic(
        "table", 1, {"cleanup.policy": "compact", "segment.bytes": 2000, "delete.retention.ms": 0}
    )
    expected = write_transactions(client, "table")
    with pytest.raises(KafkaException, match="INVALID_RECORD"):
        client.produce("table", [Record(None, b"no key")])

    client.set_configs("table", {"max.compaction.lag.ms": 1})
    wait_for(lambda: len(client.read("table", committed=False)) == len(expected), "compaction")
    eager.kill()
    eager.start()
    assert {record.key: record.value for record in eager.client.read("table")} == expected


@pytest.mark.java
def test_the_dump_log_tool_of_kafka_reads_and_verifies_every_file(start_broker):
    broker = start_broker()
    broker.client.create_topic("dumped", 1, {"segment.bytes": 4000, "index.interval.bytes": 300})
    write_transactions(broker.client, "dumped")
    for codec in CODECS:
        broker.client.produce("dumped", numbered(20, label=codec), {"compression.type": codec})
    count = len(broker.client.read("dumped", committed=False))
    assert broker.nodes[0].stop() == 0

    files = sorted(broker.data_folder().glob("dumped-0/0*"))
    assert {file.suffix for file in files} == {".log", ".index", ".timeindex", ".txnindex", ".snapshot"}
    arguments = ["--deep-iteration", "--print-data-log", "--files", ",".join(map(str, files))]
    dumped = run(java_command("org.apache.kafka.tools.DumpLogSegments", *arguments))

    # Here it lists mismatches between the indexes and the log. It also expects each segment to start at 0.
    assert (
        re.sub(r"Non-consecutive offsets in \S+/0*(\d+).log\n  -1 is followed by \1\n", "", dumped.stderr)
        == ""
    )
    assert not re.search("isvalid: false|invalid bytes|Exception|corrupt", dumped.stdout)
    assert len(re.findall(r"^\| offset: .* key: ", dumped.stdout, re.MULTILINE)) == count
    assert dumped.stdout.count("endTxnMarker: COMMIT") == 9
    assert dumped.stdout.count("endTxnMarker: ABORT") == dumped.stdout.count("lastStableOffset") == 3
    assert re.search(r"^offset: \d+ position: \d+", dumped.stdout, re.MULTILINE)
    assert re.search(r"^timestamp: \d+ offset: \d+", dumped.stdout, re.MULTILINE)
    assert re.search(r"^producerId: \d+ producerEpoch: \d+", dumped.stdout, re.MULTILINE)
