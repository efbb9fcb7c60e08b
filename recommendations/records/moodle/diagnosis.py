"""“Test connection”. Moodle does not list a token's capabilities, so they are told from a few courses' replies."""

from contextlib import closing
from dataclasses import dataclass, field

from recommendations.engine.errors import InputError
from recommendations.records.moodle import credentials
from recommendations.records.moodle.client import Client, MoodleError
from recommendations.records.moodle.fetching import is_student, student_roles
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.service import (
    COMPLETION,
    COURSES,
    GRADES,
    OPTIONAL,
    REQUIRED,
    ROSTER,
    MoodleUser,
    Service,
)

CAPABILITIES = {
    "moodle/course:view": "no course can be read",
    "moodle/course:viewhiddencourses": "hidden and archived courses vanish",
    "moodle/site:accessallgroups": "courses with separate groups cannot be read",
    "gradereport/user:view": "no grade can be read",
    "moodle/grade:viewall": "no grade can be read",
    "moodle/grade:viewhidden": "a total that includes a hidden grade is unknown",
    "moodle/user:viewdetails": "students vanish from participant lists, so there is no activity",
    "moodle/user:viewalldetails": "nobody is linked by username or ID number",
    "moodle/course:enrolreview": "participant lists cannot tell suspended enrolments, and may be refused",
    "report/completion:view": "course completion is unknown",
}
SAMPLED_COURSES = 6
SAMPLED_USERS = 30


@dataclass
class Diagnosis:
    site_name: str = ""
    errors: list[str] = field(default_factory=list)
    # Function or capability, with what is lost without it.
    missing: dict[str, str] = field(default_factory=dict)
    confirmed: set[str] = field(default_factory=set)

    @property
    def unconfirmed(self) -> dict[str, str]:
        """Capabilities that no sampled course put to the test."""
        return {name: loss for name, loss in CAPABILITIES.items() if name not in {*self.missing, *self.confirmed}}

    def found(self, capability: str, present: bool) -> None:
        if present:
            self.confirmed.add(capability)
        else:
            self.missing[capability] = CAPABILITIES[capability]


def diagnose(site: Site) -> Diagnosis:
    result = Diagnosis()
    try:
        with closing(Client(credentials.in_force(site), patient=False)) as client:
            service = Service(client)
            result.site_name = service.name or "Moodle"
            losses = dict.fromkeys(REQUIRED, "no sync can run") | OPTIONAL
            result.missing = {name: loss for name, loss in losses.items() if name not in service.functions}
            for course in _sample(service, result) if COURSES in service.functions else ():
                _try_course(service, site, course, result)
    except InputError as error:
        result.errors.append(str(error))
    return result


def _sample(service: Service, result: Diagnosis) -> list[MoodleCourse]:
    """A few courses of different kinds. Moodle needs minutes to list thousands, so known ones are asked for."""
    known = MoodleCourse.objects.filter(listed=True).values_list("pk", flat=True)
    hidden = list(known.filter(visible=False)[:20])
    found = service.courses([*known[:200], *hidden]) or service.courses()
    courses = [MoodleCourse(pk=pk, **fields) for pk, fields in sorted(found.items(), reverse=True)]
    if not courses:
        return []
    result.found("moodle/course:view", any(course.listed for course in courses))
    if not any(course.listed for course in courses):
        return []
    if (seen := not all(course.visible for course in courses)) or (hidden and found.keys().isdisjoint(hidden)):
        result.found("moodle/course:viewhiddencourses", seen)
    kinds = {(course.separate_groups, course.tracks_completion): course for course in courses}
    return list(dict.fromkeys([*kinds.values(), *courses]))[:SAMPLED_COURSES]


def _try_roster(service: Service, course: MoodleCourse, result: Diagnosis) -> list[MoodleUser] | None:
    if ROSTER not in service.functions:
        return None
    try:
        members = service.roster(course.pk, first=SAMPLED_USERS)
        result.found("moodle/course:enrolreview", service.suspended(course.pk) is not None)
    except MoodleError as error:
        if error.code != "nopermissions":
            raise
        result.found("moodle/course:enrolreview", False)
        return None
    return members


def _try_course(service: Service, site: Site, course: MoodleCourse, result: Diagnosis) -> None:
    members = _try_roster(service, course, result)
    students = [member for member in members or () if is_student(member, student_roles(site))]
    small = members is not None and len(members) < SAMPLED_USERS
    if students:
        result.found("moodle/user:viewdetails", True)
        result.found("moodle/user:viewalldetails", any(student.username for student in students))
    if COMPLETION in service.functions and course.tracks_completion and students:
        try:
            service.completed(course.pk, students[0].id)
            result.found("report/completion:view", True)
        except MoodleError as error:
            result.found("report/completion:view", error.code != "cannotviewreport")
    if GRADES not in service.functions:
        return
    try:
        report = service.grades_of(course.pk, members[0].id) if members and not small else service.grades(course.pk, 0)
    except MoodleError as error:
        if error.code == "notingroup":
            result.found("moodle/site:accessallgroups", False)
        elif error.code == "nopermissions":
            # Moodle names the capability in words alone.
            result.found("moodle/grade:viewall" if "other users" in error.detail else "gradereport/user:view", False)
        else:
            result.errors.append(f"{course}: {error}")
        return
    totals = report.totals.values()
    result.confirmed |= {"gradereport/user:view", "moodle/grade:viewall"}
    if course.separate_groups:
        result.found("moodle/site:accessallgroups", True)
    if small and report.totals.keys() - {member.id for member in members or ()}:
        result.found("moodle/user:viewdetails", False)
    if any(total.hidden or total.withheld for total in totals):
        result.found("moodle/grade:viewhidden", not any(total.withheld for total in totals))
