"""Stock producers and a consumer group that run until they are stopped, and that a failover moves."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from harness.client import Client
from harness.waiting import DEADLINE_SECONDS, wait_for

_RECORDS_A_ROUND = 8
_PAUSE_SECONDS = 0.03
_FENCED = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.TOPIC_AUTHORIZATION_FAILED)


class _Workers:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads = ThreadPoolExecutor()
        self._running: list[Future[None]] = []

    def run(self, work: Callable[[], None]) -> None:
        self._running.append(self._threads.submit(work))

    def check(self) -> None:
        for each in self._running:
            if each.done():
                each.result()

    def stop(self) -> None:
        self.stopping.set()
        running, self._running = self._running, []
        for each in running:
            each.result()
        self.stopping.clear()


class Shop:
    """A plain and a transactional producer, and a group that reads them. It remembers every key."""

    def __init__(self, topic: str, group: str) -> None:
        self.topic = topic
        self.group = group
        self.acknowledged: list[bytes] = []
        self.doubtful: list[bytes] = []  # Their cluster died before it answered.
        self.processed: list[bytes] = []
        self.refusals = 0  # By a fence.
        self._numbers = itertools.count()
        self._producers = _Workers()
        self._consumers = _Workers()

    def start_producers(
        self, client: Client, *, transactional: bool = True, patience_ms: int = 60_000
    ) -> None:
        partitions = len(client.partitions(self.topic))
        settings = {"linger.ms": 1, "compression.type": "lz4", "message.timeout.ms": patience_ms}
        self._producers.run(lambda: self._write_plainly(client.producer(settings), partitions))
        if transactional:
            producer = client.transactional_producer(self.topic, settings)
            self._producers.run(lambda: self._write_in_transactions(producer, partitions))

    def start_consumers(self, client: Client, topics: list[str]) -> None:
        self._consumers.run(lambda: self._consume(client, topics))

    def stop_producers(self) -> None:
        self._producers.stop()

    def stop_consumers(self) -> None:
        self._consumers.stop()

    def stop(self) -> None:
        try:
            self.stop_producers()
        finally:
            self.stop_consumers()

    def wait_for_business(self, count: int = 100, *, processed: bool = True) -> None:
        """Until so many more records are acknowledged, and processed."""
        lists = [self.acknowledged, self.processed] if processed else [self.acknowledged]
        goals = [len(each) + count for each in lists]
        self._wait(
            lambda: all(len(each) >= goal for each, goal in zip(lists, goals, strict=True)), "business"
        )

    def wait_until_processed(self) -> None:
        self._wait(lambda: set(self.acknowledged) <= set(self.processed), "every record to be processed")

    def assert_processed_once(self) -> None:
        assert not self.doubtful
        assert Counter(self.processed) == Counter(self.acknowledged)

    def _wait(self, holds: Callable[[], bool], what: str) -> None:
        def checked() -> bool:
            self._producers.check()
            self._consumers.check()
            return holds()

        wait_for(checked, what)

    def _write_round(self, producer: Producer, partitions: int) -> dict[bytes, KafkaError | None]:
        outcomes: dict[bytes, KafkaError | None] = {}

        def note(error: KafkaError | None, message: Message) -> None:
            outcomes[message.key() or b""] = error

        for number in itertools.islice(self._numbers, _RECORDS_A_ROUND):
            key = f"order-{number}".encode()
            try:
                producer.produce(
                    self.topic, key=key, value=key * 4, partition=number % partitions, on_delivery=note
                )
            except KafkaException as refusal:
                outcomes[key] = refusal.args[0]
        producer.flush(DEADLINE_SECONDS)
        return outcomes

    def _write_plainly(self, producer: Producer, partitions: int) -> None:
        """Like most applications, it gives up at its first error."""
        errors: list[KafkaError] = []
        while not errors and not self._producers.stopping.wait(_PAUSE_SECONDS):
            for key, error in self._write_round(producer, partitions).items():
                if error is None:
                    self.acknowledged.append(key)
                    continue
                errors.append(error)
                if error.code() in _FENCED:
                    self.refusals += 1
                else:
                    self.doubtful.append(key)

    def _write_in_transactions(self, producer: Producer, partitions: int) -> None:
        """Every third is aborted."""
        for turn in itertools.count():
            producer.begin_transaction()
            outcomes = self._write_round(producer, partitions)
            is_refused = any(outcomes.values())
            if is_refused or turn % 3 == 2:
                producer.abort_transaction(DEADLINE_SECONDS)
            else:
                producer.commit_transaction(DEADLINE_SECONDS)
                self.acknowledged.extend(outcomes)
            if is_refused or self._producers.stopping.wait(_PAUSE_SECONDS):
                return

    def _consume(self, client: Client, topics: list[str]) -> None:
        settings = {
            "group.id": self.group,
            "isolation.level": "read_committed",
            "topic.metadata.refresh.interval.ms": 500,
        }
        with closing(client.consumer(settings)) as consumer:
            consumer.subscribe(topics)
            while not self._consumers.stopping.is_set():
                records = [each for each in consumer.consume(40, 0.05) if not each.error()]
                self.processed.extend(each.key() or b"" for each in records)
                if records:
                    consumer.commit(asynchronous=False)
