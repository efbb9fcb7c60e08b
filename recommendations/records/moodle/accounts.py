"""Ties Moodle users to students, by what students and teachers cannot edit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from django.db.models import Exists, OuterRef

from recommendations.records.models import Erased, Record, RunningTotal, Student
from recommendations.records.moodle.course_mapping import has_registrar
from recommendations.records.moodle.identity import PREFIX, own_id, staff_links
from recommendations.records.moodle.merging import merge_students, undo_merge
from recommendations.records.moodle.models import Account, Activity, DoubtfulResult, LastRead, Site
from recommendations.records.moodle.service import USERS, MoodleUser, Service
from recommendations.records.pseudonyms import erased_among, pseudonym


class AccountLinks:
    """The students as they were when it was made. `resolve` needs no database, so threads may call it."""

    def __init__(self, site: Site, service: Service | None = None) -> None:
        """Without a `service` to ask who else has an ID number, none links anybody."""
        self._service = service
        self._staff = staff_links()
        self._students: dict[str, list[str]] = defaultdict(list)
        self._user_of: dict[str, str] = {}
        self._own: set[str] = set()
        self._holders: dict[str, set[int]] = {}
        by_id_number = site.id_number_locked and service and USERS in service.functions
        for student, user, username in Student.objects.values_list("pk", "moodle_user_id", "username"):
            if student.startswith(PREFIX):
                # One that has lost its user id was merged into the registrar's student.
                self._own |= {student} if user else set()
                continue
            self._user_of[student] = user
            keys = [user and f"user {user}", username and f"username {username.casefold()}"]
            if by_id_number and not any(keys):
                keys = [f"id number {student}"]
            for key in filter(None, keys):
                self._students[key].append(student)
        self._claimed = set(self._staff.values())
        # Beside a registrar's students, an unknown user may be one of them who is not linked yet.
        self.adds_students = not self._user_of and not has_registrar()

    def resolve(self, members: Sequence[MoodleUser]) -> dict[int, str]:
        """The student of each member who has one. An ambiguous value links nobody."""
        asked = {m.id_number for m in members if f"id number {m.id_number}" in self._students} - self._holders.keys()
        if self._service:
            self._holders |= self._service.holders(sorted(asked))
        return {member.id: student for member in members if (student := self._student(member))}

    def merge_added_students(self) -> set[str]:
        """Merge the students whom a sync added into the registrar's rows for them, and return those."""
        usernames = dict(Account.objects.filter(student__pk__startswith=PREFIX).values_list("student", "username"))
        successors = {}
        for own in self._own:
            if (user := own.removeprefix(PREFIX)).isdecimal():
                student = self._student(MoodleUser(int(user), "", usernames.get(own, "")))
                if student in self._user_of:
                    successors[own] = student
        merge_students(successors)
        self._own -= successors.keys()
        return set(successors.values())

    def take_back_mistakes(self) -> set[str]:
        """Remove Moodle's data from students whose user has turned out to be someone else, and return them."""
        wrong, restored, accounts = set(), set(), Account.objects.exclude(student__pk__startswith=PREFIX)
        for user, username, student in list(accounts.values_list("pk", "username", "student_id")):
            now = self._student(MoodleUser(user, "", username))
            # Whoever merely lost the link, as a graduate may, keeps their results.
            if now != student and (str(user) in self._staff or now not in ("", own_id(user))):
                wrong.add(student)
                restored |= undo_merge(user) - {student}
        self._own |= restored
        read = LastRead.objects.filter(term=OuterRef("term"), course=OuterRef("course"))
        for student in wrong:
            held = Record.objects.filter(student_id=student, term=OuterRef("term"), course=OuterRef("course"))
            LastRead.objects.filter(Exists(held)).update(fingerprint="", past_is_rebuilt=False)
            for table in (Record, RunningTotal):
                table.objects.filter(Exists(read), student_id=student, source=Record.Source.MOODLE).delete()
            for model in (Activity, DoubtfulResult, Account):
                model.objects.filter(student_id=student).delete()
        return wrong | restored

    def unlinked_keys(self, members: Iterable[MoodleUser], students: Mapping[int, str]) -> list[str]:
        """Pseudonyms of values that no student of the registrar has. Once one has, the course is worth reading again."""
        unlinked = (m for m in members if not self.adds_students and students.get(m.id, own_id(m.id)) == own_id(m.id))
        return sorted(_short(key) for member in unlinked for key in _keys(member) if key not in self._known)

    def knows_any(self, keys: Collection[str]) -> bool:
        return bool(keys) and not self._known_pseudonyms.isdisjoint(keys)

    @cached_property
    def _known(self) -> set[str]:
        return {*self._students, *(f"user {user}" for user in self._staff)}

    @cached_property
    def _known_pseudonyms(self) -> set[str]:
        return set(map(_short, self._known))

    def _student(self, member: MoodleUser) -> str:
        if str(member.id) in self._staff:
            return self._staff[str(member.id)]
        by_user, by_name, by_number = (self._students.get(key, []) for key in _keys(member))
        found = {*by_user, *(student for student in by_name if not self._user_of[student])}
        if not found and self._holders.get(member.id_number) == {member.id}:
            found = set(by_number)
        if found:
            return found.pop() if len(found) == 1 and (by_user or not found & self._claimed) else ""
        return own_id(member.id) if self.adds_students or own_id(member.id) in self._own else ""


def admit(members: Mapping[int, MoodleUser], students: Mapping[int, str]) -> tuple[dict[int, str], set[str]]:
    """Adds the students whom only Moodle knows.

    Returns `students` without those who were erased or removed meanwhile, and those into whom an added one was merged.
    """
    kept = _not_erased(members, students)
    wanted = [*kept.values(), *map(own_id, kept)]
    stored = dict(Student.objects.filter(pk__in=wanted).values_list("pk", "moodle_user_id"))
    Student.objects.bulk_create(
        Student(student_id=student, moodle_user_id=str(user), name=members[user].name, email=members[user].email)
        for user, student in kept.items()
        if student == own_id(user) and student not in stored
    )
    _fill_in_contacts({student: members[user] for user, student in kept.items() if student == own_id(user)})
    added = {own_id(user): student for user, student in kept.items() if stored.get(own_id(user))}
    if successors := {own: student for own, student in added.items() if student != own and student in stored}:
        merge_students(successors)
    admitted = {user: student for user, student in kept.items() if student in stored or student == own_id(user)}
    known = set(Account.objects.filter(pk__in=admitted).values_list("pk", "student_id", "username", "name"))
    accounts = {(user, student, members[user].username, members[user].name) for user, student in admitted.items()}
    Account.objects.bulk_create(
        [
            Account(pk=pk, student_id=student, username=login, name=name)
            for pk, student, login, name in accounts - known
        ],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["student", "username", "name"],
    )
    return admitted, set(successors.values())


def _not_erased(members: Mapping[int, MoodleUser], students: Mapping[int, str]) -> Mapping[int, str]:
    if not Erased.objects.exists():
        return students
    users = erased_among(map(str, students), "moodle_user_id")
    usernames = erased_among((members[user].username for user in students), "username")
    ids = erased_among(students.values())
    return {
        user: student
        for user, student in students.items()
        if str(user) not in users and members[user].username not in usernames and student not in ids
    }


def _fill_in_contacts(members: Mapping[str, MoodleUser]) -> None:
    """An added student's name and e-mail address are blank where the token could not see them at first."""
    for field in ("name", "email"):
        known = {student: value for student, member in members.items() if (value := getattr(member, field))}
        blank = Student.objects.filter(pk__in=known, **{field: ""}).values_list("pk", flat=True)
        Student.objects.bulk_update([Student(pk=student, **{field: known[student]}) for student in blank], [field])


def _keys(member: MoodleUser) -> tuple[str, str, str]:
    return f"user {member.id}", f"username {member.username.casefold()}", f"id number {member.id_number}"


def _short(key: str) -> str:
    return pseudonym(key, "moodle_user_id")[:16]
