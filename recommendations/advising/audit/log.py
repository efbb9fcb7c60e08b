"""Writes and reads the log. Pages, the API and the admin all come here."""

from collections.abc import Iterable
from datetime import datetime

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser, User
from django.db.models import QuerySet

from recommendations.advising.audit.models import Entry
from recommendations.advising.audit.seal import unsealed
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.models import Person
from recommendations.records.pseudonyms import pseudonym

Actor = Viewer | AbstractBaseUser | AnonymousUser | str
Role = Entry.Role
# 96 bits of each pseudonym: no two students will share them, and a large export's entry stays small.
_DIGITS = 24


def record(actor: Actor, action: str, student_ids: Iterable[str], as_teacher: bool = False) -> Entry:
    """Log that `actor` (a launched person, a Django user or an API token's name) saw these students.

    `action` is a fixed phrase such as "caseload export". It must never hold an id, a name or a URL with one.
    """
    if isinstance(student_ids, str):
        raise TypeError("Pass a collection of student ids, not one id.")
    hashes = {_short(student_id) for student_id in student_ids}
    entry = Entry(action=action[:200], student_count=len(hashes), students=" ".join(sorted(hashes)))
    if isinstance(actor, Viewer) and actor.token_name:
        actor = actor.token_name
    if isinstance(actor, Viewer):
        entry.role = Role.TEACHER if as_teacher else Role.ADVISOR if actor.advisor else Role.STUDENT
        entry.actor, entry.actor_hash = str(actor.person.pk), pseudonym(actor.person.sub, "moodle_user_id")
    elif isinstance(actor, str):
        entry.role, entry.actor = Role.TOKEN, actor[:255]
    else:
        entry.role, entry.actor = Role.STAFF, str(actor.pk)
    entry.save()
    return entry


def entries_about(student_id: str) -> QuerySet[Entry]:
    """Who saw this student, newest first. It still answers after the student has been erased."""
    return Entry.objects.filter(students__contains=_short(student_id)).defer("students")


def actor_names(entries: Iterable[Entry]) -> dict[int, str]:
    """By entry number, what its actor is called today. Someone who was erased or removed has no name."""
    entries = list(entries)
    launched = [entry.actor for entry in entries if entry.actor_hash]
    staff = [entry.actor for entry in entries if entry.role == Role.STAFF]
    people = {str(p.pk): str(p.advisor or p) for p in Person.objects.filter(pk__in=launched).select_related("advisor")}
    users = {str(user.pk): user.username for user in User.objects.filter(pk__in=staff)}
    return {
        entry.pk: entry.actor
        if entry.role == Role.TOKEN
        else (people if entry.actor_hash else users).get(entry.actor, f"Removed account {entry.actor}")
        for entry in entries
    }


def delete_before(moment: datetime) -> int:
    """For retention, and the only way in which entries go. Returns how many were older than `moment`."""
    with unsealed():
        return Entry.objects.filter(at__lt=moment).delete()[0]


def _short(student_id: str) -> str:
    return pseudonym(student_id)[:_DIGITS]
