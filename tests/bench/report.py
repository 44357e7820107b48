"""A figure as a row of a Markdown table, beside what ferry sets out to reach."""

from dataclasses import dataclass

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
        ratio = rounded(self.ours / self.theirs) if self.theirs else ""
        cells = [
            self.label,
            rounded(self.theirs),
            rounded(self.ours),
            ratio,
            aim + ": missed" * self.missed,
        ]
        return f"| {' | '.join(cells)} |"


def rounded(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.3g}'):,.10g}"
