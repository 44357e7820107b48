"""Kills, damaged files and a full disk."""

import itertools
import resource

import pytest
from confluent_kafka import KafkaException

from harness.client import send
from harness.frames import MESSAGES, ask
from harness.load import Load
from harness.records import keys, numbered
from harness.waiting import wait_for

KAFKA_STORAGE_ERROR = 56
SMALL_BATCHES = {"batch.num.messages": 10}


def first_segment(broker, topic):
    return broker.data_folder() / f"{topic}-0" / f"{0:020}.log"


def flip_a_middle_byte(file):
    content = bytearray(file.read_bytes())
    content[content.index(b"r50")] ^= 1
    file.write_bytes(content)
    return bytes(content)


def test_kill_9_under_load_loses_and_doubles_nothing_that_was_acknowledged(start_broker):
    broker = start_broker()
    broker.client.create_topic("load", 3, {"segment.bytes": 200_000})
    producer = broker.client.producer({"linger.ms": 1, "batch.num.messages": 20, "retry.backoff.max.ms": 100})
    acknowledged, numbers = {}, itertools.count()

    def note(error, message):
        assert error is None
        acknowledged[message.key()] = (message.partition(), message.offset())

    def write_until(count):
        while len(producer) < 3000:
            number = next(numbers)
            producer.produce("load", b"v" * 200, str(number), partition=number % 3, on_delivery=note)
        producer.poll(0)
        return len(acknowledged) >= count

    for _ in range(6):
        wanted = len(acknowledged) + 5000
        wait_for(lambda wanted=wanted: write_until(wanted), "more acknowledgements")
        broker.kill()
        broker.start()
    assert producer.flush(90) == 0

    found = broker.client.read("load")
    assert {record.key: (record.partition, record.offset) for record in found} == acknowledged
    assert [int(record.key) for record in found] == sorted(range(next(numbers)), key=lambda n: (n % 3, n))


def test_kill_9_tears_no_transaction_and_keeps_committed_offsets(start_broker):
    broker = start_broker()
    broker.client.create_topic("ledger", 4)
    with Load(broker.client) as load:
        load.transactional("ledger")
        for kill in range(1, 4):
            wanted = sum(broker.client.end_offsets("ledger")) + 200
            wait_for(
                lambda wanted=wanted: sum(broker.client.end_offsets("ledger")) > wanted, "more transactions"
            )
            broker.client.commit_offsets("readers", "ledger", {0: kill})
            broker.kill()
            broker.start()

    found = sorted(int(key.removeprefix(b"txn")) for key in keys(broker.client.read("ledger")))
    # Transactions have sixteen records, and every third is aborted.
    assert found == [number for number in range((found[-1] // 16 + 1) * 16) if number // 16 % 3]
    request = MESSAGES["OffsetFetchRequest"].OffsetFetchRequestTopic(name="ledger", partition_indexes=[0])
    reply = ask(broker.ports[0], "OffsetFetch", 5, group_id="readers", topics=[request])
    assert reply.topics[0].partitions[0].committed_offset == 3


def test_a_torn_tail_is_cut_and_the_log_goes_on(start_broker):
    broker = start_broker()
    broker.client.create_topic("torn")
    broker.client.produce("torn", numbered(100), SMALL_BATCHES)
    broker.kill()
    segment = first_segment(broker, "torn")
    segment.write_bytes(segment.read_bytes()[:-7])
    broker.start()

    broker.client.produce("torn", numbered(1, label="after"))
    assert keys(broker.client.read("torn")) == [*keys(numbered(90)), b"after0"]
    assert "cut a torn tail" in broker.nodes[0].log_text()


def test_damage_in_the_middle_takes_one_partition_offline_and_is_not_cut(start_broker):
    broker = start_broker()
    for topic in "damaged", "sound":
        broker.client.create_topic(topic)
        broker.client.produce(topic, numbered(100), SMALL_BATCHES)
    broker.kill()
    segment = first_segment(broker, "damaged")
    sound = segment.read_bytes()
    damaged = flip_a_middle_byte(segment)
    broker.start()

    assert f"{segment} is damaged at byte" in broker.nodes[0].log_text()
    assert broker.metric("ferry_broker_offline_partitions") == 1
    topic = MESSAGES["FetchRequest"].FetchTopic
    reply = ask(
        broker.ports[0], "Fetch", 11, topics=[topic(topic="damaged", partitions=[topic.FetchPartition()])]
    )
    assert reply.responses[0].partitions[0].error_code == KAFKA_STORAGE_ERROR
    assert len(broker.client.read("sound")) == 100
    assert broker.nodes[0].stop() == 0
    assert segment.read_bytes() == damaged

    segment.write_bytes(sound)
    broker.start()
    assert len(broker.client.read("damaged")) == 100


def test_damage_that_start_up_does_not_read_is_reported_too(start_broker):
    broker = start_broker()
    broker.client.create_topic("rotten")
    broker.client.produce("rotten", numbered(1000), SMALL_BATCHES)
    assert broker.nodes[0].stop() == 0
    segment = first_segment(broker, "rotten")
    damaged = flip_a_middle_byte(segment)
    broker.start()

    wait_for(lambda: broker.metric("ferry_broker_damaged_partitions") == 1, "the background check")
    assert f"{segment} is damaged at byte" in broker.nodes[0].log_text()
    assert segment.read_bytes() == damaged


def test_a_full_disk_refuses_writes_serves_reads_and_recovers(start_broker):
    """A limit on file sizes stands in for the disk: it needs no rights, and fails writes half-way too."""
    broker = start_broker()
    client, unlimited = broker.client, resource.RLIM_INFINITY
    client.create_topic("full")
    records = numbered(2000, size=1000)
    client.produce("full", records[:400])
    resource.prlimit(broker.nodes[0].pid, resource.RLIMIT_FSIZE, (500_000, unlimited))

    patient = client.producer({"batch.num.messages": 150, "linger.ms": 1000})
    for record in records[400:]:
        patient.produce("full", record.value, record.key)
    wait_for(lambda: broker.metric("ferry_broker_disk_full") == 1, "the disk to fill up")
    with pytest.raises(KafkaException, match="KAFKA_STORAGE_ERROR"):
        client.produce("full", numbered(1), {"retries": 0})
    assert keys(client.read("full")) == keys(records[:400])
    client.commit_offsets("readers", "full", {0: 400})

    resource.prlimit(broker.nodes[0].pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    send(patient, "full", [])
    assert broker.metric("ferry_broker_disk_full") == 0
    broker.kill()
    broker.start()
    assert keys(broker.client.read("full")) == keys(records)
