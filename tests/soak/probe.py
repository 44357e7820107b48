"""Reads a cluster's offsets while faults go on."""

from confluent_kafka import KafkaException, TopicPartition

from harness.client import Client
from harness.waiting import wait_for
from soak.history import GROUP, PARTITIONS, TOPIC

PATIENCE_SECONDS = 5


class Probe:
    """It is a consumer, since librdkafka's admin client can abort the process when a broker dies under it."""

    def __init__(self, client: Client) -> None:
        self._consumer = client.consumer({"group.id": GROUP, "isolation.level": "read_uncommitted"})
        self._partitions = [TopicPartition(TOPIC, number) for number in PARTITIONS]

    def end_offsets(self) -> list[int]:
        def ask() -> list[int]:
            marks = [
                self._consumer.get_watermark_offsets(each, PATIENCE_SECONDS) for each in self._partitions
            ]
            return [high for _, high in marks] if all(marks) else []

        return wait_for(ask, "the ends of the partitions", retrying=(KafkaException,))

    def committed(self) -> dict[int, int]:
        found = self._consumer.committed(self._partitions, PATIENCE_SECONDS)
        return {each.partition: each.offset for each in found if not each.error and each.offset >= 0}

    def close(self) -> None:
        self._consumer.close()
