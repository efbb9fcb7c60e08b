"""Merges a student whom a sync added into the registrar's row for the same person, and undoes that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import CASCADE, ForeignObject, ForeignObjectRel, Model, Q

from recommendations.records.models import Appointment, Record, RunningTotal, Student
from recommendations.records.moodle.identity import PREFIX, own_id
from recommendations.records.moodle.models import Account, Activity, DoubtfulResult

_BATCH = 1000
_OPT_OUTS = ("no_risk", "no_training")
# Rows that came from Moodle give way to the successor's own. Any other row that cannot move keeps its student.
_FROM_MOODLE: dict[type[Model], Q] = {Record: Q(source=Record.Source.MOODLE), RunningTotal: Q(), DoubtfulResult: Q()}


def merge_students(successors: Mapping[str, str]) -> None:
    """Move each added student's results, opt-outs, plans, notes and advisors to their successor.

    The Moodle account remembers what was moved, for `undo_merge`. The caller holds the records' lock.
    """
    waiting = iter(successors)
    while batch := list(islice(waiting, _BATCH)):
        added = Student.objects.filter(pk__in=batch)
        merges: dict[str, dict[str, Any]] = {
            row.pop("pk"): {"student": row, "rows": {}} for row in added.values("pk", *_OPT_OUTS)
        }
        still_used: set[str] = set()
        for key in _keys_to_student():
            rows = key.model._base_manager.filter(**{f"{key.attname}__in": batch})
            held = defaultdict(list)
            for pk, own in rows.values_list("pk", key.attname):
                held[own].append(str(pk))
            for own, ids in held.items():
                merges[own]["rows"][str(key)] = _move(key, ids, own, successors[own])
            if key.model in _FROM_MOODLE:
                rows.filter(_FROM_MOODLE[key.model]).delete()
            still_used.update(rows.values_list(key.attname, flat=True))
        for opt_out in _OPT_OUTS:
            chosen = [successors[own] for own, merge in merges.items() if merge["student"][opt_out]]
            Student.objects.filter(pk__in=chosen).update(**{opt_out: True})
        # Students from a download have no account yet.
        Account.objects.bulk_create(
            [Account(pk=own.removeprefix(PREFIX), student_id=successors[own], merge=m) for own, m in merges.items()],
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["student", "merge"],
        )
        Activity.objects.filter(student__in=batch).delete()
        added.exclude(pk__in=still_used).delete()
        added.update(moodle_user_id="")


def undo_merge(moodle_user_id: int | str) -> set[str]:
    """Give back to the added student what a wrong link moved away, and return the two students' ids.

    An opt-out also stays with the registrar's student, who may have chosen it too. The caller holds the records' lock.
    """
    if not str(moodle_user_id).isdecimal():
        return set()
    account = Account.objects.filter(pk=moodle_user_id, merge__isnull=False).first()
    if account is None:
        return set()
    own, merge = own_id(account.pk), account.merge or {}
    Student.objects.update_or_create(pk=own, defaults={"moodle_user_id": str(account.pk), **merge["student"]})
    for key in _keys_to_student():
        _move(key, merge["rows"].get(str(key), []), account.student_id, own)
    Account.objects.filter(pk=account.pk).update(merge=None)
    return {own, account.student_id}


def _keys_to_student() -> Iterator[ForeignObject]:
    """The keys of results and of people's work, in any app. All other rows cascade, and are computed again."""
    for relation in Student._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and (
            relation.on_delete is not CASCADE or relation.related_model in (Appointment, *_FROM_MOODLE)
        ):
            yield relation.field


def _move(key: ForeignObject, ids: list[str], old: str, new: str) -> list[str]:
    """Returns the rows that were moved. A row stays where the new student already has one in its place."""
    with suppress(IntegrityError), transaction.atomic():
        key.model._base_manager.filter(pk__in=ids, **{key.attname: old}).update(**{key.attname: new})
        return ids
    return [moved for pk in ids for moved in _move(key, [pk], old, new)] if len(ids) > 1 else []
