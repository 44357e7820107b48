"""What the coordinators acknowledged is still there after kill -9."""

from contextlib import closing

import pytest
from confluent_kafka import KafkaException, TopicPartition

from harness.client import send
from harness.records import keys, numbered
from harness.waiting import DEADLINE_SECONDS, wait_for


def restart(broker):
    broker.kill()
    broker.start()


def stored_offset(broker, group, topic):
    with closing(broker.client.consumer({"group.id": group})) as consumer:
        return consumer.committed([TopicPartition(topic, 0)], DEADLINE_SECONDS)[0].offset


def test_an_open_transaction_goes_on(start_broker):
    broker = start_broker()
    broker.client.create_topic("orders")
    producer = broker.client.transactional_producer("billing")
    with closing(broker.client.consumer({"group.id": "billing"})) as consumer:
        group = consumer.consumer_group_metadata()
    producer.begin_transaction()
    send(producer, "orders", numbered(5))
    producer.send_offsets_to_transaction([TopicPartition("orders", 0, 3)], group)

    restart(broker)
    assert broker.client.read("orders") == []
    send(producer, "orders", numbered(5, first=5))
    producer.commit_transaction()

    restart(broker)
    assert keys(broker.client.read("orders", at_least=10)) == keys(numbered(10))
    assert stored_offset(broker, "billing", "orders") == 3


def test_a_fenced_producer_stays_fenced(start_broker):
    broker = start_broker()
    broker.client.create_topic("orders")
    zombie = broker.client.transactional_producer("billing")
    zombie.begin_transaction()
    send(zombie, "orders", numbered(5))
    broker.client.transactional_producer("billing")

    restart(broker)
    with pytest.raises(KafkaException, match="fenced"):
        zombie.commit_transaction()
    assert broker.client.read("orders") == []


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_member_keeps_its_place(start_broker, protocol):
    broker = start_broker()
    broker.client.create_topic("orders")
    broker.client.produce("orders", numbered(1))
    assignments = []
    with closing(broker.client.consumer({"group.id": "billing", "group.protocol": protocol})) as consumer:
        consumer.subscribe(["orders"], on_assign=lambda _, partitions: assignments.append(partitions))
        message = consumer.poll(DEADLINE_SECONDS)

        restart(broker)
        wait_for(lambda: consumer.commit(message, asynchronous=False), "a commit", retrying=(KafkaException,))
        consumer.poll(0)
    assert len(assignments) == 1
    assert stored_offset(broker, "billing", "orders") == 1


def test_offsets_survive_compaction(start_broker):
    broker = start_broker(
        settings={
            "offsets.topic.segment.bytes": 4096,
            "offsets.topic.num.partitions": 1,
            "log.cleaner.backoff.ms": 50,
        }
    )
    broker.client.create_topic("orders")
    broker.client.commit_offsets("early", "orders", {0: 7})
    for offset in range(300):
        broker.client.commit_offsets("busy", "orders", {0: offset})
    wait_for(lambda: len(broker.client.read("__consumer_offsets")) < 150, "the offsets to be compacted")

    restart(broker)
    assert [stored_offset(broker, group, "orders") for group in ("early", "busy")] == [7, 299]
