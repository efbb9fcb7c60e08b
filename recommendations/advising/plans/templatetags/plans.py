from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django import template
from django.utils.html import format_html_join

from recommendations.advising import phrases
from recommendations.advising.plans import wording

if TYPE_CHECKING:
    from recommendations.advising.degrees.outline import RequirementLine

register = template.Library()
register.filter("amount", wording.number)
register.filter("credits", phrases.credits)


@register.inclusion_tag("plans/_meter.html")
def requirement_meter(requirement: "RequirementLine") -> dict[str, Any]:
    stages = ("done", "in_progress", "planned", "unconfirmed")
    return _meter({stage: getattr(requirement, stage) for stage in stages}, requirement.needed)


@register.inclusion_tag("plans/_meter.html")
def load_meter(credits: float, limit: float) -> dict[str, Any]:
    return _meter({"over" if credits > limit else "planned": credits}, max(credits, limit))


def _meter(amounts: dict[str, float], whole: float) -> dict[str, Any]:
    """Percentages as text, since a decimal comma would break the drawing."""
    parts, start = [], 0.0
    for stage, amount in amounts.items():
        if amount:
            parts.append((stage, f"{start / whole:.2%}", f"{amount / whole:.2%}"))
            start += amount
    return {"parts": parts}


@register.filter
def options(terms: Iterable[str], selected: str) -> str:
    """The terms as a select's options. A plan has hundreds, which a loop in the template takes long over."""
    return _options(tuple(terms), selected)


@lru_cache(maxsize=256)
def _options(terms: tuple[str, ...], selected: str) -> str:
    marked = ((term, " selected" if term == selected else "") for term in terms)
    return format_html_join("", '<option value="{0}"{1}>{0}</option>', marked)
