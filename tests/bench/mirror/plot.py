"""The bulk cases' megabytes per CPU-second, as an SVG picture."""

import math
import statistics
from collections.abc import Iterator, Sequence
from html import escape

from bench.mirror.figures import Figure
from bench.report import rounded

UNIT = "MB per CPU-second"
_COLOURS = {"ferry": "#1f6feb", "a TCP relay": "#8c959f"}
_LEFT, _DECADE, _BAR = 250, 160, 20  # In pixels.


def plot(figures: Sequence[Figure]) -> str:
    cases: dict[str, dict[str, Sequence[float]]] = {}
    for figure in figures:
        if figure.label.endswith(UNIT) and figure.theirs:
            runs = cases.setdefault(figure.label.removesuffix(f": {UNIT}"), {"ferry": figure.ours})
            runs[figure.yardstick] = figure.theirs

    shapes, top = [], 40
    for case, runs in cases.items():
        shapes.append(f'<text x="12" y="{top + 14}" font-weight="bold">{escape(case)}</text>')
        for name, values in sorted(runs.items(), key=lambda each: -statistics.median(each[1])):
            shapes += _bar(name, values, top)
            top += _BAR
        top += _BAR // 2
    grid = [
        f'<path d="M{_x(value)} 34V{top}" stroke="#d0d7de"/>'
        f'<text x="{_x(value)}" y="{top + 14}" text-anchor="middle">{value:,}</text>'
        for value in (10, 100, 1000, 10_000)
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {top + 24}" font-family="sans-serif" '
            'font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            f'<text x="12" y="22" font-size="14">Stored {UNIT}, on a logarithmic scale. '
            "Lines span the runs.</text>",
            *grid,
            *shapes,
            "</svg>\n",
        ]
    )


def _x(value: float) -> int:
    return round(_LEFT + _DECADE * max(math.log10(value) - 1, 0))


def _bar(name: str, values: Sequence[float], top: int) -> Iterator[str]:
    median, colour = statistics.median(values), _COLOURS.get(name, "#d4a72c")
    yield f'<text x="{_LEFT - 6}" y="{top + 14}" text-anchor="end">{escape(name)}</text>'
    yield f'<rect x="{_LEFT}" y="{top + 3}" width="{_x(median) - _LEFT}" height="14" fill="{colour}"/>'
    yield f'<path d="M{_x(min(values))} {top + 10}H{_x(max(values))}" stroke="black"/>'
    yield f'<text x="{_x(max(values)) + 6}" y="{top + 14}">{rounded(median)}</text>'
