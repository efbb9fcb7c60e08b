"""Joins a student whom a sync added to the registrar's row for the same person."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from django.db import IntegrityError, transaction
from django.db.models import CASCADE, Exists, ForeignObjectRel, OuterRef

from recommendations.records.models import Appointment, Record, Student
from recommendations.records.moodle.models import Account, Activity

_BATCH = 1000


def hand_over(successors: Mapping[str, str]) -> None:
    """Each key's results, opt-outs, plans, notes and advisors go to its value. The caller holds the records' lock."""
    waiting = iter(successors)
    while batch := list(islice(waiting, _BATCH)):
        for own in batch:
            _move_results(own, successors[own])
        old = Student.objects.filter(pk__in=batch)
        for choice in ("no_risk", "no_training"):
            chosen = [successors[own] for own in old.filter(**{choice: True}).values_list("pk", flat=True)]
            Student.objects.filter(pk__in=chosen).update(**{choice: True})
        still_used = {own for relation in _work() for own in _move_work(relation, batch, successors)}
        old.exclude(pk__in=still_used).delete()
        old.update(moodle_user_id="")


def _move_results(own: str, student: str) -> None:
    taken = Record.objects.filter(student_id=student, term=OuterRef("term"), course=OuterRef("course"))
    records = Record.objects.filter(student_id=own)
    records.exclude(Exists(taken)).update(student_id=student)
    records.filter(source=Record.Source.MOODLE).delete()
    Activity.objects.filter(student_id=own).delete()
    Account.objects.filter(student_id=own).update(student_id=student)


def _work() -> Iterator[ForeignObjectRel]:
    """What people have put on a student, in any app. The rest cascades, and is computed again."""
    for relation in Student._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and (
            relation.on_delete is not CASCADE or relation.related_model in (Appointment, Record)
        ):
            yield relation


def _move_work(relation: ForeignObjectRel, batch: list[str], successors: Mapping[str, str]) -> list[str]:
    """Returns the students who keep a row, because their successor has one in its place."""
    rows, column = relation.field.model._base_manager, relation.field.attname
    left = rows.filter(**{f"{column}__in": batch})
    for pk, own in list(left.values_list("pk", column)):
        with suppress(IntegrityError), transaction.atomic():
            rows.filter(pk=pk).update(**{column: successors[own]})
    return list(left.values_list(column, flat=True))
