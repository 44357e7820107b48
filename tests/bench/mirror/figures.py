"""What the cases report: each figure's runs, beside those of a yardstick, and the aim."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.report import rounded

HEADING = "| | ferry | Beside | Its figure | Ratio | Aim |\n|---|--:|---|--:|--:|---|"
MIRROR_MAKER = "MirrorMaker 2"


@dataclass(frozen=True)
class Figure:
    label: str
    ours: Sequence[float]
    yardstick: str = ""
    theirs: Sequence[float] = ()
    ratio_at_least: float | None = None
    ratio_at_most: float | None = None
    under: float | None = None

    @property
    def ratio(self) -> float | None:
        return statistics.median(self.ours) / statistics.median(self.theirs) if self.theirs else None

    @property
    def missed(self) -> bool:
        if self.under is not None and statistics.median(self.ours) >= self.under:
            return True
        ratio = self.ratio
        return ratio is not None and not (self.ratio_at_least or 0) <= ratio <= (self.ratio_at_most or ratio)

    def __str__(self) -> str:
        aims = {"ratio ≥": self.ratio_at_least, "ratio ≤": self.ratio_at_most, "under": self.under}
        aim = ", ".join(f"{words} {rounded(value)}" for words, value in aims.items() if value is not None)
        cells = [
            self.label,
            _with_spread(self.ours),
            self.yardstick if self.theirs else "",
            _with_spread(self.theirs),
            rounded(self.ratio),
            aim + ": **missed**" * self.missed,
        ]
        return f"| {' | '.join(cells)} |"


def _with_spread(runs: Sequence[float]) -> str:
    if not runs:
        return ""
    return f"{rounded(statistics.median(runs))} ({rounded(min(runs))} to {rounded(max(runs))})"
