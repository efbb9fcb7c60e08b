"""Which courses of the set are likely to fill, and what the student could take instead."""

import math
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising.guidance.shapes import SeatWarning
from recommendations.advising.intentions.context import StudentContext
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.seats import seats_in_course
from recommendations.engine.timetable.sections import Section

# A course is likely to fill once this share of its seats is taken, or is expected to be.
NEARLY_FULL = 0.9


def seat_warnings(context: StudentContext, sections: Sequence[Section] | None = None) -> dict[str, SeatWarning]:
    """By course id. A fallback fits the week with these `sections`, or else the best week, and moves no other class."""
    records, week = context.records, context.week
    if not week.timetable:
        return {}
    course_set = fitting(context.week, context.course_set)
    filling = [course_id for course_id in course_set if _is_filling(context, course_id)]
    if filling and sections is None:
        sections = next(iter(week.weeks(course_set, count=1)), [])
    warnings = {}
    for course_id in filling:
        left = int(week.registrations.left_in_course(week.timetable, course_id))
        text = ngettext(
            "It is likely to fill, so register early: %(count)d seat is left.",
            "It is likely to fill, so register early: %(count)d seats are left.",
            left,
        ) % {"count": left}
        fallback = _fallback(context, course_id, course_set, sections or [])
        if fallback:
            instead = _("If it does, %(course)s fits the same week.") % {"course": records.catalogue.title(fallback)}
            text = f"{text} {instead}"
        warnings[course_id] = SeatWarning(left, records.name(fallback) if fallback else None, text)
    return warnings


def _is_filling(context: StudentContext, course_id: str) -> bool:
    records = context.records
    seats = seats_in_course(records.timetable, course_id)
    if math.isinf(seats):
        return False
    taken = seats - records.registrations.left_in_course(records.timetable, course_id)
    return max(taken, records.expected_enrolment.get(course_id, 0)) >= NEARLY_FULL * seats


def _fallback(
    context: StudentContext, course_id: str, course_set: list[str], sections: Sequence[Section]
) -> str | None:
    """The best of the student's other choices that could take the course's place. One that counts comes first."""
    selection, rest = context.selection, [other for other in course_set if other != course_id]
    staying = {(section.course_id, section.kind, section.name) for section in sections}
    same_week = replace(context.week, wishes=replace(context.week.wishes, pinned=staying))
    others = [other for other in selection.worth if other not in context.course_set]
    for other in sorted(others, key=lambda other: not selection.counts(other)):
        fits = not _is_filling(context, other) and same_week.fits([*rest, other])
        if fits and set(selection.edited(course_set, [other], [course_id])) == {*rest, other}:
            return other
    return None
