"""The backlogs that the mirrors copy."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.cluster import Cluster
from harness.frames import MESSAGES, connect, encode_request, read_reply, stored_batches
from harness.records import Record

PARTITIONS = 16

_PRODUCE_VERSION = 7
_REQUESTS_IN_FLIGHT = 8


@dataclass(frozen=True)
class Workload:
    topic: str
    record_bytes: int
    batch_records: int
    distinct_batches: int  # In each partition. They then repeat, further apart than lz4 looks back.
    repeats: int
    tls: bool = False  # On both sides of the mirror.

    @property
    def records(self) -> int:
        return PARTITIONS * self.batch_records * self.distinct_batches * self.repeats


WORKLOADS = {
    "large": Workload("large", record_bytes=1000, batch_records=128, distinct_batches=16, repeats=128),
    "small": Workload("small", record_bytes=140, batch_records=10, distinct_batches=256, repeats=200),
}
WORKLOADS["tls"] = replace(WORKLOADS["large"], tls=True)


def fill(source: Cluster, workload: Workload) -> float:
    """Writes the backlog unless it is there, and gives the bytes that the source stores for one record.

    A stock producer makes the distinct batches. Sending their bytes again and again is much quicker than it.
    """
    client, seed = source.client, f"seed-of-{workload.topic}"
    if seed not in client.topics():
        client.create_topic(seed, PARTITIONS, {"retention.ms": -1})
        settings = {"compression.type": "lz4", "batch.num.messages": workload.batch_records}
        client.produce(seed, _events(workload), {**settings, "linger.ms": 60_000})
    partitions = [stored_batches(source, seed, number) for number in range(PARTITIONS)]
    batches = [batch for partition in partitions for batch in partition]
    if {(batch.codec, batch.count) for batch in batches} != {("lz4", workload.batch_records)}:
        raise RuntimeError(f"the producer did not make the batches that {workload.topic} needs")

    if workload.topic not in client.topics():
        client.create_topic(workload.topic, PARTITIONS, {"retention.ms": -1})
        rounds = zip(*partitions, strict=True)
        requests = [_produce_request(workload.topic, [batch.whole for batch in each]) for each in rounds]
        _send_all(source, requests * workload.repeats)
    if sum(client.end_offsets(workload.topic)) != workload.records:
        raise RuntimeError(f"the topic {workload.topic} is not complete. Delete {source.folder}")
    return sum(len(batch.whole) for batch in batches) / sum(batch.count for batch in batches)


def _events(workload: Workload) -> Iterator[Record]:
    """JSON with repeating names, and values that are numbers, ids and words of a small vocabulary."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(4, 9))) for _ in range(40)]
    for number in range(workload.records // workload.repeats):
        items: list[object] = []
        event = {"id": chance.randbytes(8).hex(), "user": chance.randrange(10**6), "items": items, "note": ""}
        while len(json.dumps(event)) + 100 < workload.record_bytes:
            name, state = chance.choice(words), chance.choice(["reserved", "packed", "shipped"])
            items.append(
                {"product": name, "state": state, "currency": "EUR", "cents": chance.randrange(9999)}
            )
        event["note"] = " ".join(chance.choices(words, k=30))[
            : workload.record_bytes - len(json.dumps(event))
        ]
        yield Record(None, json.dumps(event).encode(), number % PARTITIONS)


def _produce_request(topic: str, batches: list[memoryview]) -> bytes:
    topic_data = MESSAGES["ProduceRequest"].TopicProduceData
    partitions = [
        topic_data.PartitionProduceData(index=number, records=bytes(8) + bytes(batch[8:]))  # At offset 0.
        for number, batch in enumerate(batches)
    ]
    data = [topic_data(name=topic, partition_data=partitions)]
    return encode_request("Produce", _PRODUCE_VERSION, acks=1, timeout_ms=60_000, topic_data=data)


def _send_all(source: Cluster, requests: list[bytes]) -> None:
    with connect(source.ports[0]) as broker:
        for first in range(0, len(requests), _REQUESTS_IN_FLIGHT):
            group = requests[first : first + _REQUESTS_IN_FLIGHT]
            broker.sendall(b"".join(group))
            for _ in group:
                read_reply(broker, "Produce", _PRODUCE_VERSION)
