"""Stores how each student is doing in a running offering."""

import math
from collections.abc import Mapping, Sequence

from django.utils import timezone

from recommendations.records.bulk import store_rows
from recommendations.records.moodle.fetching import Participant
from recommendations.records.moodle.grading import UNKNOWN, Grading, Result
from recommendations.records.moodle.models import Activity
from recommendations.records.moodle.offerings import MoodleOffering

_KEY = ["student", "course", "term"]


def store_activity(
    offering: MoodleOffering, taking: Mapping[str, Sequence[Participant]], grading: Grading
) -> list[Activity]:
    """`taking` has each student whose record is in progress, with their enrolments in the offering's courses."""
    stored = Activity.objects.filter(**offering.key)
    completed = dict(stored.values_list("student_id", "completed"))
    rows = []
    for student, enrolments in taking.items():
        # Nobody can be active in a hidden course.
        if own := [each for each in enrolments if each.active and each.listed and each.course.visible]:
            rows.append(Activity(**offering.key, student_id=student, course_started_at=offering.starts_at))
            _describe(rows[-1], own, grading, completed.get(student))
    fields = [field.name for field in Activity._meta.fields if field.name not in ("id", *_KEY)]
    store_rows(rows, _KEY, fields)
    if gone := completed.keys() - {row.student_id for row in rows}:
        stored.filter(student_id__in=gone).delete()
    return rows


def _describe(row: Activity, enrolments: Sequence[Participant], grading: Grading, completed: bool | None) -> None:
    running = [total for each in enrolments if (total := _running_total(each, grading))]
    points = grading.scale.points(running[0].grade) if len(running) == 1 else math.nan
    row.running_total = None if math.isnan(points) else points
    row.hidden_from_student = any(map(is_hidden, enrolments))
    missed = [count for each in enrolments if (count := _count_missed(each)) is not None]
    row.missed_items = sum(missed) if missed else None
    row.last_access = max((each.user.last_access for each in enrolments if each.user.last_access), default=None)
    row.last_access_known = any(each.user.last_access_known for each in enrolments)
    completions = [each.completed for each in enrolments if each.completed is not None]
    row.completed = all(completions) if completions else completed
    row.synced_at = timezone.now()


def _running_total(participant: Participant, grading: Grading) -> Result | None:
    gradebook, total = participant.gradebook, participant.total
    if gradebook is None or total is None or total.blank:
        return None
    if not (gradebook.lacks_items or total.scale_ends) and (
        own := gradebook.so_far.without_future_zeros(participant.user.id)
    ):
        return grading.of_percent(own.percent)
    return total.running(grading) or UNKNOWN


def is_hidden(participant: Participant) -> bool:
    """A report without all its items and columns does not say what is hidden, so all of it counts as hidden."""
    gradebook, total = participant.gradebook, participant.total
    if gradebook is None or total is None:
        return True
    return not participant.course.shows_grades or gradebook.lacks_items or total.hidden or total.columns_off


def _count_missed(participant: Participant) -> int | None:
    gradebook, total = participant.gradebook, participant.total
    if gradebook is None or total is None or gradebook.lacks_items or total.columns_off or not total.marks:
        return None
    return len(gradebook.work.missed(participant.user.id))
