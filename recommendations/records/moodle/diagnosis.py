"""“Test connection”. Moodle does not list a token's capabilities, so each is proved by a reply that needs it."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from recommendations.engine.errors import InputError
from recommendations.records.moodle import credentials
from recommendations.records.moodle.capabilities import ACTIVITY_KINDS, CAPABILITIES, FOR_GRADE_ITEMS
from recommendations.records.moodle.client import Client, MoodleError
from recommendations.records.moodle.coursework import CourseModule, conditions_in
from recommendations.records.moodle.fetching import is_student, student_roles
from recommendations.records.moodle.gradebook import Report
from recommendations.records.moodle.gradebook_reading import omitted_items
from recommendations.records.moodle.models import LastRead, MoodleCourse, Site
from recommendations.records.moodle.service import (
    ASSIGNMENT_USERS,
    CATEGORIES,
    COMPLETION,
    COURSES,
    GRADES,
    OPTIONAL,
    REQUIRED,
    ROSTER,
    CourseCategory,
    MoodleUser,
    Service,
)

SAMPLED_COURSES = 20
SAMPLED_USERS = 30
# No further course is tried after this long, because someone is waiting for the page.
SAMPLING_SECONDS = 15
# Moodle takes about 6 ms to list a course, so it is never asked for more than this many at once.
LISTED_AT_ONCE = 500
LISTING_CALLS = 6
# The token's user has no grades and completes nothing, so these conditions shut it out unless it may ignore them.
_UNMET_CONDITIONS = {"grade", "completion"}


@dataclass
class Diagnosis:
    site_name: str = ""
    errors: list[str] = field(default_factory=list)
    # Function or capability, with what is lost without it.
    missing: dict[str, str] = field(default_factory=dict)
    confirmed: set[str] = field(default_factory=set)
    # Grade items that Moodle keeps from the token, each with its course.
    omitted_items: list[str] = field(default_factory=list)

    @property
    def proved(self) -> list[str]:
        return [name for name in CAPABILITIES if name in self.confirmed and name not in self.missing]

    @property
    def suspects(self) -> dict[str, str]:
        """Moodle does not say what kind of activity an omitted item is, so any of these may be the cause."""
        return {name: loss for name, loss in FOR_GRADE_ITEMS.items() if self.omitted_items and self._is_open(name)}

    @property
    def unconfirmed(self) -> dict[str, str]:
        """Capabilities that no sampled course put to the test."""
        return {name: loss for name, loss in CAPABILITIES.items() if self._is_open(name) and name not in self.suspects}

    def found(self, capability: str, present: bool) -> None:
        if present:
            self.confirmed.add(capability)
        else:
            self.missing[capability] = CAPABILITIES[capability]

    def _is_open(self, capability: str) -> bool:
        return capability not in self.missing and capability not in self.confirmed


def diagnose(site: Site) -> Diagnosis:
    result, deadline = Diagnosis(), time.monotonic() + SAMPLING_SECONDS
    try:
        with closing(Client(credentials.in_force(site), patient=False)) as client:
            service = Service(client)
            Site.objects.update(token_refused=False)
            result.site_name = service.name or "Moodle"
            losses = dict.fromkeys(REQUIRED, "no sync can run") | OPTIONAL
            result.missing = {name: loss for name, loss in losses.items() if name not in service.functions}
            if CATEGORIES in service.functions:
                result.found("moodle/category:viewhiddencategories", service.sees_hidden_categories())
            trial = _Trial(service, site, result)
            for course in _sample(service, result) if COURSES in service.functions else ():
                trial.try_course(course)
                if time.monotonic() > deadline:
                    break
            trial.conclude()
    except InputError as error:
        result.errors.append(str(error))
        if isinstance(error, MoodleError) and error.token_refused:
            Site.objects.update(token_refused=True)
    return result


def _sample(service: Service, result: Diagnosis) -> list[MoodleCourse]:
    """Courses of different kinds: first those that the last sync could not read in full, then the newest."""
    known = MoodleCourse.objects.filter(listed=True).values_list("pk", flat=True)
    hidden = list(known.filter(visible=False)[:20])
    troubled = [int(pk) for read in LastRead.objects.filter(role_too_narrow=True)[:3] for pk in read.sources]
    newest = max(known, default=0)
    ids = [*troubled, *hidden, *known[:200], *range(newest + 1, newest + 200)] if newest else []
    found: dict[int, dict[str, Any]] = {}
    for search in islice(_searches(ids, service.categories()), LISTING_CALLS):
        found |= service.courses({}, **search)
        if len(found) >= SAMPLED_COURSES:
            break
    courses = [MoodleCourse(pk=pk, **fields) for pk, fields in sorted(found.items(), reverse=True)]
    if not courses:
        return []
    result.found("moodle/course:view", any(course.listed for course in courses))
    if not any(course.listed for course in courses):
        return []
    if (seen := not all(course.visible for course in courses)) or (hidden and found.keys().isdisjoint(hidden)):
        result.found("moodle/course:viewhiddencourses", seen)
    kinds = {(course.separate_groups, course.tracks_completion): course for course in courses}
    first = [course for course in courses if course.pk in troubled]
    return list(dict.fromkeys([*first, courses[0], *kinds.values(), *courses]))[:SAMPLED_COURSES]


def _searches(ids: list[int], categories: Mapping[int, CourseCategory]) -> Iterator[dict[str, object]]:
    """Ways to list a few courses. Listing all of them takes Moodle longer than a page can wait."""
    if ids:
        yield {"field": "ids", "value": ",".join(map(str, ids))}
    small = [number for number, category in categories.items() if 0 < category.courses <= LISTED_AT_ONCE]
    for number in sorted(small, reverse=True)[: LISTING_CALLS // 2]:
        yield {"field": "category", "value": number}
    # Old courses may have been deleted, so each range of ids is sparser and reaches further than the last.
    for step in (1, 10, 100, 1000):
        yield {"field": "ids", "value": ",".join(map(str, range(2, 2 + step * LISTED_AT_ONCE, step)))}


class _Trial:
    """Reads sampled courses as a sync would, and notes what each reply proves."""

    def __init__(self, service: Service, site: Site, result: Diagnosis) -> None:
        self.service, self.roles, self.result = service, student_roles(site), result
        self._students: list[MoodleUser] = []
        self._modules: list[CourseModule] = []
        self._refused_assignments = False

    def try_course(self, course: MoodleCourse) -> None:
        users = self._roster(course)
        students = [user for user in users or () if is_student(user, self.roles)]
        self._students += students
        if COMPLETION in self.service.functions and course.tracks_completion and students:
            self._try_completion(course, students[0])
        report = self._grades(course, users) if GRADES in self.service.functions else None
        if report and report.totals:
            self._try_activities(course, report)

    def conclude(self) -> None:
        if students := self._students:
            self.result.found("moodle/user:viewdetails", True)
            self.result.found("moodle/user:viewalldetails", any(student.username for student in students))
            self.result.found("moodle/site:viewuseridentity", any(student.email for student in students))
            self.result.found("moodle/course:viewhiddenuserfields", any(each.last_access_known for each in students))
        if self._modules:
            # A site that has restricted access switched off shows no restrictions, so one hidden activity is proof too.
            proved = any(module.shows_restriction or module.hidden for module in self._modules)
            self.result.found("moodle/course:viewhiddenactivities", proved)
        if self._refused_assignments and "mod/assign:view" not in self.result.confirmed:
            self.result.found("mod/assign:view", False)

    def _roster(self, course: MoodleCourse) -> list[MoodleUser] | None:
        if ROSTER not in self.service.functions:
            return None
        try:
            users = self.service.roster(course.pk, first=SAMPLED_USERS)
            self.result.found("moodle/course:enrolreview", self.service.suspended(course.pk) is not None)
        except MoodleError as error:
            if error.code != "nopermissions":
                raise
            self.result.found("moodle/course:enrolreview", False)
            return None
        return users

    def _try_completion(self, course: MoodleCourse, student: MoodleUser) -> None:
        try:
            self.service.completed(course.pk, student.id)
            self.result.found("report/completion:view", True)
        except MoodleError as error:
            self.result.found("report/completion:view", error.code != "cannotviewreport")

    def _grades(self, course: MoodleCourse, users: list[MoodleUser] | None) -> Report | None:
        service, result = self.service, self.result
        small = users is not None and len(users) < SAMPLED_USERS
        try:
            report = service.grades_of(course.pk, users[-1].id) if users and not small else service.grades(course.pk, 0)
        except MoodleError as error:
            if error.code == "notingroup":
                result.found("moodle/site:accessallgroups", False)
            elif error.code == "nopermissions":
                # Moodle names the capability only in the words of its message.
                result.found(
                    "moodle/grade:viewall" if "other users" in error.detail else "gradereport/user:view", False
                )
            else:
                result.errors.append(f"{course}: {error}")
            return None
        result.confirmed |= {"gradereport/user:view", "moodle/grade:viewall"}
        if course.separate_groups:
            result.found("moodle/site:accessallgroups", True)
        if small and report.totals.keys() - {user.id for user in users or ()}:
            result.found("moodle/user:viewdetails", False)
        totals = report.totals.values()
        if any(total.hidden or total.withheld for total in totals):
            result.found("moodle/grade:viewhidden", not any(total.withheld for total in totals))
        return report

    def _try_activities(self, course: MoodleCourse, report: Report) -> None:
        service, result, items = self.service, self.result, report.items.values()
        outline = service.outline(course.pk)
        if outline and (omitted := omitted_items(service, course.pk, report, outline)):
            result.omitted_items += [f"“{name}” in {course}" for name in omitted]
            assignments = service.assignments(course.pk)
            self._refused_assignments |= bool(assignments and assignments.refused)
        assignment = next((item for item in items if item.module == "assign"), None)
        if assignment and ASSIGNMENT_USERS in service.functions:
            result.found("mod/assign:viewgrades", service.hand_ins(assignment.instance) is not None)
        # A lesson's item is in the report whether or not the token may view the lesson.
        kinds = {item.module for item in items} - {"lesson"}
        if (modules := service.contents(course.pk)) is not None:
            kinds |= {module.kind for module in modules.values() if module.open_to_token}
            if any(item.module not in ("", "lesson") and item.course_module not in modules for item in items):
                result.found("moodle/course:viewhiddensections", False)
            self._modules += modules.values()
            for module in modules.values():
                if module.in_hidden_section:
                    result.found("moodle/course:viewhiddensections", True)
                if module.restriction and conditions_in(module.restriction) <= _UNMET_CONDITIONS:
                    result.found("moodle/course:ignoreavailabilityrestrictions", module.open_to_token)
        result.confirmed |= {f"mod/{kind}:view" for kind in kinds & ACTIVITY_KINDS.keys()}
