"""Percentiles, and the rows of the table of goals."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple


class Row(NamedTuple):
    """`met` is None where nothing was measured, or there is no goal."""

    work: str
    goal: str
    measured: str
    met: bool | None

    @property
    def cells(self) -> tuple[str, ...]:
        result = {True: "met", False: "NOT MET", None: "not measured"}[self.met]
        return self.work, self.goal, self.measured, result if self.goal else ""


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def spread(milliseconds: Sequence[float]) -> str:
    median = statistics.median(milliseconds)
    return f"median {median:.0f} ms, 95th percentile {p95(milliseconds):.0f} ms, of {len(milliseconds):,}"


def table(rows: Sequence[Row]) -> str:
    """As Markdown."""
    lines = [("Work", "Goal", "Measured", "Result"), ("---",) * 4, *(row.cells for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
