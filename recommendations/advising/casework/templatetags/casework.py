"""Badges, and charts as inline SVG. A chart's lengths are passed as text, since a decimal comma would break it."""

from itertools import pairwise
from typing import Any

from django import template

from recommendations.advising.casework.effect.intervals import Estimate
from recommendations.advising.casework.flags.from_risk import percent
from recommendations.advising.casework.flags.urgency import HIGH, MEDIUM
from recommendations.advising.casework.models import Flag, RiskPoint
from recommendations.advising.casework.programme.report import programmes_of
from recommendations.advising.casework.queue.items import QueueItem

register = template.Library()
register.filter("programmes", programmes_of)
register.filter("risk_percent", percent)


@register.filter
def news_label(news: str) -> str:
    return str(Flag.News(news).label)


@register.filter
def urgency_class(urgency: float) -> str:
    """The colour of a flag's badge."""
    return "error" if urgency >= HIGH else "warning" if urgency >= MEDIUM else ""


@register.filter
def badge_class(item: QueueItem) -> str:
    return {"flag": urgency_class(item.urgency), "mail": "error"}.get(item.source, "info")


@register.inclusion_tag("casework/charts/bar.html")
def bar(part: float, whole: float) -> dict[str, str]:
    """A bar that illustrates the number beside it, and is therefore hidden from screen readers."""
    return {"width": _length(part, whole)}


@register.filter
def entry(values: list[int], index: int) -> int | None:
    """None beyond the end of the list."""
    return values[index] if index < len(values) else None


@register.filter
def as_percent(share: float) -> str:
    return str(round(100 * share))


@register.filter
def points(difference: float) -> str:
    """A difference of two shares, in percentage points and with its sign."""
    return f"{round(100 * difference):+d}".replace("-", "\N{MINUS SIGN}")


@register.inclusion_tag("casework/charts/interval.html")
def interval_chart(estimate: Estimate, predicted: float | None) -> dict[str, str]:
    """On a scale from 0 to 100%, like the numbers beside it."""
    shares = estimate._asdict() | {"predicted": predicted}
    return {name: _length(share, 1) for name, share in shares.items() if share is not None}


@register.inclusion_tag("casework/charts/credits.html")
def credits_chart(credits: float, quartiles: list[float]) -> dict[str, str]:
    low, middle, high = quartiles
    most = 1.1 * max(credits, high)
    lengths = {"own": credits, "low": low, "band": high - low, "middle": middle}
    return {name: _length(value, most) for name, value in lengths.items()}


@register.inclusion_tag("casework/charts/risk.html")
def risk_chart(points: list[RiskPoint]) -> dict[str, Any]:
    """Points are evenly spaced, as each stands for a change and not for a day."""
    places = [
        (_length(3 + 94 * n / (len(points) - 1), 100), _length(100 - p.percent, 100)) for n, p in enumerate(points)
    ]
    return {"points": points, "places": places, "lines": pairwise(places)}


def _length(part: float, whole: float) -> str:
    return f"{part / whole if whole else 0:.1%}"
