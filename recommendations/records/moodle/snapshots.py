"""Keeps dated snapshots of running totals, from which the engine learns how a term is going."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from django.db.models import Exists, Min, OuterRef
from django.utils import timezone

from recommendations.records.bulk import store_rows
from recommendations.records.models import RunningTotal, Source
from recommendations.records.moodle.activity import is_hidden
from recommendations.records.moodle.fetching import Participant
from recommendations.records.moodle.grading import Grading
from recommendations.records.moodle.models import Activity
from recommendations.records.moodle.offerings import MoodleOffering

# While nothing changes, a snapshot is kept this often. A return to the course after this long counts as a change.
EVERY = timedelta(days=7)
# Totals of older offerings would fill the table and tell little about today's teaching.
REBUILT_FOR = timedelta(days=3 * 365)
_KEY = ["student", "term", "course", "as_of"]
_VALUES = ["grade", "hidden", "missed", "last_access"]


def store_snapshots(
    offering: MoodleOffering,
    enrolments: Mapping[str, Sequence[Participant]],
    activity: Sequence[Activity],
    grading: Grading,
) -> set[str]:
    """Store today's totals where they are news, and those from before the first stored one. Returns whose it stored.

    `enrolments` has the students with a record of the offering.
    """
    today = timezone.localdate(offering.now)
    stored = RunningTotal.objects.filter(**offering.key, as_of__lte=today)
    newest = stored.filter(~Exists(stored.filter(student=OuterRef("student"), as_of__gt=OuterRef("as_of"))))
    latest = {row.student_id: row for row in newest.values_list("student_id", "as_of", "source", *_VALUES, named=True)}
    rows = []
    # It is done once, so that what retention removes stays away.
    if not offering.past_is_rebuilt:
        first = dict(stored.values_list("student").annotate(Min("as_of")))
        rows = [row for row in _past(offering, enrolments, grading) if row.as_of < first.get(row.student_id, today)]
    current = [row for each in activity if _is_news(row := _snapshot(each, today), latest.get(each.student_id))]
    # The last of one week and the first of the next can fall on the same local day.
    rows = [*{(row.student_id, row.as_of): row for row in reversed(rows)}.values(), *current]
    store_rows(rows, _KEY, _VALUES)
    return {row.student_id for row in rows}


def _past(
    offering: MoodleOffering, enrolments: Mapping[str, Sequence[Participant]], grading: Grading
) -> Iterator[RunningTotal]:
    if offering.starts_at is None or offering.starts_at + REBUILT_FOR < offering.now:
        return
    for student, own in enrolments.items():
        graded = [each for each in own if each.gradebook and each.gradebook.in_use]
        if len(graded) != 1:
            continue
        gradebook, total = graded[0].gradebook, graded[0].total
        if (
            not gradebook
            or not total
            or gradebook.lacks_items
            or total.withheld
            or total.columns_off
            or total.scale_ends
        ):
            continue
        for past in gradebook.so_far.by_week(graded[0].user.id, until=offering.ends_at or offering.now):
            if past.at >= offering.starts_at:
                yield RunningTotal(
                    **offering.key,
                    student_id=student,
                    as_of=timezone.localdate(past.at),
                    grade=grading.of_percent(past.percent).grade,
                    hidden=is_hidden(graded[0]),
                    missed=past.missed,
                    source=Source.MOODLE,
                )


def _snapshot(activity: Activity, today: date) -> RunningTotal:
    return RunningTotal(
        student_id=activity.student_id,
        term_id=activity.term_id,
        course_id=activity.course_id,
        as_of=today,
        grade="" if activity.running_total is None else f"{activity.running_total:g}",
        hidden=activity.hidden_from_student,
        missed=activity.missed_items,
        last_access=timezone.localdate(activity.last_access) if activity.last_access else None,
        source=Source.MOODLE,
    )


def _is_news(row: RunningTotal, latest: Any) -> bool:
    """`latest` has the values of the student's last stored total, or is None."""
    if latest is None:
        return bool(row.grade or row.missed or row.last_access)
    if latest.as_of == row.as_of and latest.source != Source.MOODLE:
        return False
    returned = (row.last_access or date.min) - (latest.last_access or date.min) >= EVERY
    changed = (row.grade, row.hidden, row.missed) != (latest.grade, latest.hidden, latest.missed)
    return changed or returned or row.as_of - latest.as_of >= EVERY
