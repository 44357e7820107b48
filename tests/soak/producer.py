"""An application that writes: idempotent with retries, or in transactions of which some abort."""

import itertools
import random
import time

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from harness.client import Client
from harness.records import Record
from soak.history import PARTITIONS, TOPIC, History, identity_of, log_name
from soak.worker import Worker

PATIENCE_SECONDS = 10


class Writer(Worker):
    def __init__(
        self,
        history: History,
        chance: random.Random,
        client: Client,
        *,
        region: str,
        name: str,
        transactional: bool,
    ) -> None:
        super().__init__(chance)
        self._history = history
        self._client = client
        self._region = region
        self._name = name
        self._transactional = transactional
        self._numbers = itertools.count(1)

    def _work(self) -> None:
        producer = None
        # After any doubt a new producer takes over, which also ends an open transaction.
        while not self._abandoned.is_set() and (self._goes_on(0.02, 0.2) or producer is None):
            try:
                if producer is None:
                    producer = self._new_producer()
                elif self._transactional:
                    self._transact(producer)
                else:
                    self._send(producer, "")
            except KafkaException:
                producer = None

    def _new_producer(self) -> Producer:
        settings = {
            "compression.type": self.chance.choice(["none", "gzip", "snappy", "lz4", "zstd"]),
            "message.timeout.ms": PATIENCE_SECONDS * 1000,
        }
        if not self._transactional:
            return self._client.producer(settings)
        producer = self._client.producer(
            {**settings, "transactional.id": self._name, "transaction.timeout.ms": 15_000}
        )
        producer.init_transactions(PATIENCE_SECONDS)
        return producer

    def _transact(self, producer: Producer) -> None:
        transaction = f"{self._name}-t{next(self._numbers)}"
        producer.begin_transaction()
        for _ in range(self.chance.randint(1, 3)):
            self._send(producer, transaction)
        if self.chance.random() < 0.25:
            self._history.note("end", "failed", transaction=transaction)
            producer.abort_transaction(PATIENCE_SECONDS)
            return
        began, outcome = self._history.now(), "unknown"
        try:
            producer.commit_transaction(PATIENCE_SECONDS)
            outcome = ""
        finally:
            self._history.note("end", outcome, transaction=transaction, began=began)

    def _send(self, producer: Producer, transaction: str) -> None:
        began = self._history.now()
        partition = self.chance.choice(PARTITIONS)
        records = [self._new_record() for _ in range(self.chance.randint(1, 15))]
        offsets: dict[bytes | None, int | None] = {}

        def delivered(error: KafkaError | None, message: Message) -> None:
            if error is None and (message.offset() or 0) >= 0:
                offsets[message.key() or message.value()] = message.offset()

        try:
            for record in records:
                producer.produce(
                    TOPIC,
                    record.value,
                    record.key,
                    partition,
                    delivered,
                    timestamp=record.timestamp,
                    headers=list(record.headers),
                )
            producer.flush(2 * PATIENCE_SECONDS)
        finally:
            for record in records:
                offset = offsets.get(record.key or record.value)
                self._history.note(
                    "send",
                    "unknown" if offset is None else "",
                    client=self._name,
                    log=log_name(self._region, partition),
                    offset=offset,
                    transaction=transaction,
                    began=began,
                    **identity_of(record),
                )
        if len(offsets) < len(records):
            raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))

    def _new_record(self) -> Record:
        name = f"{self._name}-{next(self._numbers)}".encode()
        filler = b"x" * self.chance.randrange(500)
        key, value = self.chance.choice(
            [(name, filler), (name, filler), (name, b""), (name, None), (None, name)]
        )
        headers = (("trace", name), ("flag", None))[: self.chance.randrange(3)]
        return Record(key, value, headers=headers, timestamp=time.time_ns() // 1_000_000)
