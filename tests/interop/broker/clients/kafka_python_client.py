"""kafka-python, as README.md describes."""

import itertools
import signal
import sys
import threading

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

addresses, command, *arguments = sys.argv[1:]
bootstrap = addresses.split(",")

STRATEGIES = {"range": RangePartitionAssignor, "roundrobin": RoundRobinPartitionAssignor}


def subscriber(topic, group, strategy="range"):
    return KafkaConsumer(
        topic,
        bootstrap_servers=bootstrap,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        heartbeat_interval_ms=200,
        partition_assignment_strategy=[STRATEGIES[strategy]],
    )


def produce(topic, count, codec):
    producer = KafkaProducer(bootstrap_servers=bootstrap, compression_type=codec)
    for number in range(int(count)):
        producer.send(topic, str(number).encode(), partition=number % 4)
    producer.close()


def consume(topic, group, strategy):
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    consumer = subscriber(topic, group, strategy)
    while not stopping.is_set():
        if batches := consumer.poll(100):
            for record in itertools.chain(*batches.values()):
                print("record", record.value.decode(), flush=True)
            consumer.commit()
    consumer.close()


def transact(source, target, group, count):
    producer = KafkaProducer(bootstrap_servers=bootstrap, transactional_id=group)
    producer.init_transactions()
    producer.begin_transaction()
    producer.send(target, b"aborted").get()
    producer.abort_transaction()

    consumer = subscriber(source, group)
    producer.begin_transaction()
    for record in itertools.islice(consumer, int(count)):
        producer.send(target, record.value)
    position = {TopicPartition(source, 0): OffsetAndMetadata(record.offset + 1, "", -1)}
    producer.send_offsets_to_transaction(position, consumer.group_metadata())
    producer.commit_transaction()
    consumer.close()
    producer.close()


{"produce": produce, "consume": consume, "transact": transact}[command](*arguments)
