"""The same requests, byte for byte, for either broker. A stock producer makes the batches."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

from harness.cluster import Cluster
from harness.frames import MESSAGES, ask, connect, encode_request, stored_batches
from harness.records import numbered

PARTITIONS = 8
RECORD_BYTES = 1000

_PRODUCE_VERSION = 9
_FETCH_VERSION = 12


@dataclass(frozen=True)
class Shape:
    label: str
    codec: str
    batch_records: int
    requests: int  # Of one round. Each has a batch for every partition.


@dataclass(frozen=True)
class Batches:
    shape: Shape
    by_partition: list[bytes]

    @property
    def request_bytes(self) -> int:
        return sum(map(len, self.by_partition))


def make_batches(cluster: Cluster, shape: Shape) -> Batches:
    topic = f"seed-{shape.codec}-{shape.batch_records}"
    cluster.client.create_topic(topic, PARTITIONS)
    records = numbered(PARTITIONS * shape.batch_records, partitions=PARTITIONS, size=RECORD_BYTES)
    cluster.client.produce(topic, records, {"compression.type": shape.codec, "linger.ms": 60_000})
    found = [batch for number in range(PARTITIONS) for batch in stored_batches(cluster, topic, number)]
    if [(batch.codec, batch.count) for batch in found] != [(shape.codec, shape.batch_records)] * PARTITIONS:
        raise RuntimeError(f"the producer did not make the batches for: {shape.label}")
    return Batches(shape, [bytes(batch.whole) for batch in found])


def produce_request(topic: str, by_partition: Sequence[bytes]) -> bytes:
    topic_data = MESSAGES["ProduceRequest"].TopicProduceData
    partitions = [
        topic_data.PartitionProduceData(index=number, records=batch)
        for number, batch in enumerate(by_partition)
    ]
    data = [topic_data(name=topic, partition_data=partitions)]
    return encode_request("Produce", _PRODUCE_VERSION, acks=-1, timeout_ms=120_000, topic_data=data)


def fetch_requests(cluster: Cluster, topic: str, batches: Batches, batches_each: int) -> list[bytes]:
    """They read a round's records once, each taking that many whole batches of every partition."""
    fetch_topic = MESSAGES["FetchRequest"].FetchTopic

    def fields(first_batch: int) -> dict[str, object]:
        partitions = [
            fetch_topic.FetchPartition(
                partition=number,
                fetch_offset=first_batch * batches.shape.batch_records,
                partition_max_bytes=batches_each * len(batch),
            )
            for number, batch in enumerate(batches.by_partition)
        ]
        return {"min_bytes": 1, "topics": [fetch_topic(topic=topic, partitions=partitions)]}

    sample = ask(cluster.ports[0], "Fetch", _FETCH_VERSION, **fields(0)).responses[0].partitions
    if sum(len(partition.records) for partition in sample) != batches_each * batches.request_bytes:
        raise RuntimeError(f"a fetch from {topic} gave other bytes than were written")
    firsts = range(0, batches.shape.requests, batches_each)
    return [encode_request("Fetch", _FETCH_VERSION, **fields(first)) for first in firsts]


def exchange(cluster: Cluster, requests: Sequence[bytes], in_flight: int) -> int:
    """Sends the requests on one connection, and gives the bytes of the replies. It does not decode them."""
    buffer = memoryview(bytearray(1 << 20))
    received = 0
    with connect(cluster.ports[0]) as broker:
        broker.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for number in range(len(requests) + in_flight):
            if number >= in_flight:
                received += _skip_reply(broker, buffer)
            if number < len(requests):
                broker.sendall(requests[number])
    return received


def _skip_reply(broker: socket.socket, buffer: memoryview) -> int:
    _fill(broker, buffer[:4])
    size = int.from_bytes(buffer[:4])
    for done in range(0, size, len(buffer)):
        _fill(broker, buffer[: size - done])
    return size


def _fill(broker: socket.socket, space: memoryview) -> None:
    while space:
        if not (count := broker.recv_into(space)):
            raise ConnectionError("the broker hung up")
        space = space[count:]
