"""Reads one offering from Moodle. Nothing here touches the database, so it runs in threads."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from recommendations.records.moodle import gradebook
from recommendations.records.moodle.accounts import AccountLinks
from recommendations.records.moodle.client import MoodleError, Unavailable
from recommendations.records.moodle.gradebook import Total
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.offerings import MoodleOffering
from recommendations.records.moodle.service import COMPLETION, GRADES, OVERVIEW, MoodleUser, Service

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager"})
# Above this many students, a report that Moodle cannot deliver whole is asked for student by student.
LARGE_COURSE = 300
# Completion costs a call for each student in each course, so courses take turns within this many calls a sync.
COMPLETION_CALLS = 10_000


class Participant(NamedTuple):
    """A student in one Moodle course."""

    member: MoodleUser
    course: MoodleCourse
    active: bool
    total: Total | None
    # False where Moodle gave no participant list, and so no last access.
    listed: bool = True
    completed: bool | None = None


@dataclass
class Fetched:
    participants: list[Participant] = field(default_factory=list)
    # Moodle user id to student id.
    students: dict[int, str] = field(default_factory=dict)
    id_numbers: dict[int, str] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)
    read_completion: bool = False


def student_roles(site: Site) -> set[str]:
    return {role.strip().lower() for role in site.student_roles.split(",")}


def is_student(member: MoodleUser, roles: Collection[str]) -> bool:
    return not member.roles.isdisjoint(roles) and member.roles.isdisjoint(STAFF_ROLES)


def identify(service: Service, site: Site, course: MoodleCourse) -> gradebook.Report:
    """One student's report, the cheapest reply that holds the course's ID number."""
    members = service.roster(course.pk, first=20)
    students = [member for member in members if is_student(member, student_roles(site))]
    for member in (students or members)[:1]:
        if (report := service.grades_of(course.pk, member.id)).totals:
            return report
    return service.grades(course.pk, LARGE_COURSE)


class Fetcher:
    def __init__(self, service: Service, site: Site, links: AccountLinks) -> None:
        self.service, self.links, self.roles = service, links, student_roles(site)
        self.completion_calls = COMPLETION_CALLS if COMPLETION in service.functions else 0

    def fetch(self, offering: MoodleOffering) -> Fetched:
        fetched = Fetched()
        for course in offering.parts:
            participants = self._participants(offering, course, fetched)
            fetched.students |= self.links.resolve([participant.member for participant in participants])
            self._fill_switched_off(
                offering,
                [participant for participant in participants if participant.member.id in fetched.students],
                fetched,
            )
            if course.tracks_completion and offering.begun and not offering.finished and self.completion_calls > 0:
                participants = self._with_completion(participants, fetched)
            fetched.participants += participants
        return fetched

    def _participants(self, offering: MoodleOffering, course: MoodleCourse, fetched: Fetched) -> list[Participant]:
        roster = {member.id: member for member in self.service.roster(course.pk)}
        students = {user: member for user, member in roster.items() if is_student(member, self.roles)}
        suspended = self.service.suspended(course.pk) if students else set()
        totals = self._totals(course, students.keys() - (suspended or set()), fetched)
        if suspended is None:
            suspended = students.keys() - totals
        if offering.finished:
            # Many sites end every enrolment with its course, and the whole report leaves those out.
            for user in (suspended & students.keys()) - totals.keys():
                totals |= self.service.grades_of(course.pk, user).totals
        participants = [
            Participant(member, course, user not in suspended, totals.get(user)) for user, member in students.items()
        ]
        # The report lists active students alone, so it stands in for those whom the participant list hides.
        if unlisted := {user for user in totals if user not in roster or not roster[user].roles} - suspended:
            participants += [
                Participant(roster.get(u) or MoodleUser(u, totals[u].name), course, True, totals[u], False)
                for u in unlisted
            ]
            fetched.notes.add("Students are missing from the participant list: the role needs moodle/user:viewdetails")
        if not participants and any(
            roster[user].roles.isdisjoint(STAFF_ROLES) for user in totals.keys() & roster.keys()
        ):
            raise MoodleError(GRADES, "people are graded, but none has a role that is listed under “Student roles”")
        gradebook.compare([participant.total for participant in participants if participant.total])
        if any(participant.total and participant.total.withheld for participant in participants):
            fetched.notes.add("Totals with hidden grades are unknown: the role needs moodle/grade:viewhidden")
        return participants

    def _totals(self, course: MoodleCourse, active: Collection[int], fetched: Fetched) -> dict[int, Total]:
        try:
            reports = [self.service.grades(course.pk, len(active))]
        except Unavailable:
            if len(active) <= LARGE_COURSE:
                raise
            reports = [self.service.grades_of(course.pk, user) for user in active]
        if reports[0].id_number is not None:
            fetched.id_numbers[course.pk] = reports[0].id_number
        return {user: total for report in reports for user, total in report.totals.items()}

    def _fill_switched_off(self, offering: MoodleOffering, participants: list[Participant], fetched: Fetched) -> None:
        for member, course, _, total, *_ in participants:
            if not (total and total.columns_off and total.blank):
                continue
            if OVERVIEW in self.service.functions and (offering.finished or course.maximum):
                shown, points = self.service.overview(member.id).get(course.pk, ("", None))
                total.fill(shown, points, course.maximum)
            if total.blank and not course.maximum:
                fetched.notes.add("The user report's columns are switched off: give the course's maximum points")

    def _with_completion(self, participants: list[Participant], fetched: Fetched) -> list[Participant]:
        fetched.read_completion = True
        participants = list(participants)
        for place, participant in enumerate(participants):
            if participant.active and participant.member.id in fetched.students:
                try:
                    participants[place] = participant._replace(
                        completed=self.service.completed(participant.course.pk, participant.member.id)
                    )
                except MoodleError as error:
                    if error.code == "usernotenroled":
                        continue
                    # Most courses have completion switched on and no criteria set.
                    if error.code != "nocriteriaset":
                        fetched.notes.add(f"Completion is unknown. {error}".rstrip("."))
                    break
                self.completion_calls -= 1
        return participants
