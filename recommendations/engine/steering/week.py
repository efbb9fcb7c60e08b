"""Which of a student's courses can be attended together."""

from collections.abc import Sequence

from recommendations.engine.timetable.weeks import WeekPlanner


def fitting(week: WeekPlanner, course_ids: Sequence[str]) -> list[str]:
    """Those that fit into the week together. Of two that clash, the earlier one stays."""
    if week.fits(course_ids):
        return list(course_ids)
    kept: list[str] = []
    for course_id in course_ids:
        if week.fits([*kept, course_id]):
            kept.append(course_id)
    return kept
