"""The backlogs that the mirrors copy.

A stock producer writes a short log. Repeating its bytes in the stopped broker's files is much quicker than
producing millions of small batches and transactions. Kafka checks and indexes them when it starts again.
"""

import json
import random
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.client import send
from harness.frames import stored_batches
from harness.records import Record
from harness.waiting import wait_for

PARTITIONS = 16
_SEGMENT = f"{0:020}.log"
_PREFIX = struct.Struct(">qi")  # A batch's base offset, which its CRC does not cover, and its length.


@dataclass(frozen=True)
class Backlog:
    topic: str
    record_bytes: int
    batch_records: int
    distinct_batches: int  # In each partition. They then repeat, further apart than lz4 looks back.
    repeats: int
    codec: str = "lz4"
    transactional: bool = False  # Each batch is then a transaction's whole share of its partition.

    @property
    def records(self) -> int:
        return PARTITIONS * self.batch_records * self.distinct_batches * self.repeats

    def stored_bytes(self, source: ApacheKafka) -> int:
        return sum((folder / _SEGMENT).stat().st_size for folder in _folders(source, self))


LZ4 = Backlog("lz4", record_bytes=1000, batch_records=128, distinct_batches=16, repeats=80)
ZSTD = Backlog("zstd", record_bytes=1000, batch_records=128, distinct_batches=16, repeats=48, codec="zstd")
PLAIN = Backlog("plain", record_bytes=1000, batch_records=128, distinct_batches=16, repeats=32, codec="none")
TENS = Backlog("tens", record_bytes=140, batch_records=10, distinct_batches=256, repeats=80)
SINGLES = Backlog("singles", record_bytes=140, batch_records=1, distinct_batches=1024, repeats=160)
TRANSACTIONS = Backlog(
    "transactions", record_bytes=140, batch_records=5, distinct_batches=256, repeats=128, transactional=True
)


def fill(source: ApacheKafka, wanted: Sequence[Backlog]) -> None:
    """Writes those that are not there."""
    missing = [backlog for backlog in dict.fromkeys(wanted) if backlog.topic not in source.client.topics()]
    if not missing:
        return
    for backlog in missing:
        _produce_once(source, backlog)
    source.kill()
    for backlog in missing:
        for folder in _folders(source, backlog):
            _repeat_log(folder, backlog.repeats)
    source.start()


def _folders(source: ApacheKafka, backlog: Backlog) -> list[Path]:
    return [source.data_folder() / f"{backlog.topic}-{number}" for number in range(PARTITIONS)]


def _produce_once(source: ApacheKafka, backlog: Backlog) -> None:
    client, events = source.client, _events(backlog)
    client.create_topic(backlog.topic, PARTITIONS, {"retention.ms": -1})
    settings = {
        "compression.type": backlog.codec,
        "batch.num.messages": backlog.batch_records,
        "linger.ms": 9000,
    }
    if backlog.transactional:
        producer = client.transactional_producer(backlog.topic, {**settings, "retry.backoff.ms": 5})
        producer.list_topics(backlog.topic)
        for _ in range(backlog.distinct_batches):
            producer.begin_transaction()
            send(producer, backlog.topic, islice(events, PARTITIONS * backlog.batch_records))
            producer.commit_transaction()
        ends = [backlog.distinct_batches * (backlog.batch_records + 1)] * PARTITIONS
        wait_for(lambda: client.end_offsets(backlog.topic) == ends, "the last markers")
    else:
        client.produce(backlog.topic, events, settings)
    if {batch.count for batch in stored_batches(source, backlog.topic)} != {backlog.batch_records}:
        raise RuntimeError(f"the producer did not make the batches that {backlog.topic} needs")


def _repeat_log(folder: Path, repeats: int) -> None:
    log = bytearray((folder / _SEGMENT).read_bytes())
    batches, place = [], 0
    while place < len(log):
        base, length = _PREFIX.unpack_from(log, place)
        batches.append((place, base, length))
        place += _PREFIX.size + length
    place, base, _ = batches[-1]
    end = base + int.from_bytes(log[place + 23 : place + 27]) + 1  # By the last offset delta.
    with (folder / _SEGMENT).open("wb") as segment:
        for repeat in range(repeats):
            for place, base, length in batches:
                _PREFIX.pack_into(log, place, base + repeat * end, length)
            segment.write(log)
    for derived in [*folder.glob("*index"), *folder.glob("*.snapshot")]:
        derived.unlink()


def _events(backlog: Backlog) -> Iterator[Record]:
    """JSON with repeating names, and values that are numbers, ids and words of a small vocabulary."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(4, 9))) for _ in range(40)]
    for number in range(backlog.records // backlog.repeats):
        items: list[object] = []
        event = {"id": chance.randbytes(8).hex(), "user": chance.randrange(10**6), "items": items, "note": ""}
        while len(json.dumps(event)) + 100 < backlog.record_bytes:
            name, state = chance.choice(words), chance.choice(["reserved", "packed", "shipped"])
            items.append(
                {"product": name, "state": state, "currency": "EUR", "cents": chance.randrange(9999)}
            )
        event["note"] = " ".join(chance.choices(words, k=30))[: backlog.record_bytes - len(json.dumps(event))]
        yield Record(None, json.dumps(event).encode(), number % PARTITIONS)
