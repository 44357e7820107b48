"""A load on thousands of partitions. librdkafka would take a whole core, so this makes the requests."""

import itertools
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from kafka.record.default_records import DefaultRecordBatchBuilder

from harness.cluster import Cluster
from harness.frames import MESSAGES, connect, encode_request, read_reply

_REQUESTS_PER_SECOND = 10


def _batch_of_one() -> bytes:
    """Its value starts with the time, as the probe reads it."""
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1 << 20)
    builder.append(0, None, None, time.monotonic_ns().to_bytes(8, sys.byteorder).ljust(1000, b"x"), [])
    return bytes(builder.build())


def _write(source: Cluster, topics: Sequence[str], partitions: int, is_over: threading.Event) -> None:
    topic = MESSAGES["ProduceRequest"].TopicProduceData
    began = time.monotonic()
    with connect(source.ports[0]) as broker:
        for turn in itertools.count():
            if is_over.wait(began + turn / _REQUESTS_PER_SECOND - time.monotonic()):
                return
            batch = _batch_of_one()
            records = [
                topic.PartitionProduceData(index=number, records=batch) for number in range(partitions)
            ]
            share = topics[turn % _REQUESTS_PER_SECOND :: _REQUESTS_PER_SECOND]
            data = [topic(name=name, partition_data=records) for name in share]
            broker.sendall(encode_request("Produce", 7, acks=-1, timeout_ms=30_000, topic_data=data))
            answers = read_reply(broker, "Produce", 7).responses
            if any(each.error_code for answer in answers for each in answer.partition_responses):
                raise RuntimeError("the source has refused a record")


@contextmanager
def crowd_load(source: Cluster, topics: Sequence[str], partitions: int) -> Iterator[None]:
    """A record a second for each of the topics' first partitions."""
    is_over = threading.Event()
    with ThreadPoolExecutor(1) as background:
        writing = background.submit(_write, source, topics, partitions, is_over)
        try:
            yield
        finally:
            is_over.set()
        writing.result()
