"""The geometry of the report's plots. The template draws them as inline SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 480, 290
LEFT, RIGHT, TOP, BOTTOM = 52, 446, 12, 242
# The characters that fit along the horizontal axis.
AXIS_LETTERS = 58


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Plot:
    """Everything in pixels."""

    lines: dict[str, list[Point]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def ceiling(largest: float) -> float:
    """The top of an axis of shares, so that its five steps are round."""
    return next((top for top in (0.05, 0.1, 0.25, 0.5, 0.75) if largest <= top), 1.0)


def plot(lines: dict[str, list[Point]], labels: Sequence[str] = (), square: bool = False) -> Plot:
    """Shares against shares or, with `labels`, against places 0, 1, … of these names. `square` gives both one scale."""
    points = [point for line in lines.values() for point in line]
    top = ceiling(max((point.high for point in points), default=1))
    start, end = 0.0, ceiling(max((point.x for point in points), default=1))
    if square:
        top = end = max(top, end)
    x_ticks = [(end * step / 5, f"{end * step / 5:.0%}") for step in range(6)]
    if labels:
        start, end = -0.3, len(labels) - 0.7
        places = [(float(place), label) for place, label in enumerate(labels)]
        x_ticks = places[:: math.ceil(sum(len(label) + 2 for label in labels) / AXIS_LETTERS)]

    def across(x: float) -> float:
        return round(LEFT + (x - start) / (end - start) * (RIGHT - LEFT), 1)

    def down(y: float) -> float:
        return round(BOTTOM - y / top * (BOTTOM - TOP), 1)

    return Plot(
        {name: [Point(across(x), *map(down, ys)) for x, *ys in line] for name, line in lines.items() if line},
        [(across(x), label) for x, label in x_ticks],
        [(down(top * step / 5), f"{top * step / 5:.0%}") for step in range(6)],
    )
