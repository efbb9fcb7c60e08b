"""Remembers which account made a student's plans, choices and questions, so that they follow it out of a wrong link."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import CharField, Model, ProtectedError, Value
from django.db.models.functions import Cast

from recommendations.advising.people.models import AuthoredRow, Person
from recommendations.records.models import Student

# What students can make for themselves. Each table has a `student` column.
TABLES = [
    "plans.Plan",
    "guidance.Choice",
    "guidance.Steering",
    "guidance.Question",
    "guidance.Feedback",
    "guidance.Expectation",
    "guidance.WeekPreferences",
]


@contextmanager
def recording(person: Person | None) -> Iterator[None]:
    """Take the rows that the person's student gains meanwhile as made by this person."""
    if person is None or person.student_id is None:
        yield
        return
    before = _rows_of(person.student_id)
    yield
    AuthoredRow.objects.bulk_create(
        AuthoredRow(person=person, student_id=person.student_id, table=table, key=key)
        for table, key in _rows_of(person.student_id) - before
    )


@transaction.atomic
def move_work(person: Person) -> None:
    """Give what the person made under other students to the one they are linked to now.

    While they have none, or where that one has a row in the same place, it waits under a placeholder student.
    """
    placeholder = f"unlinked-{person.pk}"
    misplaced = list(AuthoredRow.objects.filter(person=person).exclude(student=person.student_id or placeholder))
    if not misplaced:
        return
    Student.objects.get_or_create(pk=placeholder)
    for authored in misplaced:
        rows = apps.get_model(authored.table)._base_manager
        # A table that has one row a student uses the student's id as its key, so the key changes too.
        if row := rows.filter(pk=authored.key, student=authored.student_id).first():
            try:
                authored.student_id = _move(row, person.student_id or placeholder)
            except IntegrityError:
                authored.student_id = _move(rows.get(pk=authored.key), placeholder)
            if row._meta.pk.name == "student":
                authored.key = authored.student_id
            authored.save()
        else:
            authored.delete()
    with suppress(ProtectedError):
        Student.objects.filter(pk=placeholder).delete()


@transaction.atomic
def _move(row: Model, student_id: str) -> str:
    if hasattr(row, "move_to"):
        row.move_to(student_id)
    else:
        type(row)._base_manager.filter(pk=row.pk).update(student=student_id)
    return student_id


def _rows_of(student_id: str) -> set[tuple[str, str]]:
    first, *others = (
        apps.get_model(table)
        ._base_manager.filter(student=student_id)
        .order_by()
        .values_list(Value(table), Cast("pk", CharField()))
        for table in TABLES
    )
    return set(first.union(*others, all=True))
