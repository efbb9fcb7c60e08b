"""The demand page's plots, as inline SVG. Lengths are passed as text, since a decimal comma would break them."""

from math import sqrt
from typing import TYPE_CHECKING, Any

from django import template

if TYPE_CHECKING:
    from recommendations.advising.demand.accuracy import PastForecast
    from recommendations.advising.demand.report import CourseRow

register = template.Library()


@register.inclusion_tag("demand/_interval.html")
def interval_plot(row: "CourseRow", rows: list["CourseRow"]) -> dict[str, Any]:
    """All of `rows` share one scale. Seats beyond it are left out, so that one large hall does not flatten the others."""
    most = 1.1 * max(max(other.high, other.expected) for other in rows) + 1
    lengths = {"expected": row.expected, "low": row.low, "band": row.high - row.low}
    if row.seats is not None and row.seats < most:
        lengths["seats"] = row.seats
    return {name: f"{value / most:.1%}" for name, value in lengths.items()} | {"short": row.seats_short}


@register.inclusion_tag("demand/_scatter.html")
def scatter_plot(past: "PastForecast") -> dict[str, Any]:
    """Both axes show square roots, so that small courses do not all fall on one spot."""
    most = max((max(point) for point in past.points), default=1)

    def along(count: float) -> str:
        return f"{40 + 250 * sqrt(count / most):.0f}"

    def up(count: float) -> str:
        return f"{260 - 250 * sqrt(count / most):.0f}"

    return {
        "past": past,
        "points": {(along(expected), up(enrolled)) for expected, enrolled in past.points},
        "ticks": [(count, along(count), up(count)) for count in {0, round(most / 4), int(most)}],
    }
