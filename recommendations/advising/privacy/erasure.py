"""Removes people for good, and sees to it that no import or sync brings them back."""

from collections.abc import Collection, Iterable

from django.contrib.admin.models import LogEntry
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from recommendations.advising.people.models import Person, Site, Visit
from recommendations.advising.privacy.free_text import mentions_of, strike_out
from recommendations.advising.privacy.holdings import held_about
from recommendations.advising.privacy.locks import runs_and_flags
from recommendations.advising.privacy.models import Erasure
from recommendations.advising.privacy.receipts import Receipt, write_receipt
from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.models import Erased, Student
from recommendations.records.moodle.identity import own_id
from recommendations.records.moodle.models import Account
from recommendations.records.pseudonyms import check_secret_key, key_mark, pseudonym
from recommendations.records.uploads import flow
from recommendations.runs import lifecycle


def erase(student_ids: Collection[str], by: str) -> Erasure:
    """Erase all of these students or, if an id is unknown, none."""
    with changes.exclusive(), runs_and_flags():
        check_secret_key()
        if unknown := set(student_ids) - set(Student.objects.filter(pk__in=student_ids).values_list("pk", flat=True)):
            raise InputError(f"There is no student “{min(unknown)}”. Nothing was erased.")
        rows, pseudonyms = _erase_stored(student_ids)
        done = Erasure.objects.create(erased_by=by, students=len(student_ids), rows=rows)
        write_receipt(Receipt(done.erased_at, frozenset(pseudonyms)))
        return done


def erase_again(receipts: Collection[Receipt]) -> list[Erasure]:
    """Repeat those of these erasures that the database does not know of, as after the restore of an older backup."""
    with changes.exclusive(), runs_and_flags():
        check_secret_key()
        if any(key_mark() not in receipt.pseudonyms for receipt in receipts):
            raise InputError("These people were erased under another SECRET_KEY. Restore that key first.")
        known = set(Erasure.objects.values_list("erased_at", flat=True))
        missing = {receipt.erased_at: receipt.pseudonyms for receipt in receipts if receipt.erased_at not in known}
        stored = _students_by_pseudonym() if missing else {}
        done = []
        for erased_at, pseudonyms in missing.items():
            # Someone who arrived after the backup is not stored now, and must stay out of the next import too.
            _keep_out(pseudonyms)
            ids = {stored.pop(mark) for mark in pseudonyms if mark in stored}
            rows = _erase_stored(ids)[0] if ids else 0
            done.append(
                Erasure.objects.create(erased_at=erased_at, erased_by="erase_again", students=len(ids), rows=rows)
            )
        return done


def _erase_stored(student_ids: Collection[str]) -> tuple[int, set[str]]:
    """Returns the number of rows removed, and the pseudonyms that now keep these people out."""
    users, usernames = _accounts(Student.objects.filter(pk__in=student_ids))
    # A sync may have added the same person under an id of its own.
    students = Student.objects.filter(pk__in=[*student_ids, *map(own_id, users)])
    ids = list(students.select_for_update().values_list("pk", flat=True))
    pseudonyms = {
        key_mark(),
        *map(pseudonym, _spellings(ids)),
        *(pseudonym(user, "moodle_user_id") for user in users),
        *(pseudonym(name, "username") for name in usernames),
    }
    _keep_out(pseudonyms)
    mentions = mentions_of(students)
    # The models were learned from the person's records, and a waiting upload may hold them.
    lifecycle.discard_models("erasure")
    flow.discard_all()
    rows = _forget_launches(students, users, usernames) + remove(held_about(students))
    strike_out(mentions)
    changes.announce("edit", ids, catalogue=False)
    transaction.on_commit(_rewrite_embedded_database)
    return rows, pseudonyms


def _keep_out(pseudonyms: Iterable[str]) -> None:
    Erased.objects.bulk_create([Erased(mark) for mark in pseudonyms], ignore_conflicts=True)


def _students_by_pseudonym() -> dict[str, str]:
    """A student whom a sync added is found by their Moodle id too, as a file may have renamed them since."""
    found = {}
    for student_id, user in Student.objects.values_list("pk", "moodle_user_id"):
        found[pseudonym(student_id)] = student_id
        if student_id == own_id(user):
            found[pseudonym(user, "moodle_user_id")] = student_id
    return found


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
    """The ids, also in other letter cases and as a spreadsheet writes numbers, unless another student has that id."""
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


def _forget_launches(students: QuerySet[Student], users: set[str], usernames: set[str]) -> int:
    """Remove the students' sessions and launches. Someone who is also an advisor keeps their account for that."""
    at_home = Q(issuer__in=Site.objects.filter(owns_ids=True).values("issuer"))
    theirs = Q(student__in=students) | Q(student=None) & at_home & (Q(sub__in=users) | Q(username__in=usernames))
    Visit.objects.filter(person__in=Person.objects.filter(theirs)).delete()
    removed = remove([Person.objects.filter(theirs, advisor=None)])
    # These are only hints that may point to the student, so the account itself stays.
    Person.objects.filter(id_number__in=students.values("pk")).update(id_number="", id_number_trusted=False)
    for hint in ("name", "email"):
        Person.objects.filter(student=None, advisor=None, **{f"{hint}__in": students.values(hint)}).update(**{hint: ""})
    return removed


def _rewrite_embedded_database() -> None:
    """SQLite overwrites deleted rows. But gaps in its pages can hold old copies, and its journal has whole old pages."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("VACUUM")
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
