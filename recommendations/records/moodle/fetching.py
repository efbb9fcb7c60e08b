"""Reads one offering from Moodle. Nothing here touches the database, so it runs in threads."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from recommendations.records.moodle.accounts import AccountLinks
from recommendations.records.moodle.client import MoodleError, Unavailable
from recommendations.records.moodle.gradebook import Report, Total
from recommendations.records.moodle.gradebook_reading import Gradebook, read_gradebook
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.offerings import MoodleOffering
from recommendations.records.moodle.service import COMPLETION, GRADES, OVERVIEW, MoodleUser, Service

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager"})
# Above this many students, a report that Moodle cannot deliver whole is asked for student by student.
LARGE_COURSE = 300
# Completion costs a call for each student in each course, so courses take turns within this many calls a sync.
COMPLETION_CALLS = 10_000


@dataclass
class Participant:
    """A student in one Moodle course."""

    user: MoodleUser
    course: MoodleCourse
    # False for an enrolment that is suspended or has ended.
    active: bool
    # False where the student is missing from Moodle's participant list, and known from the grade report alone.
    listed: bool = True
    # None where the grade report lacks the student.
    gradebook: Gradebook | None = None
    completed: bool | None = None
    # The user ids of those who teach them in this course.
    teachers: frozenset[int] = frozenset()

    @property
    def total(self) -> Total | None:
        return self.gradebook.work.totals[self.user.id] if self.gradebook else None


@dataclass
class Fetched:
    participants: list[Participant] = field(default_factory=list)
    # Moodle user id to student id.
    students: dict[int, str] = field(default_factory=dict)
    # Both by Moodle course id.
    id_numbers: dict[int, str] = field(default_factory=dict)
    gradebooks: dict[int, Gradebook] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)
    # Notes that name a capability. Once the role has it, the offering is worth reading again.
    role_lacks: set[str] = field(default_factory=set)
    read_completion: bool = False


def student_roles(site: Site) -> set[str]:
    return {role.strip().lower() for role in site.student_roles.split(",")}


def is_student(user: MoodleUser, roles: Collection[str]) -> bool:
    return not user.roles.isdisjoint(roles) and user.roles.isdisjoint(STAFF_ROLES)


def _teachers_of(student: MoodleUser, course: MoodleCourse, staff: Collection[MoodleUser]) -> frozenset[int]:
    """As in Moodle, separate groups confine a non-editing teacher to their own."""
    return frozenset(
        user.id
        for user in staff
        if "editingteacher" in user.roles
        or ("teacher" in user.roles and (not course.separate_groups or user.groups & student.groups))
    )


def identify(service: Service, site: Site, course: MoodleCourse) -> Report:
    """One student's report, the cheapest reply that holds the course's ID number."""
    users = service.roster(course.pk, first=20)
    students = [user for user in users if is_student(user, student_roles(site))]
    for user in (students or users)[:1]:
        if (report := service.grades_of(course.pk, user.id)).totals:
            return report
    return service.grades(course.pk, LARGE_COURSE)


class Fetcher:
    def __init__(self, service: Service, site: Site, links: AccountLinks) -> None:
        self.service, self.links, self.roles = service, links, student_roles(site)
        self.completion_calls = COMPLETION_CALLS if COMPLETION in service.functions else 0

    def fetch(self, offering: MoodleOffering) -> Fetched:
        fetched = Fetched()
        for course in offering.parts:
            participants, report = self._participants(offering, course, fetched)
            fetched.participants += participants
            fetched.students |= self.links.resolve([participant.user for participant in participants])
            if report.id_number is not None:
                fetched.id_numbers[course.pk] = report.id_number
            if not offering.begun:
                continue
            self._add_gradebook(offering, course, participants, report, fetched)
            linked = [participant for participant in participants if participant.user.id in fetched.students]
            self._fill_switched_off(offering, linked, fetched)
            if course.tracks_completion and not offering.finished and self.completion_calls > 0:
                self._add_completion(linked, fetched)
        return fetched

    def _participants(
        self, offering: MoodleOffering, course: MoodleCourse, fetched: Fetched
    ) -> tuple[list[Participant], Report]:
        roster = {user.id: user for user in self.service.roster(course.pk)}
        students = {user.id for user in roster.values() if is_student(user, self.roles)}
        roleless = {user.id for user in roster.values() if not user.roles}
        suspended = self.service.suspended(course.pk) if students or roleless else set()
        report = self._report(course, students - (suspended or set()))
        if suspended is None:
            suspended = students - report.totals.keys()
        if offering.finished or offering.ended():
            students |= self._add_former_students(course, report, roleless & suspended)
        if offering.finished:
            # Many sites end every enrolment with its course, and the whole report leaves those out.
            for user in (suspended & students) - report.totals.keys():
                report.add(self.service.grades_of(course.pk, user))
        staff = [user for user in roster.values() if user.roles & STAFF_ROLES and user.id not in suspended]
        participants = [
            Participant(roster[user], course, user not in suspended, teachers=_teachers_of(roster[user], course, staff))
            for user in sorted(students)
        ]
        participants += self._unlisted(course, roster, report, suspended, fetched)
        graded = (roster[user] for user in report.totals.keys() & roster.keys())
        if not participants and any(user.roles.isdisjoint(STAFF_ROLES) for user in graded):
            raise MoodleError(GRADES, "people are graded, but none has a role that is listed under “Student roles”")
        return participants, report

    def _report(self, course: MoodleCourse, active: Collection[int]) -> Report:
        try:
            return self.service.grades(course.pk, len(active))
        except Unavailable:
            if len(active) <= LARGE_COURSE:
                raise
        report = Report()
        for user in active:
            report.add(self.service.grades_of(course.pk, user))
        return report

    def _add_former_students(self, course: MoodleCourse, report: Report, roleless: Collection[int]) -> set[int]:
        """A meta link removes the role with the enrolment. Only their marks tell such students from former teachers."""
        found = set()
        for user in roleless:
            own = self.service.grades_of(course.pk, user)
            total = own.totals.get(user)
            if total and (not total.blank or any(mark.given for mark in total.marks.values())):
                report.add(own)
                found.add(user)
        return found

    def _unlisted(
        self, course: MoodleCourse, roster: Mapping[int, MoodleUser], report: Report, ended: set[int], fetched: Fetched
    ) -> list[Participant]:
        """The report holds active students alone, so it stands in for those whom the participant list hides."""
        unlisted = {user for user in report.totals if user not in roster or not roster[user].roles} - ended
        if unlisted:
            fetched.role_lacks.add(
                "Students are missing from participant lists: the role needs moodle/user:viewdetails"
            )
        users = (roster.get(user) or MoodleUser(user, report.totals[user].name) for user in unlisted)
        return [Participant(user, course, active=True, listed=False) for user in users]

    def _add_gradebook(
        self,
        offering: MoodleOffering,
        course: MoodleCourse,
        participants: list[Participant],
        report: Report,
        fetched: Fetched,
    ) -> None:
        graded = [participant for participant in participants if participant.user.id in report.totals]
        if not graded:
            return
        report.totals = {participant.user.id: report.totals[participant.user.id] for participant in graded}
        # Suspended people may have been taken out of their groups.
        groups = {
            each.user.id: each.user.groups for each in graded if each.listed and (each.active or each.user.groups)
        }
        gradebook = read_gradebook(self.service, course.pk, report, groups, offering.now, offering.finished)
        for participant in graded:
            participant.gradebook = gradebook
        fetched.gradebooks[course.pk] = gradebook
        fetched.role_lacks |= gradebook.role_lacks
        if any(total.withheld for total in report.totals.values()):
            fetched.role_lacks.add("Totals with hidden grades are unknown: the role needs moodle/grade:viewhidden")

    def _fill_switched_off(self, offering: MoodleOffering, participants: list[Participant], fetched: Fetched) -> None:
        for participant in participants:
            course, total = participant.course, participant.total
            if not (total and total.columns_off and total.blank):
                continue
            if OVERVIEW in self.service.functions and (offering.finished or course.maximum):
                shown, points = self.service.overview(participant.user.id).get(course.pk, ("", None))
                total.fill(shown, points, course.maximum)
            if total.blank and not course.maximum:
                fetched.notes.add("The user report's columns are switched off: give the course's maximum points")

    def _add_completion(self, participants: list[Participant], fetched: Fetched) -> None:
        fetched.read_completion = True
        for participant in participants:
            if not participant.active:
                continue
            try:
                participant.completed = self.service.completed(participant.course.pk, participant.user.id)
            except MoodleError as error:
                if error.code == "usernotenroled":
                    continue
                # Most courses have completion switched on and no criteria set.
                if error.code != "nocriteriaset":
                    fetched.notes.add(f"Completion is unknown. {error}".rstrip("."))
                return
            self.completion_calls -= 1
