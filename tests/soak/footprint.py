"""Whether a process that lives through a whole run keeps its size."""

import random
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.process import Process
from soak.worker import Worker

MIB = 1 << 20


@dataclass(frozen=True)
class Trend:
    """The medians of a run's quarters. The first is the warm-up."""

    what: str
    quarters: list[float]
    slack: float

    @classmethod
    def of(cls, what: str, samples: list[float], slack: float) -> "Trend":
        size = len(samples) // 4
        return cls(what, [statistics.median(samples[n * size : (n + 1) * size]) for n in range(4)], slack)

    @property
    def is_flat(self) -> bool:
        return self.quarters[-1] <= self.quarters[1] * 1.1 + self.slack

    def __str__(self) -> str:
        figures = " ".join(f"{each:.1f}" for each in self.quarters)
        return f"{self.what}: {figures}, {'flat' if self.is_flat else 'GROWING'}"


class Footprint(Worker):
    def __init__(self, chance: random.Random, processes: Mapping[str, Process]) -> None:
        super().__init__(chance)
        self._processes = processes
        self._memory: dict[str, list[float]] = {name: [] for name in processes}
        self._descriptors: dict[str, list[float]] = {name: [] for name in processes}

    def trends(self) -> list[Trend]:
        return [
            *(Trend.of(f"{name}, resident MiB", samples, 1) for name, samples in self._memory.items()),
            *(Trend.of(f"{name}, descriptors", samples, 4) for name, samples in self._descriptors.items()),
        ]

    def _work(self) -> None:
        while self._goes_on(1, 1):
            for name, process in self._processes.items():
                self._memory[name].append(process.memory_bytes() / MIB)
                self._descriptors[name].append(len(list(Path(f"/proc/{process.pid}/fd").iterdir())))
