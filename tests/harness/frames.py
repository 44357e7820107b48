"""Kafka's protocol below what a client shows. kafka-python does the encoding."""

import socket
import struct
from dataclasses import dataclass, field
from typing import Any

from kafka.protocol import admin, consumer, metadata, producer, sasl

from harness.cluster import Cluster
from harness.ports import HOST
from harness.waiting import DEADLINE_SECONDS

# The generated classes by name, such as "FetchRequest".
MESSAGES: dict[str, Any] = {
    name: getattr(module, name)
    for module in (admin, consumer, metadata, producer, sasl)
    for name in dir(module)
    if name.endswith(("Request", "Response")) and hasattr(getattr(module, name), "API_KEY")
}
API_NAMES: dict[int, str] = {
    message.API_KEY: name.removesuffix("Request")
    for name, message in MESSAGES.items()
    if name.endswith("Request")
}
CODECS = ("none", "gzip", "snappy", "lz4", "zstd")

_BATCH_HEADER = struct.Struct(">qi9xhi30xi")
_CONTROL_FLAG = 0x20


def framed(content: bytes) -> bytes:
    return len(content).to_bytes(4) + content


def read_frame(peer: socket.socket) -> bytes:
    """Without the size in front."""
    return _read_exactly(peer, int.from_bytes(_read_exactly(peer, 4)))


def _read_exactly(peer: socket.socket, count: int) -> bytes:
    content = bytearray()
    while len(content) < count:
        if not (part := peer.recv(min(count - len(content), 1 << 20))):
            raise ConnectionError("the peer hung up")
        content += part
    return bytes(content)


def encode_request(api: str, version: int, **fields: Any) -> bytes:
    request = MESSAGES[f"{api}Request"](version=version, **fields)
    request.with_header()
    return bytes(request.encode(header=True, framed=True))


def read_reply(broker: socket.socket, api: str, version: int) -> Any:
    return MESSAGES[f"{api}Response"].decode(read_frame(broker), version=version, header=True)


def connect(port: int) -> socket.socket:
    return socket.create_connection((HOST, port), DEADLINE_SECONDS)


def ask(port: int, api: str, version: int, **fields: Any) -> Any:
    with connect(port) as broker:
        broker.sendall(encode_request(api, version, **fields))
        return read_reply(broker, api, version)


@dataclass(frozen=True)
class Batch:
    codec: str
    count: int
    payload: memoryview  # All that follows the header: the records, still compressed.
    whole: memoryview = field(compare=False)


def stored_batches(cluster: Cluster, topic: str, partition: int = 0) -> list[Batch]:
    """The data batches of a partition, aborted ones too, as its leader sends them."""
    port = cluster.ports[cluster.client.partitions(topic)[partition].leader]
    end = cluster.client.end_offsets(topic)[partition]
    offset = cluster.client.start_offsets(topic)[partition]
    batches = []
    while offset < end:
        rest = _fetch(port, topic, partition, offset)
        while len(rest) >= _BATCH_HEADER.size:
            base, length, attributes, last_delta, count = _BATCH_HEADER.unpack_from(rest)
            if len(rest) < 12 + length:
                break
            whole, rest = rest[: 12 + length], rest[12 + length :]
            if not attributes & _CONTROL_FLAG:
                batches.append(Batch(CODECS[attributes & 7], count, whole[_BATCH_HEADER.size :], whole))
            offset = base + last_delta + 1
    return batches


def _fetch(port: int, topic: str, partition: int, offset: int) -> memoryview:
    fetch_topic = MESSAGES["FetchRequest"].FetchTopic
    wanted = fetch_topic.FetchPartition(partition=partition, fetch_offset=offset, partition_max_bytes=1 << 24)
    reply = ask(port, "Fetch", 11, topics=[fetch_topic(topic=topic, partitions=[wanted])])
    answer = reply.responses[0].partitions[0]
    assert answer.error_code == 0, answer
    return memoryview(bytes(answer.records))
