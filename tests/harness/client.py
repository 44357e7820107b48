"""The judge: librdkafka, through confluent-kafka. Every call waits until its effect can be seen."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    TIMESTAMP_NOT_AVAILABLE,
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
    admin,
)

from harness.records import DAY, Record, numbered
from harness.waiting import DEADLINE_SECONDS, wait_for

Settings = Mapping[str, Any]

# Tests kill brokers on purpose, and librdkafka would report each lost connection.
_QUIET = logging.Logger("librdkafka")
_QUIET.disabled = True


def results(futures: Mapping[Any, Future[Any]]) -> list[Any]:
    return [future.result(DEADLINE_SECONDS) for future in futures.values()]


class Client:
    def __init__(self, bootstrap: str, settings: Settings | None = None) -> None:
        self.settings: dict[str, Any] = {
            "bootstrap.servers": bootstrap,
            "logger": _QUIET,
            "reconnect.backoff.max.ms": 500,
            **(settings or {}),
        }
        self.admin = admin.AdminClient(self.settings)

    # Topics

    def metadata(self, seconds: float = DEADLINE_SECONDS) -> Any:
        """Of all topics, since asking for one by name may create it."""
        return self.admin.list_topics(timeout=seconds)

    def topics(self) -> set[str]:
        return set(self.metadata().topics)

    def partitions(self, topic: str) -> dict[int, Any]:
        """Each one's `leader`, `replicas` and `isrs`. Empty if there is no such topic."""
        found = self.metadata().topics.get(topic)
        return dict(found.partitions) if found else {}

    def create_topic(
        self,
        topic: str,
        partitions: int = 1,
        configs: Settings | None = None,
        *,
        replicas: Sequence[Sequence[int]] | None = None,
    ) -> None:
        """`replicas` names the nodes of each partition, its leader first."""
        texts = {key: str(value) for key, value in (configs or {}).items()}
        if replicas:
            partitions = len(replicas)
            new = admin.NewTopic(topic, partitions, replica_assignment=[*map(list, replicas)], config=texts)
        else:
            new = admin.NewTopic(topic, partitions, config=texts)
        results(self.admin.create_topics([new]))
        self.wait_for_topic(topic, partitions)

    def create_compacted_topic(self, topic: str, keys: int = 600) -> None:
        """Its lz4 batches have holes and tombstones. Nothing more is cleaned, here or in a copy."""
        eager = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
        self.create_topic(topic, 1, eager)
        first = numbered(keys, size=400)
        updates = [Record(record.key, b"updated " * 50) for record in first[::3]]
        tombstones = [Record(record.key, None) for record in first[1::30]]
        settings = {"compression.type": "lz4", "batch.num.messages": 200}
        self.produce(topic, first + updates + tombstones, settings)

        def cleaned() -> bool:
            self.produce(topic, [Record(b"filler", b"only a write closes the segment" * 9)], settings)
            return sum(record.key != b"filler" for record in self.read(topic)) == len(first)

        wait_for(cleaned, f"{topic} to be compacted")
        self.set_configs(topic, {"segment.ms": DAY, "min.compaction.lag.ms": DAY})

    def grow_topic(self, topic: str, partitions: int) -> None:
        results(self.admin.create_partitions([admin.NewPartitions(topic, partitions)]))
        self.wait_for_topic(topic, partitions)

    def delete_topic(self, topic: str) -> None:
        results(self.admin.delete_topics([topic]))
        wait_for(lambda: topic not in self.topics(), f"{topic} to be deleted")

    def wait_for_topic(self, topic: str, partitions: int = 1) -> None:
        """Until it has at least so many partitions, and their leaders answer."""
        wait_for(
            lambda: len(self.partitions(topic)) >= partitions and self.end_offsets(topic),
            f"{topic} to have {partitions} partitions",
            retrying=(KafkaException,),
        )

    def configs(self, topic: str) -> dict[str, str]:
        """The values in force, defaults too."""
        (entries,) = results(self.admin.describe_configs([admin.ConfigResource("topic", topic)]))
        return {key: entry.value for key, entry in entries.items()}

    def set_configs(self, topic: str, configs: Settings) -> None:
        texts = {key: str(value) for key, value in configs.items()}
        entries = [
            admin.ConfigEntry(key, text, incremental_operation=admin.AlterConfigOpType.SET)
            for key, text in texts.items()
        ]
        resource = admin.ConfigResource("topic", topic, incremental_configs=entries)
        results(self.admin.incremental_alter_configs([resource]))
        wait_for(lambda: texts.items() <= self.configs(topic).items(), f"{topic} to have {texts}")

    # Offsets

    def start_offsets(self, topic: str) -> list[int]:
        return self._offsets(topic, admin.OffsetSpec.earliest())

    def end_offsets(self, topic: str) -> list[int]:
        """The high watermarks, by partition."""
        return self._offsets(topic, admin.OffsetSpec.latest())

    def _offsets(self, topic: str, which: Any) -> list[int]:
        wanted = {TopicPartition(topic, number): which for number in sorted(self.partitions(topic))}

        def ask() -> list[int]:
            found = self.admin.list_offsets(wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED)
            by_number = {key.partition: each.result(DEADLINE_SECONDS).offset for key, each in found.items()}
            return [by_number[number] for number in sorted(by_number)]

        # A broker that has just started is named as a leader before it is one.
        return wait_for(ask, f"the leaders of {topic}", retrying=(KafkaException,)) if wanted else []

    def delete_records(self, topic: str, before: int, partition: int = 0) -> None:
        results(self.admin.delete_records([TopicPartition(topic, partition, before)]))

    def commit_offsets(self, group: str, topic: str, offsets: Mapping[int, int], metadata: str = "") -> None:
        partitions = [TopicPartition(topic, number, offset, metadata) for number, offset in offsets.items()]

        def committed() -> bool:
            request = ConsumerGroupTopicPartitions(group, partitions)
            (answer,) = results(self.admin.alter_consumer_group_offsets([request]))
            return not any(partition.error for partition in answer.topic_partitions)

        wait_for(committed, f"the coordinator of {group}", retrying=(KafkaException,))

    def committed(self, group: str, topic: str) -> dict[int, int]:
        return {each.partition: each.offset for each in self._committed(group, topic)}

    def committed_metadata(self, group: str, topic: str) -> dict[int, str | None]:
        return {each.partition: each.metadata for each in self._committed(group, topic)}

    def _committed(self, group: str, topic: str) -> list[TopicPartition]:
        (answer,) = wait_for(
            lambda: results(self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])),
            f"the coordinator of {group}",
            retrying=(KafkaException,),
        )
        return [each for each in answer.topic_partitions if each.topic == topic and each.offset >= 0]

    # Records

    def producer(self, settings: Settings | None = None) -> Producer:
        return Producer({**self.settings, "enable.idempotence": True, **(settings or {})})

    def transactional_producer(self, transactional_id: str, settings: Settings | None = None) -> Producer:
        producer = self.producer({"transactional.id": transactional_id, **(settings or {})})
        producer.init_transactions(DEADLINE_SECONDS)
        return producer

    def produce(self, topic: str, records: Iterable[Record], settings: Settings | None = None) -> None:
        """Writes batches that are as large as the settings allow."""
        # Without idempotence the first batch need not wait for a producer id, which takes half a second.
        plain = {"enable.idempotence": False, "max.in.flight": 1, "linger.ms": 1000}
        producer = self.producer({**plain, **(settings or {})})
        producer.list_topics(topic, timeout=DEADLINE_SECONDS)
        send(producer, topic, records)

    def consumer(self, settings: Settings | None = None) -> Consumer:
        defaults = {
            "group.id": "judge",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "check.crcs": True,
            "fetch.wait.max.ms": 50,
            "fetch.queue.backoff.ms": 10,
        }
        return Consumer({**self.settings, **defaults, **(settings or {})})

    def read(
        self, topic: str, *, at_least: int = 0, committed: bool = True, seconds: float = DEADLINE_SECONDS
    ) -> list[Record]:
        """The whole topic, by partition and offset. Waits for the topic and for `at_least` records.

        It returns fewer if they do not come in time, so that the caller's assertion shows what is missing.
        """
        deadline = time.monotonic() + seconds
        numbers = wait_for(lambda: set(self.partitions(topic)), f"topic {topic}", seconds=seconds)
        isolation = "read_committed" if committed else "read_uncommitted"
        records: list[Record] = []
        unfinished = set(numbers)
        with closing(self.consumer({"isolation.level": isolation, "enable.partition.eof": True})) as consumer:
            consumer.list_topics(topic, timeout=seconds)  # Else the first fetch waits half a second.
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers])
            while (unfinished or len(records) < at_least) and time.monotonic() < deadline:
                for message in consumer.consume(1000, 0.02):
                    error = message.error()
                    if error is None:
                        records.append(to_record(message))
                        unfinished.add(records[-1].partition)
                    elif error.code() == KafkaError._PARTITION_EOF:
                        unfinished.discard(message.partition() or 0)
                    else:
                        raise KafkaException(error)
        if unfinished:
            raise TimeoutError(f"could not read to the end of {topic}, partitions {unfinished}")
        return sorted(records, key=lambda record: (record.partition, record.offset))


def send(producer: Producer, topic: str, records: Iterable[Record]) -> None:
    """Ends when every record is acknowledged."""
    errors: list[KafkaError] = []

    def note(error: KafkaError | None, _: Message) -> None:
        if error:
            errors.append(error)

    for record in records:
        producer.produce(
            topic,
            key=record.key,
            value=record.value,
            partition=record.partition,
            headers=list(record.headers),
            timestamp=record.timestamp,
            on_delivery=note,
        )
    if unsent := producer.flush(DEADLINE_SECONDS):
        raise TimeoutError(f"{unsent} records for {topic} were not acknowledged")
    if errors:
        raise KafkaException(errors[0])


def to_record(message: Any) -> Record:
    kind, timestamp = message.timestamp()
    return Record(
        key=message.key(),
        value=message.value(),
        partition=message.partition(),
        headers=tuple(message.headers() or ()),
        timestamp=-1 if kind == TIMESTAMP_NOT_AVAILABLE else timestamp,  # The oldest format has none.
        offset=message.offset(),
    )
