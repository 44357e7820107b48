"""Producers that keep writing while a test does something else."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from harness.client import Client, send
from harness.records import now, numbered

_RECORDS_A_ROUND = 16
_PAUSE_SECONDS = 0.02


class Load:
    """When its block ends, all that it wrote is acknowledged and no transaction is open."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._stopping = threading.Event()
        self._threads = ThreadPoolExecutor()
        self._writers: list[Future[None]] = []

    def plain(self, topic: str, *, age: int = 0) -> None:
        """`age` is in milliseconds."""
        producer = self._client.producer({"compression.type": "lz4", "linger.ms": 1})
        partitions = len(self._client.partitions(topic))

        def write(first: int) -> None:
            shape = {"first": first, "partitions": partitions, "timestamp": now() - age}
            send(producer, topic, numbered(_RECORDS_A_ROUND, label="load", **shape))

        self._repeat(write)

    def transactional(self, topic: str) -> None:
        """Every third transaction is aborted."""
        producer = self._client.transactional_producer(topic, {"compression.type": "zstd", "linger.ms": 1})
        partitions = len(self._client.partitions(topic))

        def write(first: int) -> None:
            producer.begin_transaction()
            send(producer, topic, numbered(_RECORDS_A_ROUND, first=first, partitions=partitions, label="txn"))
            if first % 3 == 0:
                producer.abort_transaction()
            else:
                producer.commit_transaction()

        self._repeat(write)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._threads.shutdown()
        for writer in self._writers:
            writer.result()

    def _repeat(self, write: Callable[[int], None]) -> None:
        def work() -> None:
            for first in itertools.count(step=_RECORDS_A_ROUND):
                write(first)
                if self._stopping.wait(_PAUSE_SECONDS):
                    return

        self._writers.append(self._threads.submit(work))
