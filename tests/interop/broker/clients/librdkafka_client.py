"""confluent-kafka, as README.md describes."""

import signal
import sys
import threading

from confluent_kafka import Consumer, Producer

bootstrap, command, *arguments = sys.argv[1:]


def subscriber(topic, group, settings):
    defaults = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": bootstrap, **defaults, **settings})
    consumer.subscribe([topic])
    return consumer


def produce(topic, count, codec):
    producer = Producer(
        {"bootstrap.servers": bootstrap, "compression.type": codec, "enable.idempotence": True}
    )
    for number in range(int(count)):
        producer.produce(topic, str(number), partition=number % 4)
    producer.flush()


def consume(topic, group, strategy):
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    classic = {"partition.assignment.strategy": strategy, "heartbeat.interval.ms": 200}
    consumer = subscriber(topic, group, {"group.protocol": "consumer"} if strategy == "kip-848" else classic)
    while not stopping.is_set():
        if messages := consumer.consume(100, 0.1):
            for message in messages:
                print("record", message.value().decode(), flush=True)
            consumer.commit(asynchronous=False)
    consumer.close()


def transact(source, target, group, count):
    producer = Producer({"bootstrap.servers": bootstrap, "transactional.id": group})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(target, "aborted")
    producer.flush()
    producer.abort_transaction()

    consumer = subscriber(source, group, {})
    producer.begin_transaction()
    for message in consumer.consume(int(count)):
        producer.produce(target, message.value())
    position = consumer.position(consumer.assignment())
    producer.send_offsets_to_transaction(position, consumer.consumer_group_metadata())
    producer.commit_transaction()
    consumer.close()


{"produce": produce, "consume": consume, "transact": transact}[command](*arguments)
