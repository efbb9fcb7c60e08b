"""Ties people to students and advisors, by what students and teachers cannot edit.

A person's stored link only remembers the last answer. It is asked for again on each of their requests, so that a
corrected file takes effect at once, whichever way it came in.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from recommendations.advising.people import authorship
from recommendations.advising.people.models import LinkedBy, Person, Site
from recommendations.records.models import Advisor, Erased, Student
from recommendations.records.moodle.identity import PREFIX as SYNCED
from recommendations.records.moodle.models import Site as MoodleSite
from recommendations.records.pseudonyms import pseudonym

_BATCH = 2000
_NOBODY = (None, LinkedBy.NOTHING)


class _Row(NamedTuple):
    student_id: str
    moodle_user_id: str
    username: str


class _Candidates:
    """The students whom any of these people's values name."""

    def __init__(self, people: Sequence[Person]) -> None:
        numbers = {p.id_number for p in people if p.id_number_trusted}
        if numbers and not MoodleSite.has_locked_id_numbers():
            numbers = set()
        named = Q(moodle_user_id__in={p.sub for p in people}) | Q(pk__in=numbers)
        # Moodle's usernames are in lower case, whatever the registrar typed.
        named |= Q(lower__in={p.username for p in people} - {""})
        students = Student.objects.annotate(lower=Lower("username")).filter(named)
        rows = [_Row(*row) for row in students.values_list("pk", "moodle_user_id", "lower")]
        self.by_sub: defaultdict[str, list[_Row]] = defaultdict(list)
        self.by_username: defaultdict[str, list[_Row]] = defaultdict(list)
        # A student whom a sync added is linked only where no student of the registrar's matches.
        self.synced = {row.moodle_user_id: row for row in rows if row.student_id == SYNCED + row.moodle_user_id}
        for row in set(rows) - set(self.synced.values()):
            self.by_sub[row.moodle_user_id].append(row)
            self.by_username[row.username].append(row)
        # Moodle accepts the same ID number on several accounts.
        trusted = Person.objects.filter(issuer=people[0].issuer, id_number__in=numbers, id_number_trusted=True)
        claims = Counter(trusted.values_list("id_number", flat=True))
        self.by_number = {row.student_id: row for row in rows if claims[row.student_id] == 1}

    def student_of(self, person: Person) -> tuple[str | None, LinkedBy]:
        """The most reliable value that names anyone decides. If it is ambiguous or contradicted, nobody is linked."""
        by_sub = self.by_sub[person.sub]
        by_username = self.by_username[person.username] if person.username else []
        if by_sub:
            rival = len(by_username) == 1 and not by_username[0].moodle_user_id
            return (by_sub[0].student_id, LinkedBy.MOODLE_USER_ID) if len(by_sub) == 1 and not rival else _NOBODY
        # No row has this person's user id, so a row that has any user id belongs to somebody else.
        if by_username:
            free = len(by_username) == 1 and not by_username[0].moodle_user_id
            return (by_username[0].student_id, LinkedBy.USERNAME) if free else _NOBODY
        row = self.by_number.get(person.id_number) if person.id_number_trusted else None
        if row is None and (synced := self.synced.get(person.sub)):
            return synced.student_id, LinkedBy.MOODLE_USER_ID
        if row is None or row.moodle_user_id or (row.username and person.username):
            return _NOBODY
        # Without name sharing no username arrives to be compared, but the row's own account may be known.
        taken = row.username and Person.objects.filter(issuer=person.issuer, username=row.username).exists()
        return _NOBODY if taken else (row.student_id, LinkedBy.ID_NUMBER)


def relink(people: Sequence[Person]) -> None:
    """Bring these people's links into line with the records, in the objects and in the database."""
    people = [p for p in people if not p.student_by == p.advisor_by == LinkedBy.STAFF]
    if not people:
        return
    owner = Site.objects.filter(owns_ids=True).first()
    own = [person for person in people if owner and person.issuer == owner.issuer]
    students, advisors = {}, {}
    if owner and own:
        candidates = _Candidates(own)
        students = {person.pk: candidates.student_of(person) for person in own}
        for person in erased([p for p in own if students[p.pk][0] not in (None, p.student_id)]):
            del students[person.pk]
        listed = dict(
            Advisor.objects.filter(moodle_user_id__in=[p.sub for p in own]).values_list("moodle_user_id", "pk")
        )
        advisors = {person.pk: (listed[person.sub], LinkedBy.MOODLE_USER_ID) for person in own if person.sub in listed}
    for person in people:
        _store(person, "student", *students.get(person.pk, _NOBODY))
        _store(person, "advisor", *advisors.get(person.pk, _NOBODY))


def staff_links() -> dict[str, str]:
    """Moodle user id to student id, as staff have linked them, or to a blank where they ruled a link out."""
    owner = Site.objects.filter(owns_ids=True).values("issuer")
    linked = Person.objects.filter(issuer__in=owner, student_by=LinkedBy.STAFF)
    return {sub: student or "" for sub, student in linked.values_list("sub", "student")}


def relink_after_records_changed(student_ids: Collection[str] | None) -> None:
    """Checks those who are linked to these students, and those who are linked to nobody. None checks everyone."""
    relink_all(Person.objects.filter(Q() if student_ids is None else Q(student__in=student_ids) | Q(student=None)))


def relink_all(people: QuerySet[Person]) -> None:
    last = 0
    while batch := list(people.filter(pk__gt=last).order_by("pk")[:_BATCH]):
        relink(batch)
        last = batch[-1].pk


def erased(people: Collection[Person]) -> list[Person]:
    """Those among these people of the site that owns the ids who have had their data erased."""
    marks = [
        {pseudonym(person.sub, "moodle_user_id")}
        | ({pseudonym(person.username, "username")} if person.username else set())
        | ({pseudonym(person.id_number)} if person.id_number_trusted else set())
        for person in people
    ]
    found = set(Erased.objects.filter(pk__in=set().union(*marks)).values_list("pk", flat=True))
    return [person for person, own in zip(people, marks, strict=True) if own & found]


def _store(person: Person, role: str, target: object, by: LinkedBy) -> None:
    link = {f"{role}_id": target, f"{role}_by": by}
    if getattr(person, f"{role}_by") == LinkedBy.STAFF or all(getattr(person, k) == v for k, v in link.items()):
        return
    if target:
        link |= person.spare_hints()
    # Staff may have decided since the person was read, and their decision stands.
    if Person.objects.filter(pk=person.pk).exclude(**{f"{role}_by": LinkedBy.STAFF}).update(**link):
        for name, value in link.items():
            setattr(person, name, value)
        # Someone who merely loses the link, as a graduate may, leaves their work where it is.
        if role == "student" and target:
            authorship.move_work(person)
    else:
        person.refresh_from_db(fields=[role, f"{role}_by"])
