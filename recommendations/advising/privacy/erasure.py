"""Removes people for good, and sees to it that no import or sync brings them back."""

from collections.abc import Collection, Iterable

from django.contrib.admin.models import LogEntry
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from recommendations.advising.people.models import Person, Site, Visit
from recommendations.advising.privacy.holdings import held_about
from recommendations.advising.privacy.locks import runs_and_flags
from recommendations.advising.privacy.mentions import strike_out
from recommendations.advising.privacy.models import Erasure
from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.models import Advisor, Erased, Student
from recommendations.records.moodle.identity import own_id
from recommendations.records.moodle.models import Account
from recommendations.records.pseudonyms import erased_among, key_mark, pseudonym
from recommendations.records.uploads import flow
from recommendations.runs import lifecycle

# In a text, a shorter word is more likely to be a year, a room or a grade than this person.
_SHORTEST_MENTION = 5


def erase(student_ids: Collection[str], by: str) -> Erasure:
    """All or nothing. Waiting uploads are discarded, since they may hold the person, and a new run replaces the models."""
    with changes.exclusive(), runs_and_flags():
        # Refuses under another secret, whose mark would pass for the right one and let earlier people back in.
        erased_among([])
        if unknown := set(student_ids) - set(Student.objects.filter(pk__in=student_ids).values_list("pk", flat=True)):
            raise InputError(f"There is no student “{min(unknown)}”. Nothing was erased.")
        users, usernames = _accounts(Student.objects.filter(pk__in=student_ids))
        # A sync may have added the same person under an id of its own.
        students = Student.objects.filter(pk__in=[*student_ids, *map(own_id, users)])
        ids = list(students.select_for_update().values_list("pk", flat=True))
        marks = [pseudonym(user, "moodle_user_id") for user in users] + [
            pseudonym(name, "username") for name in usernames
        ]
        marks += [key_mark(), *map(pseudonym, _spellings(ids))]
        Erased.objects.bulk_create([Erased(mark) for mark in marks], ignore_conflicts=True)

        mentions = _mentions(students)
        lifecycle.discard_models("erasure")
        flow.discard_all()
        rows = _forget_launches(students, users, usernames) + remove(held_about(students))
        strike_out(mentions)
        changes.announce("edit", ids, catalogue=False)
        transaction.on_commit(_empty_journal)
        return Erasure.objects.create(erased_by=by, students=len(student_ids), rows=rows)


def remove(tables: Iterable[QuerySet]) -> int:
    """Delete the rows, and what the admin's history says of them."""
    removed = 0
    for rows in tables:
        meta = rows.model._meta
        history = LogEntry.objects.filter(content_type__app_label=meta.app_label, content_type__model=meta.model_name)
        if history.exists():
            history.filter(object_id__in=[str(pk) for pk in rows.values_list("pk", flat=True)]).delete()
        removed += rows.delete()[0]
    return removed


def _spellings(ids: list[str]) -> set[str]:
    """An import takes these for the same student while that one is stored, so they must not bring them back either."""
    others = {form for own in ids for form in (own.lower(), own.upper(), own.capitalize())}
    others |= {f"{own}.0" for own in ids if own.isdecimal()}
    return {*ids, *others - set(Student.objects.filter(pk__in=others).values_list("pk", flat=True))}


def _accounts(students: QuerySet[Student]) -> tuple[set[str], set[str]]:
    """Their Moodle user ids and usernames, less any that another student's row has too."""
    people = Person.objects.filter(student__in=students, issuer__in=Site.objects.filter(owns_ids=True).values("issuer"))
    pairs = [
        *students.values_list("moodle_user_id", "username"),
        *people.values_list("sub", "username"),
        *Account.objects.filter(student__in=students).values_list("pk", "username"),
    ]
    users, usernames = {str(user) for user, _ in pairs} - {""}, {name.lower() for _, name in pairs} - {""}
    others = (
        Student.objects.exclude(pk__in=students)
        .exclude(pk__in=list(map(own_id, users)))
        .annotate(lower=Lower("username"))
    )
    users -= set(others.filter(moodle_user_id__in=users).values_list("moodle_user_id", flat=True))
    return users, usernames - set(others.filter(lower__in=usernames).values_list("lower", flat=True))


def _mentions(students: QuerySet[Student]) -> set[str]:
    """Their ids, names and addresses, less those of anyone who stays."""
    words = {word for row in students.values_list("pk", "name", "email") for word in row}
    words |= set(Person.objects.filter(student__in=students).values_list("name", flat=True))
    for staying in (Student.objects.exclude(pk__in=students), Advisor.objects.all()):
        for row in staying.filter(Q(name__in=words) | Q(email__in=words)).values_list("name", "email"):
            words -= set(row)
    return {word for word in words if len(word) >= _SHORTEST_MENTION}


def _forget_launches(students: QuerySet[Student], users: set[str], usernames: set[str]) -> int:
    """Someone who is also an advisor stays as that."""
    at_home = Q(issuer__in=Site.objects.filter(owns_ids=True).values("issuer"))
    theirs = Q(student__in=students) | Q(student=None) & at_home & (Q(sub__in=users) | Q(username__in=usernames))
    Visit.objects.filter(person__in=Person.objects.filter(theirs)).delete()
    removed = remove([Person.objects.filter(theirs, advisor=None)])
    # These are only hints that may point to the student, so the account itself stays.
    Person.objects.filter(id_number__in=students.values("pk")).update(id_number="", id_number_trusted=False)
    for hint in ("name", "email"):
        Person.objects.filter(student=None, advisor=None, **{f"{hint}__in": students.values(hint)}).update(**{hint: ""})
    return removed


def _empty_journal() -> None:
    """SQLite overwrites deleted rows, but its journal still has the pages as they were."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
