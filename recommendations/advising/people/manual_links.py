"""The links that staff make and undo by hand. Every change is logged."""

from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from recommendations.advising.people import authorship
from recommendations.advising.people.automatic_links import erased, relink
from recommendations.advising.people.models import LinkChange, LinkedBy, Person, Site
from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.models import Advisor, Student
from recommendations.records.moodle.merging import undo_merge
from recommendations.records.moodle.models import Account

Role = Literal["student", "advisor"]
_SHOWN = 20


@dataclass(frozen=True)
class Suggestion:
    student: Student
    # What agrees, and whether the student already belongs to another account.
    agrees: list[str]
    taken: bool


@transaction.atomic
def link(person: Person, target: Student | Advisor, staff: str) -> None:
    role: Role = "student" if isinstance(target, Student) else "advisor"
    if role == "student" and _site_owns_ids(person) and erased([person]):
        raise InputError("This person's data was erased, so they cannot be linked to a student.")
    if getattr(person, role) not in (None, target):
        if role == "student":
            _undo_merge(person)
        _log(person, LinkChange.Action.UNLINKED, role, staff)
    _change(person, **{role: target, f"{role}_by": LinkedBy.STAFF}, **person.spare_hints(), dismissed=False)
    _log(person, LinkChange.Action.LINKED, role, staff)
    if role == "student":
        authorship.move_work(person)


@transaction.atomic
def unlink(person: Person, role: Role, staff: str) -> None:
    """Undo the link. Where the records would make it again, they are overruled until `release`."""
    if (former := getattr(person, role)) is None:
        return
    if role == "student":
        _undo_merge(person)
    _log(person, LinkChange.Action.UNLINKED, role, staff)
    _follow_records(person, role)
    if getattr(person, role) == former:
        _change(person, **{role: None, f"{role}_by": LinkedBy.STAFF})
    if role == "student":
        authorship.move_work(person)


@transaction.atomic
def release(person: Person, role: Role, staff: str) -> None:
    """Leave the link to the records again."""
    _follow_records(person, role)
    _log(person, LinkChange.Action.RELEASED, role, staff)


def suggestions(person: Person, search: str = "") -> list[Suggestion]:
    """Students for staff to choose from: those found by `search`, or else those who look like the person."""
    hints = {
        "ID number": ("student_id", person.id_number),
        "name": ("name", person.name),
        "e-mail": ("email", person.email),
        "username": ("username", person.username),
        "Moodle user id": ("moodle_user_id", person.sub if _site_owns_ids(person) else ""),
    }
    hints = {label: hint for label, hint in hints.items() if hint[1]}
    if search:
        wanted = Q(pk__istartswith=search) | Q(name__icontains=search) | Q(email__iexact=search)
    else:
        wanted = Q(pk__in=[], _connector=Q.OR, **{f"{field}__iexact": value for field, value in hints.values()})
    others = Person.objects.filter(student=OuterRef("pk")).exclude(pk=person.pk)
    found = [
        Suggestion(
            student,
            [label for label, (field, value) in hints.items() if getattr(student, field).lower() == value.lower()],
            student.linked or student.moodle_user_id not in ("", person.sub),
        )
        for student in Student.objects.filter(wanted).annotate(linked=Exists(others)).order_by("pk")[:_SHOWN]
    ]
    return sorted(found, key=lambda suggestion: (suggestion.taken, -len(suggestion.agrees)))


def why_unmatched(person: Person) -> str:
    if person.student_by == LinkedBy.STAFF:
        return "Staff removed the link, or the student's data was erased."
    if not _site_owns_ids(person):
        return "The ids in the records do not belong to this site. See the matching rules."
    named = Q(moodle_user_id=person.sub) | (Q(username__iexact=person.username) if person.username else Q())
    count = Student.objects.filter(named).count()
    if count > 1:
        return f"Ambiguous: {count} students have this Moodle user id or username."
    if count:
        return "The student with this username has another Moodle user id, or the person's data was erased."
    return "No student has this Moodle user id or username."


def _site_owns_ids(person: Person) -> bool:
    return Site.objects.filter(issuer=person.issuer, owns_ids=True).exists()


def _undo_merge(person: Person) -> None:
    """A sync may have moved this account's results, plans and notes to the student whom it was wrongly linked to."""
    merged = Account.objects.filter(student=person.student_id, merge__isnull=False)
    # Asked first, so that other changes of a link need not wait for a running import.
    if person.sub in map(str, merged.values_list("pk", flat=True)) and _site_owns_ids(person):
        with changes.exclusive():
            changes.announce("edit", undo_merge(person.sub), catalogue=False)


def _follow_records(person: Person, role: Role) -> None:
    _change(person, **{role: None, f"{role}_by": LinkedBy.NOTHING})
    relink([person])


def _change(person: Person, **values: object) -> None:
    for name, value in values.items():
        setattr(person, name, value)
    person.save(update_fields=list(values))


def _log(person: Person, action: LinkChange.Action, role: Role, staff: str) -> None:
    LinkChange.objects.create(person=person, action=action, staff=staff, **{role: getattr(person, role)})
