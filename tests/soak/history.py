"""Writes what clients saw, in the format of docs/simulation.md, and has the checker judge it."""

import hashlib
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.paths import build_folder
from harness.process import run
from harness.records import Record

TOPIC = "orders"
GROUP = "billing"
PARTITIONS = range(3)


@dataclass(frozen=True)
class Verdict:
    is_clean: bool
    text: str


class History:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.counts: Counter[str] = Counter()  # By kind, outcome and `what`, such as "fault kill".
        self._lines = file.open("w")
        self._lock = threading.Lock()
        self._start = time.monotonic_ns()

    def now(self) -> int:
        return (time.monotonic_ns() - self._start) // 1000

    def note(self, kind: str, outcome: str = "", **fields: object) -> None:
        given = " ".join(f"{name}={value}" for name, value in fields.items() if value not in (None, ""))
        with self._lock:
            self._lines.write(f"{self.now()} {kind} {outcome} {given}\n")
            self.counts[" ".join(filter(None, [kind, outcome, str(fields.get("what") or "")]))] += 1

    def judge(self) -> Verdict:
        self._lines.close()
        done = run([build_folder() / "tests" / "simulate", "--check", self.file], check=False)
        return Verdict(done.returncode == 0, done.stdout + done.stderr)


def log_name(region: str, partition: int, topic: str = TOPIC) -> str:
    return f"{region}/{topic}/{partition}"


def identity_of(record: Record) -> dict[str, str]:
    """An event's `record` and `content`."""
    whole = repr((record.key, record.value, record.headers, record.timestamp))
    return {
        "record": (record.key or record.value or b"nameless").decode(),
        "content": hashlib.blake2b(whole.encode(), digest_size=8).hexdigest(),
    }
