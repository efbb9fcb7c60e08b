"""The web-service functions that Courserec calls, and their replies as plain values."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

from recommendations.records.moodle import coursework, grade_tree, gradebook
from recommendations.records.moodle.client import SITE_INFO, Client, MoodleError
from recommendations.records.moodle.values import listed, moment, one_line, plain

T = TypeVar("T")

COURSES = "core_course_get_courses_by_field"
ROSTER = "core_enrol_get_enrolled_users"
GRADES = "gradereport_user_get_grade_items"
CATEGORIES = "core_course_get_categories"
USERS = "core_user_get_users_by_field"
OVERVIEW = "gradereport_overview_get_course_grades"
COMPLETION = "core_completion_get_course_completion_status"
OUTLINE = "core_grades_get_grade_tree"
GRADED_ITEMS = "core_grades_get_gradeitems"
GRADES_TABLE = "gradereport_user_get_grades_table"
CONTENTS = "core_course_get_contents"
ASSIGNMENTS = "mod_assign_get_assignments"
ASSIGNMENT_USERS = "mod_assign_list_participants"
SUBMISSION = "mod_assign_get_submission_status"
QUESTION_TYPES = "mod_quiz_get_quiz_required_qtypes"
REQUIRED = (SITE_INFO, COURSES, ROSTER, GRADES)
# Each with what is lost without it. Finished courses are read again when one of these is added.
FOR_RESULTS = {
    OUTLINE: "results are unknown unless the items that Moodle shows add up to the course's maximum",
    GRADED_ITEMS: "results are unknown in a course where an activity's grading was switched off",
    GRADES_TABLE: "results are unknown where only the highest grade counts, as with a resit",
    CONTENTS: "due dates and work for other groups are unknown",
    ASSIGNMENTS: "an assignment that nobody used makes the results of its course unknown",
    ASSIGNMENT_USERS: "a draft counts as handed in, and extensions are unknown",
    QUESTION_TYPES: "a quiz whose essays nobody has marked is taken for one that nobody sat",
    OVERVIEW: "totals are unknown where a teacher has switched off the user report's columns",
}
OPTIONAL = FOR_RESULTS | {
    SUBMISSION: "work with an extension never counts as missed while the course runs",
    CATEGORIES: "only a course's own category can name its term",
    USERS: "nobody is linked by ID number",
    COMPLETION: "course completion is unknown",
}
# Moodle's codes for a call that this token may not make. Any other error may pass, and so must not shape a result.
_REFUSALS = {"accessexception", "invalidrecord", "nopermission", "nopermissions", "requireloginerror", "criteriaerror"}

ROSTER_PAGE = 1000
# Pages overlap, so that someone who leaves between two of them shifts nobody out of sight.
ROSTER_OVERLAP = 10
# Far below PHP's `max_input_vars`, beyond which form fields are dropped silently.
VALUES_PER_CALL = 200


class MoodleUser(NamedTuple):
    id: int
    name: str
    username: str = ""
    id_number: str = ""
    email: str = ""
    roles: frozenset[str] = frozenset()
    groups: frozenset[int] = frozenset()
    last_access: datetime | None = None
    # False where the site hides "Last access" from the token.
    last_access_known: bool = False


class CourseCategory(NamedTuple):
    # Innermost first.
    names: list[str]
    courses: int


class Service:
    """Making one asks Moodle what the token may call. A method for an optional function returns None if it may not."""

    def __init__(self, client: Client) -> None:
        self._call = client.call
        self.name, self._home, self.user_id, self.functions = client.call(SITE_INFO, _site)

    def categories(self) -> dict[int, CourseCategory]:
        return self._if_allowed(CATEGORIES, _categories, 60) or {}

    def sees_hidden_categories(self) -> bool:
        """Moodle refuses to search by visibility without moodle/category:viewhiddencategories."""
        return self._if_allowed(CATEGORIES, listed, 60, criteria=[{"key": "visible", "value": 0}]) is not None

    def courses(self, categories: Mapping[int, CourseCategory], **search: object) -> dict[int, dict[str, Any]]:
        """The fields of a `MoodleCourse` for all courses, or for those with a `field` and `value`. There is no paging."""
        found = self._call(COURSES, partial(_courses, categories), 60 if search else 300, **search)
        found.pop(self._home, None)
        return found

    def roster(self, course: int, first: int = 0) -> list[MoodleUser]:
        """Everyone enrolled, or the `first` few, with teachers and suspended enrolments."""
        fields = "id,fullname,username,idnumber,email,roles,lastcourseaccess,groups"
        return self._enrolled(course, first, userfields=fields)

    def suspended(self, course: int) -> set[int] | None:
        """Those whose enrolment is suspended or has ended. None where the role lacks moodle/course:enrolreview."""
        try:
            return {member.id for member in self._enrolled(course, 0, onlysuspended=1, userfields="id")}
        except MoodleError as error:
            if error.code == "nopermissions":
                return None
            raise

    def grades(self, course: int, students: int) -> gradebook.Report:
        """The report of all active students. Moodle takes about 60 ms for a student with 30 items."""
        return self._call(GRADES, gradebook.parse, 20 + students / 5, courseid=course)

    def grades_of(self, course: int, user: int) -> gradebook.Report:
        return self._call(GRADES, gradebook.parse, 20, courseid=course, userid=user)

    def outline(self, course: int) -> grade_tree.Outline | None:
        return self._if_allowed(OUTLINE, grade_tree.parse_outline, courseid=course)

    def graded_items(self, course: int) -> set[int] | None:
        return self._if_allowed(GRADED_ITEMS, lambda r: {int(item["id"]) for item in r["gradeItems"]}, courseid=course)

    def methods(self, course: int, user: int) -> dict[int, str]:
        """The aggregation method of each total, by row id. Any student's table shows them."""
        return self._if_allowed(GRADES_TABLE, grade_tree.parse_methods, 20, courseid=course, userid=user) or {}

    def contents(self, course: int) -> dict[int, coursework.CourseModule] | None:
        options = [{"name": "excludecontents", "value": 1}]
        return self._if_allowed(CONTENTS, coursework.parse_contents, 20, courseid=course, options=options)

    def assignments(self, course: int) -> coursework.Assignments | None:
        parse = coursework.parse_assignments
        return self._if_allowed(ASSIGNMENTS, parse, courseids=[course], includenotenrolledcourses=1)

    def hand_ins(self, assignment: int) -> dict[int, coursework.HandIn] | None:
        parse = coursework.parse_hand_ins
        return self._if_allowed(ASSIGNMENT_USERS, parse, 20, assignid=assignment, groupid=0, filter="", onlyids=1)

    def extension(self, assignment: int, user: int) -> datetime | None:
        """The reply also holds the student's own work, of which nothing is kept."""
        return self._if_allowed(SUBMISSION, _extension, assignid=assignment, userid=user)

    def question_types(self, quiz: int) -> list[str]:
        return self._if_allowed(QUESTION_TYPES, lambda reply: listed(reply["questiontypes"]), quizid=quiz) or []

    def overview(self, user: int) -> dict[int, tuple[str, float | None]]:
        """The displayed total and its points, by course."""
        return self._call(OVERVIEW, _overview, userid=user)

    def completed(self, course: int, user: int) -> bool:
        return self._call(COMPLETION, lambda r: bool(r["completionstatus"]["completed"]), courseid=course, userid=user)

    def holders(self, id_numbers: Sequence[str]) -> dict[str, set[int]]:
        """The users of the whole site who have each ID number."""
        found: dict[str, set[int]] = {id_number: set() for id_number in id_numbers}
        for start in range(0, len(id_numbers), VALUES_PER_CALL):
            for user in self._call(USERS, _members, field="idnumber", values=id_numbers[start:][:VALUES_PER_CALL]):
                found.get(user.id_number, set()).add(user.id)
        return found

    def _if_allowed(self, function: str, parse: Callable[[Any], T], seconds: float = 0, **parameters: Any) -> T | None:
        if function not in self.functions:
            return None
        try:
            return self._call(function, parse, seconds, **parameters)
        except MoodleError as error:
            if error.code not in _REFUSALS:
                raise
            if error.fatal:
                # A token that has just expired gets the same answer, and fails this call too.
                self._call(SITE_INFO, _site)
            return None

    def _enrolled(self, course: int, first: int, **options: object) -> list[MoodleUser]:
        found: dict[int, MoodleUser] = {}
        start = 0
        while True:
            paged = options | {"limitfrom": start, "limitnumber": first or ROSTER_PAGE}
            named = [{"name": name, "value": value} for name, value in paged.items()]
            page, known = self._call(ROSTER, _members, 10, courseid=course, options=named), len(found)
            found |= {member.id: member for member in page}
            # A page comes back short of its limit, though not by half, when Moodle hides a few people's details.
            if first or len(found) == known or len(page) < ROSTER_PAGE / 2:
                return list(found.values())
            start += ROSTER_PAGE - ROSTER_OVERLAP


def _site(reply: Mapping[str, Any]) -> tuple[str, int, int, set[str]]:
    functions = {function["name"] for function in reply["functions"]}
    return plain(reply.get("sitename")), int(reply.get("siteid", 1)), int(reply.get("userid", 1)), functions


def _categories(reply: Any) -> dict[int, CourseCategory]:
    names = {str(category["id"]): plain(category["name"]) for category in listed(reply)}
    return {
        category["id"]: CourseCategory(
            [names[step] for step in reversed(category["path"].split("/")) if step in names],
            category.get("coursecount", 0),
        )
        for category in reply
    }


def _courses(categories: Mapping[int, CourseCategory], reply: Mapping[str, Any]) -> dict[int, dict[str, Any]]:
    courses = {}
    for course in listed(reply["courses"]):
        if course.get("format") == "site":
            continue
        category = categories.get(course.get("categoryid"))
        courses[int(course["id"])] = fields = {
            "short_name": plain(course["shortname"]),
            "title": plain(course["fullname"]),
            "categories": category.names if category else [plain(course.get("categoryname"))],
            "starts_at": moment(course.get("startdate")),
            "ends_at": moment(course.get("enddate")),
            "credits": _credits(course.get("customfields") or []),
            "visible": bool(course.get("visible", True)),
            "shows_grades": bool(course.get("showgrades")),
            "tracks_completion": bool(course.get("enablecompletion")),
            "separate_groups": course.get("groupmode") == 1,
            # Moodle leaves the dates out where the role lacks moodle/course:view.
            "listed": "startdate" in course,
        }
        if "idnumber" in course:
            fields["id_number"] = one_line(course["idnumber"])
    return courses


def _credits(custom_fields: Sequence[Mapping[str, Any]]) -> float | None:
    values = (plain(f.get("value")) for f in custom_fields if f["shortname"].lower() in ("credits", "ects"))
    try:
        credits = float(next(values, "").replace(",", "."))
    except ValueError:
        return None
    return credits if 0 <= credits < math.inf else None


def _members(reply: Any) -> list[MoodleUser]:
    return [
        MoodleUser(
            int(user["id"]),
            one_line(user.get("fullname")),
            one_line(user.get("username")),
            one_line(user.get("idnumber")),
            one_line(user.get("email")),
            frozenset(role["shortname"].lower() for role in user.get("roles", ())),
            frozenset(int(group["id"]) for group in user.get("groups", ())),
            moment(user.get("lastcourseaccess")),
            "lastcourseaccess" in user,
        )
        for user in listed(reply)
    ]


def _extension(reply: Mapping[str, Any]) -> datetime | None:
    return moment(reply.get("lastattempt", {}).get("extensionduedate"))


def _overview(reply: Mapping[str, Any]) -> dict[int, tuple[str, float | None]]:
    return {
        row["courseid"]: (str(row["grade"]), None if row["rawgrade"] is None else float(row["rawgrade"]))
        for row in reply["grades"]
    }
