"""Any course of the catalogue, and where the student stands with it."""

from dataclasses import dataclass

from django.core.paginator import Paginator

from recommendations.advising.course_search import matches
from recommendations.advising.guidance.course_status import detail_of, status_of
from recommendations.advising.guidance.shapes import CourseDetail, CourseStatus
from recommendations.advising.intentions.context import context_of
from recommendations.records.models import Student

PAGE_SIZE = 20
MAX_QUERY = 200


@dataclass(frozen=True)
class Found:
    places: list[CourseStatus]
    count: int
    page: int
    pages: int


def search(student: Student, query: str = "", page: int | str = 1) -> Found:
    """An exact code or title comes first, then the student's set, then their own curriculum."""
    if (context := context_of(student)) is None:
        return Found([], 0, 1, 1)
    records = context.records
    course_set = context.course_set if records.has_advice else []
    own, done = records.listed, set(records.eligibility.ids(records.eligibility.done))
    found = sorted(
        matches(records.catalogue, query[:MAX_QUERY]),
        key=lambda m: (
            not m.exact,
            not m.in_title,
            m.course_id not in course_set,
            m.course_id not in own,
            m.course_id in done,
        ),
    )
    shown = Paginator(found, PAGE_SIZE).get_page(page)
    statuses = [status_of(context, match.course_id) for match in shown]
    return Found(statuses, len(found), shown.number, shown.paginator.num_pages)


def course_for(student: Student, course_id: str, grades: bool = False) -> CourseDetail | None:
    """Why the course is recommended or why not, and what its rules are. None if there is no such course."""
    context = context_of(student)
    return detail_of(context, course_id, grades) if context and course_id in context.records.catalogue.index else None
