"""Which courses are likely to fill, and what a student could take instead."""

from collections.abc import Iterable, Mapping, Sequence

from recommendations.engine.timetable.seats import seats_in_course
from recommendations.engine.timetable.weeks import WeekPlanner

# A course is likely to fill once this share of its seats is registered, or is expected to be.
LIKELY_SHARE = 0.9


def is_likely_to_fill(planner: WeekPlanner, course_id: str, expected: float = 0) -> bool:
    """`expected` is the course's forecast enrolment. A student who is registered for it has their seat."""
    taken = max(planner.registrations.by_course[course_id], expected)
    return course_id not in planner.registered and taken >= LIKELY_SHARE * seats_in_course(planner.timetable, course_id)


def fallback(
    planner: WeekPlanner,
    course_set: Sequence[str],
    course_id: str,
    candidates: Iterable[str],
    expected: Mapping[str, float],
) -> str | None:
    """The first of `candidates` that fits the week in the place of `course_id`, and is not likely to fill itself."""
    others = [other for other in course_set if other != course_id]
    for candidate in candidates:
        is_safe = candidate not in course_set and not is_likely_to_fill(planner, candidate, expected.get(candidate, 0))
        if is_safe and planner.fits([*others, candidate]):
            return candidate
    return None
