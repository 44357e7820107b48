"""The figures as a Markdown table, beside what ferry sets out to reach."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from bench.mirror.measuring import Figures

# Every round's figures, by workload.
Rounds = Mapping[str, list[Figures]]

MIB = 1 << 20


@dataclass(frozen=True)
class Row:
    label: str
    ours: float
    theirs: float | None
    times_at_least: float | None = None
    under: float | None = None

    @property
    def missed(self) -> bool:
        if self.under is not None:
            return self.ours >= self.under
        return bool(self.times_at_least and self.theirs and self.ours < self.times_at_least * self.theirs)

    def __str__(self) -> str:
        aim = (
            f"under {self.under}"
            if self.under
            else f"{self.times_at_least} times"
            if self.times_at_least
            else ""
        )
        ratio = _rounded(self.ours / self.theirs) if self.theirs else ""
        cells = [
            self.label,
            _rounded(self.theirs),
            _rounded(self.ours),
            ratio,
            aim + ": missed" * self.missed,
        ]
        return f"| {' | '.join(cells)} |"


def rows(ours: Rounds, theirs: Rounds, stored_bytes: Mapping[str, float]) -> Iterator[Row]:
    def medians(workload: str, pick: Callable[[Figures], float]) -> tuple[float, float | None]:
        other = statistics.median(map(pick, theirs[workload])) if theirs else None
        return statistics.median(map(pick, ours[workload])), other

    def bulk(workload: str, label: str, *, by_cpu: float, by_clock: float | None = None) -> Iterator[Row]:
        megabytes = stored_bytes[workload] / 1e6
        per_cpu_second = medians(workload, lambda run: run.records_per_cpu_second * megabytes)
        per_second = medians(workload, lambda run: run.records_per_second * megabytes)
        yield Row(f"{label}: stored MB per CPU-second", *per_cpu_second, times_at_least=by_cpu)
        yield Row(f"{label}: stored MB per second", *per_second, times_at_least=by_clock)

    if "large" in ours:
        yield from bulk("large", "Large batches", by_cpu=30, by_clock=2)
    if "tls" in ours:
        yield from bulk("tls", "Large batches with TLS", by_cpu=15)
    if "small" in ours:
        by_cpu = medians("small", lambda run: run.records_per_cpu_second)
        yield Row("Small batches: records per CPU-second", *by_cpu, times_at_least=10)
        yield Row("Small batches: records per second", *medians("small", lambda run: run.records_per_second))

    all_ours, all_theirs = ([run for runs in side.values() for run in runs] for side in (ours, theirs))
    yield Row(
        "Peak memory, MiB",
        max(run.peak_bytes for run in all_ours) / MIB,
        max(run.peak_bytes for run in all_theirs) / MIB if theirs else None,
        under=128,
    )
    yield Row(
        "Start to first record copied, seconds",
        statistics.median(run.start_seconds for run in all_ours),
        statistics.median(run.start_seconds for run in all_theirs) if theirs else None,
        under=1,
    )


def table(lines: list[Row]) -> str:
    return "\n".join(["| | MirrorMaker 2 | ferry | Ratio | Aim |", "|---|--:|--:|--:|---|", *map(str, lines)])


def _rounded(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.3g}'):,.10g}"
