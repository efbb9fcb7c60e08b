from collections.abc import Iterable
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from recommendations.advising.guidance.shapes import CourseName, Statement
from recommendations.advising.phrases import credits

register = template.Library()
register.filter(credits)


@register.filter
def anchor(course_id: str) -> str:
    """A course id, which may hold any character, as part of an element's id."""
    return course_id.encode().hex()


@register.filter
def at(course_id: str, page: str) -> str:
    """The address of one of these pages for a course. The id goes in the query, where slashes do no harm."""
    return f"{reverse(f'guidance:{page}')}?{urlencode({'course': course_id})}"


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
