"""The published forecast beside today's seats and timetable. A blank `programme` means the whole institution."""

import math
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from recommendations.engine.timetable.seats import seats_in_course
from recommendations.engine.timetable.weeks import WeekPlanner
from recommendations.records.models import Course, Student
from recommendations.records.registrations import registrations_in
from recommendations.runs import histories
from recommendations.runs.models import Run
from recommendations.runs.published import current_run


@dataclass(frozen=True)
class CourseRow:
    """All programmes share a course's seats, so only `expected_in_programme` and `needed_by` are the programme's own."""

    course_id: str
    title: str
    expected: float
    low: int
    high: int
    # None where the timetable sets no limit.
    seats: int | None
    expected_in_programme: float
    needed_by: int
    registered: int = 0

    @property
    def seats_short(self) -> int:
        return 0 if self.seats is None else max(round(self.expected) - self.seats, 0)

    @property
    def may_fill(self) -> bool:
        return self.seats is not None and self.high > self.seats


@dataclass(frozen=True)
class PairRow:
    first_id: str
    first_title: str
    second_id: str
    second_title: str
    needed_by: int
    expected: float
    # No choice of today's sections lets a student attend both.
    clashes: bool


def courses_of(run: Run, programme: str = "") -> list[CourseRow]:
    """Those that lack the most seats come first, then those that may fill, then the largest."""
    timetable = histories.catalogue(run).timetable(run.term)
    forecasts = run.demand.filter(by_programme__has_key=programme) | run.demand.filter(needed_by__has_key=programme)
    columns = ("course_id", "expected", "low", "high", "by_programme", "needed_by")
    found = list((forecasts if programme else run.demand).values_list(*columns))
    titles = _titles([course_id for course_id, *_ in found])
    rows = []
    for course_id, expected, low, high, by_programme, needed_by in found:
        seats = seats_in_course(timetable, course_id)
        rows.append(
            CourseRow(
                course_id=course_id,
                title=titles[course_id],
                expected=expected,
                low=low,
                high=high,
                seats=None if math.isinf(seats) else int(seats),
                expected_in_programme=by_programme.get(programme, 0) if programme else expected,
                needed_by=needed_by.get(programme, 0) if programme else sum(needed_by.values()),
            )
        )
    return sorted(rows, key=lambda row: (-row.seats_short, not row.may_fill, -row.expected_in_programme, row.course_id))


def with_registrations(run: Run, rows: list[CourseRow]) -> list[CourseRow]:
    """Counted only for the rows that are shown, because registration week has many registrations."""
    timetable = histories.catalogue(run).timetable(run.term)
    registered = registrations_in(run.term, timetable, [row.course_id for row in rows]).by_course
    return [replace(row, registered=registered[row.course_id]) for row in rows]


def demand_against_seats(programme: str = "", most: int = 15) -> list[CourseRow]:
    """The first of the published run's `courses_of`, for a report."""
    run = current_run()
    return with_registrations(run, courses_of(run, programme)[:most]) if run else []


def pairs_of(run: Run, programme: str = "") -> list[PairRow]:
    pairs = list(run.pairs.filter(programme=programme).order_by("pk"))
    titles = _titles([course_id for pair in pairs for course_id in (pair.first, pair.second)])
    week = WeekPlanner(histories.catalogue(run).timetable(run.term))
    return [
        PairRow(
            first_id=pair.first,
            first_title=titles[pair.first],
            second_id=pair.second,
            second_title=titles[pair.second],
            needed_by=pair.needed_by,
            expected=pair.expected,
            clashes=week.fits([pair.first]) and week.fits([pair.second]) and not week.fits([pair.first, pair.second]),
        )
        for pair in pairs
    ]


def students_needing(run: Run, course_id: str, among: QuerySet[Student], programme: str = "") -> QuerySet[Student]:
    """Those of `among` who graduate later unless they take the course in the run's term."""
    needed_by = run.demand.filter(course_id=course_id).values_list("needed_by", flat=True).first() or {}
    advice = run.advice.filter(programme__in=[programme] if programme else list(needed_by)).exclude(needs=[])
    needing = [student_id for student_id, needs in advice.values_list("student_id", "needs") if course_id in needs]
    return among.filter(pk__in=needing, no_training=False).order_by("name", "pk")


def _titles(course_ids: list[str]) -> dict[str, str]:
    stated = dict(Course.objects.filter(pk__in=course_ids).values_list("pk", "title"))
    return {course_id: stated.get(course_id) or course_id for course_id in course_ids}
