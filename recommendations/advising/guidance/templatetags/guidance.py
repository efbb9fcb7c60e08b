from collections.abc import Iterable
from datetime import time
from functools import cache
from urllib.parse import quote_plus

from django import template
from django.urls import get_script_prefix, reverse
from django.utils.dates import WEEKDAYS

from recommendations.advising.guidance.shapes import CourseName, Statement
from recommendations.advising.guidance.week.shapes import Hours
from recommendations.advising.phrases import credits

# The bar of a day begins at this hour.
FIRST_HOUR_DRAWN = 6

register = template.Library()
register.filter(credits)


@register.filter
def anchor(course_id: str) -> str:
    """A course id, which may hold any character, as part of an element's id."""
    return course_id.encode().hex()


@register.filter
def at(course_id: str, page: str) -> str:
    """The address of one of these pages for a course. The id goes in the query, where slashes do no harm."""
    return f"{_address(page, get_script_prefix())}?course={quote_plus(course_id, safe='')}"


@cache
def _address(page: str, script_prefix: str) -> str:
    """A page links to one of these for each course, and looking an address up is slow."""
    return reverse(f"guidance:{page}")


@register.filter
def course_titles(courses: Iterable[CourseName]) -> str:
    return ", ".join(course.title for course in courses)


@register.filter
def sentences(statements: Iterable[Statement]) -> str:
    return " ".join(statement.text for statement in statements)


@register.filter
def share_of(part: float, whole: float) -> str:
    """A length in a drawing, with a decimal point in every language."""
    return f"{min(100 * part / whole, 100) if whole else 0:.1f}%"


@register.filter
def weekday_name(weekday: int) -> str:
    return str(WEEKDAYS[weekday])


@register.filter
def start_in_day(hours: Hours) -> str:
    return share_of(_drawn(hours.starts), 24 - FIRST_HOUR_DRAWN)


@register.filter
def share_of_day(hours: Hours) -> str:
    ends = 24 - FIRST_HOUR_DRAWN if hours.ends == time.min else _drawn(hours.ends)
    return share_of(ends - _drawn(hours.starts), 24 - FIRST_HOUR_DRAWN)


def _drawn(moment: time) -> float:
    return max(moment.hour + moment.minute / 60 - FIRST_HOUR_DRAWN, 0)
