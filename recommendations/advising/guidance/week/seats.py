"""Which courses of the set are likely to fill, and what the student could take instead."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising.guidance.shapes import SeatWarning
from recommendations.advising.intentions.context import StudentContext
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.filling import fallback, is_likely_to_fill
from recommendations.engine.timetable.sections import Section


def seat_warnings(context: StudentContext, sections: Sequence[Section] | None = None) -> dict[str, SeatWarning]:
    """By course id. A fallback fits the week with these `sections`, or else the best week, and moves no other class."""
    records, week = context.records, context.week
    if not week.timetable:
        return {}
    course_set, expected = fitting(week, context.course_set), records.expected_enrolment
    filling = [course_id for course_id in course_set if is_likely_to_fill(week, course_id, expected.get(course_id, 0))]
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
        other = _fallback(context, course_id, course_set, sections or [])
        if other:
            instead = _("If it does, %(course)s fits the same week.") % {"course": records.catalogue.title(other)}
            text = f"{text} {instead}"
        warnings[course_id] = SeatWarning(left, records.name(other) if other else None, text)
    return warnings


def _fallback(
    context: StudentContext, course_id: str, course_set: list[str], sections: Sequence[Section]
) -> str | None:
    """The best of the student's other choices that could take the course's place. One that counts comes first."""
    selection, rest = context.selection, [other for other in course_set if other != course_id]
    staying = {section.key for section in sections}
    same_week = replace(context.week, wishes=replace(context.week.wishes, pinned=staying))
    others = [other for other in selection.worth if other not in context.course_set]
    swaps = (
        other
        for other in sorted(others, key=lambda other: not selection.counts(other))
        if set(selection.edited(course_set, [other], [course_id])) == {*rest, other}
    )
    return fallback(same_week, course_set, course_id, swaps, context.records.expected_enrolment)
