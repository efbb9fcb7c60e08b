"""Reads one unit from Moodle. Nothing here touches the database, so it runs in threads."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from recommendations.records.moodle import gradebook
from recommendations.records.moodle.client import MoodleError, Unavailable
from recommendations.records.moodle.gradebook import Total
from recommendations.records.moodle.linking import Links
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.service import COMPLETION, GRADES, OVERVIEW, Member, Service
from recommendations.records.moodle.units import Unit

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager"})
# Above this many students, a report that Moodle cannot deliver whole is asked for student by student.
LARGE_COURSE = 300
# Completion costs a call for each student in each course, so courses take turns within this many calls a sync.
COMPLETION_CALLS = 10_000


class Seat(NamedTuple):
    """A student in one Moodle course."""

    member: Member
    course: MoodleCourse
    active: bool
    total: Total | None
    # False where Moodle gave no participant list, and so no last access.
    listed: bool = True
    completed: bool | None = None


@dataclass
class Fetched:
    seats: list[Seat] = field(default_factory=list)
    # Moodle user id to student id.
    students: dict[int, str] = field(default_factory=dict)
    id_numbers: dict[int, str] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)
    read_completion: bool = False


def student_roles(site: Site) -> set[str]:
    return {role.strip().lower() for role in site.student_roles.split(",")}


def is_student(member: Member, roles: Collection[str]) -> bool:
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
    def __init__(self, service: Service, site: Site, links: Links) -> None:
        self.service, self.links, self.roles = service, links, student_roles(site)
        self.completion_calls = COMPLETION_CALLS if COMPLETION in service.functions else 0

    def fetch(self, unit: Unit) -> Fetched:
        fetched = Fetched()
        for course in unit.parts:
            seats = self._seats(unit, course, fetched)
            fetched.students |= self.links.resolve([seat.member for seat in seats])
            self._fill_switched_off(unit, [seat for seat in seats if seat.member.id in fetched.students], fetched)
            if course.tracks_completion and unit.begun and not unit.finished and self.completion_calls > 0:
                seats = self._with_completion(seats, fetched)
            fetched.seats += seats
        return fetched

    def _seats(self, unit: Unit, course: MoodleCourse, fetched: Fetched) -> list[Seat]:
        roster = {member.id: member for member in self.service.roster(course.pk)}
        students = {user: member for user, member in roster.items() if is_student(member, self.roles)}
        suspended = self.service.suspended(course.pk) if students else set()
        totals = self._totals(course, students.keys() - (suspended or set()), fetched)
        if suspended is None:
            suspended = students.keys() - totals
        if unit.finished:
            # Many sites end every enrolment with its course, and the whole report leaves those out.
            for user in (suspended & students.keys()) - totals.keys():
                totals |= self.service.grades_of(course.pk, user).totals
        seats = [Seat(member, course, user not in suspended, totals.get(user)) for user, member in students.items()]
        # The report lists active students alone, so it stands in for those whom the participant list hides.
        if unlisted := {user for user in totals if user not in roster or not roster[user].roles} - suspended:
            seats += [
                Seat(roster.get(u) or Member(u, totals[u].name), course, True, totals[u], False) for u in unlisted
            ]
            fetched.notes.add("Students are missing from the participant list: the role needs moodle/user:viewdetails")
        if not seats and any(roster[user].roles.isdisjoint(STAFF_ROLES) for user in totals.keys() & roster.keys()):
            raise MoodleError(GRADES, "people are graded, but none has a role that is listed under “Student roles”")
        gradebook.compare([seat.total for seat in seats if seat.total])
        if any(seat.total and seat.total.withheld for seat in seats):
            fetched.notes.add("Totals with hidden grades are unknown: the role needs moodle/grade:viewhidden")
        return seats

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

    def _fill_switched_off(self, unit: Unit, seats: list[Seat], fetched: Fetched) -> None:
        for member, course, _, total, *_ in seats:
            if not (total and total.columns_off and total.blank):
                continue
            if OVERVIEW in self.service.functions and (unit.finished or course.maximum):
                shown, points = self.service.overview(member.id).get(course.pk, ("", None))
                total.fill(shown, points, course.maximum)
            if total.blank and not course.maximum:
                fetched.notes.add("The user report's columns are switched off: give the course's maximum points")

    def _with_completion(self, seats: list[Seat], fetched: Fetched) -> list[Seat]:
        fetched.read_completion = True
        seats = list(seats)
        for place, seat in enumerate(seats):
            if seat.active and seat.member.id in fetched.students:
                try:
                    seats[place] = seat._replace(completed=self.service.completed(seat.course.pk, seat.member.id))
                except MoodleError as error:
                    if error.code == "usernotenroled":
                        continue
                    # Most courses have completion switched on and no criteria set.
                    if error.code != "nocriteriaset":
                        fetched.notes.add(f"Completion is unknown. {error}".rstrip("."))
                    break
                self.completion_calls -= 1
        return seats
