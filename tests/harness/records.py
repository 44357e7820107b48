"""Records as tests make and compare them."""

import json
import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

Headers = tuple[tuple[str, bytes | None], ...]

DAY = 86_400_000  # In milliseconds, as Kafka counts time.


def now() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True, slots=True)
class Record:
    """Compares by all that a mirror must keep. Offsets shift, so they are left out."""

    key: bytes | None
    value: bytes | None
    partition: int = 0
    headers: Headers = ()
    timestamp: int = 0  # In milliseconds. Producing 0 means now.
    offset: int = field(default=-1, compare=False)


def numbered(
    count: int, *, first: int = 0, partitions: int = 1, size: int = 60, timestamp: int = 0, label: str = "r"
) -> list[Record]:
    """Records with distinct keys, dealt over the partitions. Values are JSON of about `size` bytes."""
    noise = random.Random(first)
    return [
        Record(
            key=f"{label}{number}".encode(),
            value=json.dumps({"number": number, "noise": noise.randbytes(size // 4).hex()})
            .ljust(size)
            .encode(),
            partition=number % partitions,
            timestamp=timestamp,
        )
        for number in range(first, first + count)
    ]


def keys(records: Iterable[Record]) -> list[bytes | None]:
    return [record.key for record in records]


def assert_same_records(found: list[Record], expected: list[Record], where: str = "") -> None:
    """Like `assert found == expected`, but quick and brief about long lists."""
    counts = f"{where}: {len(found)} records found, {len(expected)} expected"
    for index, (one, other) in enumerate(zip(found, expected, strict=False)):
        assert one == other, f"{counts}; at index {index}\nfound    {one!r:.400}\nexpected {other!r:.400}"
    assert len(found) == len(expected), counts
