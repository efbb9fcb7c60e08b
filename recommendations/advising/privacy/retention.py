"""Removes what has been kept for as long as the institution allows."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.apps import apps
from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.advising.casework.models import AdvisedSet, FlagEpisode, Mail, RiskPoint
from recommendations.advising.privacy import erasure
from recommendations.advising.privacy.holdings import held_about
from recommendations.advising.privacy.locks import runs_and_flags
from recommendations.advising.privacy.models import FileRequest, Retention
from recommendations.engine.vocabulary import Outcome
from recommendations.records.models import Record, RunningTotal, Student

_MONTH = timedelta(days=365.25 / 12)
_ADVISING_APPS = {"casework", "guidance", "plans", "privacy", "referrals"}
# These are computed from the records, so the next screening would only store them again.
_DERIVED = {"casework.summary"}
# Tables that only grow, with the column that dates a row.
_LOGS = {
    "admin.LogEntry": "action_time",
    "axes.AccessAttempt": "attempt_time",
    "axes.AccessLog": "attempt_time",
    "moodle.Activity": "synced_at",
    "moodle.Sync": "finished_at",
    "people.LinkChange": "created_at",
    "uploads.Upload": "finished_at",
}
_STUDENTS_AT_ONCE = 1_000


def enforce() -> None:
    periods, now = Retention.get(), timezone.now()
    FileRequest.objects.filter(released_at__lt=now - FileRequest.AVAILABLE_FOR).exclude(content="").update(content="")
    if periods.running_totals:
        RunningTotal.objects.filter(as_of__lt=now - periods.running_totals * _MONTH).delete()
    if periods.risk:
        RiskPoint.objects.filter(day__lt=(before := now - periods.risk * _MONTH)).delete()
        for rows in (
            FlagEpisode.objects.filter(raised_at__lt=before),
            AdvisedSet.objects.filter(advised_at__lt=before),
        ):
            rows.exclude(risk=None).update(risk=None)
    if periods.logs:
        log.delete_before(before := now - periods.logs * _MONTH)
        for label, column in _LOGS.items():
            apps.get_model(label)._base_manager.filter(**{f"{column}__lt": before}).delete()
        # Advisors' digests, which belong to no student.
        Mail.objects.filter(student=None, created_at__lt=before).delete()
    if periods.advising:
        for students in _former(before := now - periods.advising * _MONTH):
            with runs_and_flags():
                erasure.remove(_advising(_untouched(students, before)))
    if periods.records:
        due: set[str] = set()
        for students in _former(before := now - periods.records * _MONTH):
            records = Record.objects.filter(student__in=_untouched(students, before))
            due |= _students_of(records) - _students_of(records.filter(term__starts_on=None))
        if due:
            erasure.erase(sorted(due)[:_STUDENTS_AT_ONCE], by="retention")


def _former(since: datetime) -> Iterator[list[str]]:
    """In batches, the students who are known to be no longer current, and have had no term since then."""
    former = Student.objects.filter(summary__current=False).exclude(outcome=Outcome.ON_LEAVE)
    ids = sorted(
        set(former.values_list("pk", flat=True)) - _students_of(Record.objects.filter(term__starts_on__gte=since))
    )
    return (ids[start : start + _STUDENTS_AT_ONCE] for start in range(0, len(ids), _STUDENTS_AT_ONCE))


def _untouched(ids: list[str], since: datetime) -> QuerySet[Student]:
    """Those of them with no launch, and no work on their plans, notes or flags, since then."""
    students = Student.objects.filter(pk__in=ids)
    touched = set(students.filter(people__launched_at__gte=since).values_list("pk", flat=True))
    for rows in _advising(students):
        dates = [field.name for field in rows.model._meta.concrete_fields if isinstance(field, models.DateField)]
        if dates:
            recent = rows.filter(Q(*((f"{name}__gte", since) for name in dates), _connector=Q.OR))
            touched.update(recent.values_list(_path_to_student(rows.model), flat=True))
    return Student.objects.filter(pk__in=set(ids) - touched)


def _students_of(records: QuerySet[Record]) -> set[str]:
    return set(records.order_by().values_list("student", flat=True).distinct())


def _advising(students: QuerySet[Student]) -> list[QuerySet]:
    tables = ((rows, rows.model._meta) for rows in held_about(students))
    return [rows for rows, meta in tables if meta.app_label in _ADVISING_APPS and meta.label_lower not in _DERIVED]


def _path_to_student(table: type[models.Model]) -> str:
    keys = {field.name: field for field in table._meta.concrete_fields if field.is_relation}
    if "student" in keys:
        return "student"
    name, parent = next((name, key.related_model) for name, key in keys.items() if not key.null)
    return f"{name}__{_path_to_student(parent)}"  # type: ignore[arg-type]
