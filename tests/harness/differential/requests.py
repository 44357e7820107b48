"""Short forms of the requests that many scenarios make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.differential.conversation import Conversation, error_codes
from harness.differential.protocol import Struct

LATEST, EARLIEST = -1, -2


@dataclass(frozen=True)
class Topic:
    broker: Conversation
    name: str
    id: bytes

    @classmethod
    def create(
        cls, broker: Conversation, suffix: str = "", partitions: int = 1, configs: Mapping[str, object] = {}
    ) -> "Topic":
        """Waits until every partition can be read."""
        name = broker.name + suffix
        settings = [{"name": key, "value": str(value)} for key, value in configs.items()]
        wanted = {"name": name, "num_partitions": partitions, "replication_factor": 1, "configs": settings}
        created = broker.peek("CreateTopics", topics=[wanted])
        assert not error_codes(created), created
        topic = cls(broker, name, created.topics[0].topic_id)
        for partition in range(partitions):
            topic.wait_for_end(0, partition)
        return topic

    @classmethod
    def missing(cls, broker: Conversation) -> "Topic":
        return cls(broker, f"{broker.name}-missing", b"no such topic id")

    def entry(self, **fields: Any) -> dict[str, Any]:
        """For a request's list of topics, in the versions with names and in those with ids."""
        return {"name": self.name, "topic_id": self.id, **fields}

    def produce(
        self, records: bytes | None, version: int | None = None, partition: int = 0, **fields: Any
    ) -> Struct:
        data = [self.entry(partition_data=[{"index": partition, "records": records}])]
        return self.broker.ask(
            "Produce", version, **{"acks": -1, "timeout_ms": 30_000, **fields}, topic_data=data
        )

    def to_fetch(self, offset: int, partition: int = 0, **fields: Any) -> dict[str, Any]:
        wanted = {"partition": partition, "fetch_offset": offset, "partition_max_bytes": 1 << 20, **fields}
        return {"topic": self.name, "topic_id": self.id, "partitions": [wanted]}

    def fetch(self, offset: int = 0, version: int | None = None, **fields: Any) -> Struct:
        return self.broker.ask("Fetch", version, topics=[self.to_fetch(offset)], **fields)

    def to_list(self, timestamp: int, partition: int = 0, **fields: Any) -> list[dict[str, Any]]:
        return [
            {
                "name": self.name,
                "partitions": [{"partition_index": partition, "timestamp": timestamp, **fields}],
            }
        ]

    def list_offset(self, timestamp: int, version: int | None = None, **fields: Any) -> Struct:
        return self.broker.ask(
            "ListOffsets", version, replica_id=-1, topics=self.to_list(timestamp), **fields
        )

    def wait_for_end(self, offset: int, partition: int = 0) -> None:
        """Until that is the last stable offset."""
        self.broker.peek(
            "ListOffsets",
            replica_id=-1,
            isolation_level=1,
            topics=self.to_list(LATEST, partition),
            until=lambda reply: reply.topics[0].partitions[0].offset == offset,
        )

    def to_commit(self, offset: int, partition: int = 0, **fields: Any) -> dict[str, Any]:
        return self.entry(partitions=[{"partition_index": partition, "committed_offset": offset, **fields}])

    def commit(self, group: str, offset: int, version: int | None = None, **fields: Any) -> Struct:
        return self.broker.ask(
            "OffsetCommit", version, group_id=group, topics=[self.to_commit(offset)], **fields
        )

    def committed(self, group: str, version: int | None = None, **fields: Any) -> Struct:
        """Of partitions 0 and 1."""
        return self.broker.ask(
            "OffsetFetch",
            version,
            group_id=group,
            topics=[{"name": self.name, "partition_indexes": [0, 1]}],
            groups=[{"group_id": group, "topics": [self.entry(partition_indexes=[0, 1])]}],
            **fields,
        )


def find_coordinators(broker: Conversation) -> None:
    """Makes the broker create the coordinators' topics, and waits until both answer."""
    for key_type in (0, 1):
        broker.peek("FindCoordinator", key_type=key_type, coordinator_keys=[broker.name])
    broker.peek("DescribeGroups", groups=[broker.name])
    broker.peek("DescribeTransactions", transactional_ids=[broker.name])
