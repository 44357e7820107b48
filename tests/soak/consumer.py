"""The group's one consumer. It commits inside batches, and restarts now and then."""

import random
from contextlib import closing, suppress

from confluent_kafka import Consumer, KafkaException, TopicPartition

from harness.client import Client, to_record
from soak.history import GROUP, PARTITIONS, TOPIC, History, identity_of, log_name
from soak.worker import Worker


class Reader(Worker):
    """With `is_exact`, it has been promised to find nothing that the group had committed elsewhere."""

    def __init__(
        self, history: History, chance: random.Random, client: Client, *, region: str, is_exact: bool
    ) -> None:
        super().__init__(chance)
        self._history = history
        self._client = client
        self._region = region
        self._is_exact = is_exact

    def _work(self) -> None:
        while self._goes_on(0, 0.1):
            with closing(self._client.consumer({"group.id": GROUP})) as consumer, suppress(KafkaException):
                self._read_until_a_restart(consumer)

    def _read_until_a_restart(self, consumer: Consumer) -> None:
        positions = self._resume(consumer)
        while self._goes_on(0.01, 0.1):
            self._poll(consumer, positions)
            if self.chance.random() < 0.2:
                self._commit(consumer, positions)
            if self.chance.random() < 0.005:
                return
        while not self._abandoned.is_set() and not self._commit(consumer, positions):
            self._abandoned.wait(0.2)

    def _resume(self, consumer: Consumer) -> dict[int, int]:
        began = self._history.now()
        found = consumer.committed([TopicPartition(TOPIC, number) for number in PARTITIONS], timeout=10)
        if problem := next((each.error for each in found if each.error), None):
            raise KafkaException(problem)
        for each in found:
            self._history.note(
                "resume",
                client="consumer",
                group=GROUP,
                log=log_name(self._region, each.partition),
                offset=max(each.offset, -1),
                what="exact" if self._is_exact else "",
                began=began,
            )
        positions = {each.partition: max(each.offset, 0) for each in found}
        consumer.assign([TopicPartition(TOPIC, *position) for position in positions.items()])
        return positions

    def _poll(self, consumer: Consumer, positions: dict[int, int]) -> None:
        for message in consumer.consume(self.chance.randint(1, 80), 0.05):
            if message.error() is None:
                record = to_record(message)
                positions[record.partition] = record.offset + 1
                self._history.note(
                    "poll",
                    client="consumer",
                    group=GROUP,
                    log=log_name(self._region, record.partition),
                    offset=record.offset,
                    **identity_of(record),
                )

    def _commit(self, consumer: Consumer, positions: dict[int, int]) -> bool:
        began, is_done = self._history.now(), False
        with suppress(KafkaException):
            offsets = [TopicPartition(TOPIC, *position) for position in positions.items()]
            is_done = not any(each.error for each in consumer.commit(offsets=offsets, asynchronous=False))
        for partition, offset in positions.items():
            self._history.note(
                "commit",
                "" if is_done else "unknown",
                group=GROUP,
                log=log_name(self._region, partition),
                offset=offset,
                began=began,
            )
        return is_done
