"""The web-service functions that Courserec calls, and their replies as plain values."""

import math
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from recommendations.records.moodle import gradebook
from recommendations.records.moodle.client import SITE_INFO, Client, MoodleError, Unavailable
from recommendations.records.moodle.names import one_line, plain

COURSES = "core_course_get_courses_by_field"
ROSTER = "core_enrol_get_enrolled_users"
GRADES = "gradereport_user_get_grade_items"
CATEGORIES = "core_course_get_categories"
USERS = "core_user_get_users_by_field"
OVERVIEW = "gradereport_overview_get_course_grades"
COMPLETION = "core_completion_get_course_completion_status"
REQUIRED = (SITE_INFO, COURSES, ROSTER, GRADES)
OPTIONAL = {
    CATEGORIES: "only a course's own category can name its term",
    USERS: "nobody is linked by ID number",
    OVERVIEW: "totals are unknown where a teacher has switched off the user report's columns",
    COMPLETION: "course completion is unknown",
}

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
    last_access: datetime | None = None


class Service:
    """Making one asks Moodle what the token may call."""

    def __init__(self, client: Client) -> None:
        self._call = client.call
        self.name, self._home, self.functions = client.call(SITE_INFO, _site)

    def courses(self, ids: Collection[int] = ()) -> dict[int, dict[str, Any]]:
        """The fields of a `MoodleCourse` for each of these courses, or for all. There is no paging."""
        paths = {}
        if CATEGORIES in self.functions:
            try:
                paths = self._call(CATEGORIES, _category_paths, 60)
            except MoodleError as error:
                if isinstance(error, Unavailable) or not error.code:
                    raise
        chosen: dict[str, Any] = {"field": "ids", "value": ",".join(map(str, ids))} if ids else {}
        found = self._call(COURSES, partial(_courses, paths), 60 if ids else 300, **chosen)
        found.pop(self._home, None)
        return found

    def roster(self, course: int, first: int = 0) -> list[MoodleUser]:
        """Everyone enrolled, or the `first` few, with teachers and suspended enrolments."""
        fields = "id,fullname,username,idnumber,email,roles,lastcourseaccess"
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

    def _enrolled(self, course: int, first: int, **options: object) -> list[MoodleUser]:
        found: dict[int, MoodleUser] = {}
        start = 0
        while True:
            paged = options | {"limitfrom": start, "limitnumber": first or ROSTER_PAGE}
            listed = [{"name": name, "value": value} for name, value in paged.items()]
            page, known = self._call(ROSTER, _members, 10, courseid=course, options=listed), len(found)
            found |= {member.id: member for member in page}
            # A page comes back short of its limit, though not by half, when Moodle hides a few people's details.
            if first or len(found) == known or len(page) < ROSTER_PAGE / 2:
                return list(found.values())
            start += ROSTER_PAGE - ROSTER_OVERLAP


def _site(reply: Mapping[str, Any]) -> tuple[str, int, set[str]]:
    return plain(reply.get("sitename")), int(reply.get("siteid", 1)), {f["name"] for f in reply["functions"]}


def _time(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < 2**37 else None


def _listed(reply: Any) -> list[Any]:
    if not isinstance(reply, list):
        raise TypeError
    return reply


def _category_paths(reply: Any) -> dict[int, list[str]]:
    names = {str(category["id"]): plain(category["name"]) for category in _listed(reply)}
    return {c["id"]: [names[step] for step in reversed(c["path"].split("/")) if step in names] for c in reply}


def _courses(paths: Mapping[int, list[str]], reply: Mapping[str, Any]) -> dict[int, dict[str, Any]]:
    courses = {}
    for course in _listed(reply["courses"]):
        if course.get("format") == "site":
            continue
        courses[int(course["id"])] = fields = {
            "short_name": plain(course["shortname"]),
            "title": plain(course["fullname"]),
            "categories": paths.get(course.get("categoryid")) or [plain(course.get("categoryname"))],
            "starts_at": _time(course.get("startdate")),
            "ends_at": _time(course.get("enddate")),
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
            _time(user.get("lastcourseaccess")),
        )
        for user in _listed(reply)
    ]


def _overview(reply: Mapping[str, Any]) -> dict[int, tuple[str, float | None]]:
    return {
        row["courseid"]: (str(row["grade"]), None if row["rawgrade"] is None else float(row["rawgrade"]))
        for row in reply["grades"]
    }
