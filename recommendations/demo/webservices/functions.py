"""The web-service functions, each a method under Moodle's name for it."""

import json
from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

from recommendations.demo.webservices import activities, reports
from recommendations.demo.webservices.aggregation import grades_of
from recommendations.demo.webservices.site import Course, Enrolment, Item, Site, User

Form = Mapping[str, str]
_ROLE_IDS = {"manager": 1, "editingteacher": 3, "teacher": 4, "student": 5}
_CAPABILITY_NAMES = {"moodle/grade:viewall": "View grades of other users"}


class Refusal(Exception):
    """Moodle sends its errors with HTTP 200."""

    def __init__(self, code: str, message: str = "") -> None:
        self.body = {"exception": "core\\exception\\moodle_exception", "errorcode": code, "message": message or code}


class Functions:
    def __init__(self, site: Site) -> None:
        self.site = site

    def names(self) -> list[str]:
        offered = (name for name in dir(self) if name.startswith(("core_", "gradereport_", "mod_")))
        return [name for name in offered if name not in self.site.missing_functions]

    def answer(self, form: Form) -> Any:
        try:
            if form.get("wstoken") != self.site.token:
                raise Refusal("invalidtoken", "Invalid token - token not found")
            if form.get("wsfunction") not in self.names() or not self._may("webservice/rest:use"):
                raise Refusal("accessexception", "Access control exception")
            return getattr(self, form["wsfunction"])(form)
        except (KeyError, ValueError):
            return Refusal("invalidparameter", "Invalid parameter value detected").body
        except Refusal as refusal:
            return refusal.body

    def core_webservice_get_site_info(self, form: Form) -> Any:
        functions = [{"name": name, "version": "2024100700"} for name in self.names()]
        return {
            "sitename": escape(self.site.name),
            "siteid": 1,
            "userid": 2,
            "version": "2024100700",
            "functions": functions,
        }

    def core_course_get_categories(self, form: Form) -> Any:
        ids, counts = self._category_ids(), Counter(course.categories for course in self.site.courses)
        hidden = {path for path in ids if self.site.hidden_categories & set(path)}
        sees_hidden = self._may("moodle/category:viewhiddencategories")
        shown = ids.keys() if sees_hidden else ids.keys() - hidden
        if form.get("criteria[0][key]") == "visible":
            if not sees_hidden:
                raise Refusal("criteriaerror", "Missing permissions to search on a criterion.")
            shown = ids.keys() - hidden if int(form["criteria[0][value]"]) else hidden
        return [
            {
                "id": number,
                "name": escape(path[-1]),
                "parent": ids.get(path[:-1], 0),
                "coursecount": counts[path],
                "depth": len(path),
                "path": "".join(f"/{ids[path[: depth + 1]]}" for depth in range(len(path))),
            }
            for path, number in ids.items()
            if path in shown
        ]

    def core_course_get_courses_by_field(self, form: Form) -> Any:
        categories = self._category_ids()
        home = {"id": 1, "fullname": escape(self.site.name), "shortname": "home", "categoryid": 0, "format": "site"}
        courses = [home, *(self._listed(c, categories[c.categories]) for c in self.site.courses if self._sees(c))]
        if key := {"id": "id", "ids": "id", "category": "categoryid"}.get(form.get("field", "")):
            wanted = set(form["value"].split(","))
            courses = [course for course in courses if str(course[key]) in wanted]
        return {"courses": courses, "warnings": []}

    def core_enrol_get_enrolled_users(self, form: Form) -> Any:
        course = self._course(form)
        options = {value: form[key.replace("[name]", "[value]")] for key, value in form.items() if "[name]" in key}
        enrolments = sorted(course.enrolments, key=lambda enrolment: enrolment.user.id)
        if options.get("onlysuspended"):
            self._need("moodle/course:enrolreview")
            enrolments = [enrolment for enrolment in enrolments if enrolment.suspended]
        if course.separate_groups and not self._may("moodle/site:accessallgroups"):
            return []
        page = enrolments[int(options.get("limitfrom", 0)) :][: int(options.get("limitnumber", 0)) or None]
        users = [
            self._participant(e) for e in page if self._may("moodle/user:viewdetails") or e.role == "editingteacher"
        ]
        fields = {"id", "fullname", *options.get("userfields", "").split(",")}
        return [{k: v for k, v in user.items() if k in fields or "userfields" not in options} for user in users]

    def core_user_get_users_by_field(self, form: Form) -> Any:
        values = {value for key, value in form.items() if key.startswith("values[")}
        users = {e.user.id: self._user(e.user) for course in self.site.courses for e in course.enrolments}
        return [user for user in users.values() if str(user.get(form["field"])) in values]

    def gradereport_user_get_grade_items(self, form: Form) -> Any:
        course = self._course(form)
        self._need("gradereport/user:view", "moodle/grade:viewall")
        if course.separate_groups and not self._may("moodle/site:accessallgroups"):
            raise Refusal("notingroup", "error/notingroup")
        if user := int(form.get("userid", 0)):
            enrolments = [e for e in course.enrolments if e.user.id == user] or [Enrolment(User(user, ""))]
        else:
            enrolments = [
                e for e in course.enrolments if e.role not in _ROLE_IDS.keys() - {"student"} and not e.suspended
            ]
        return {"usergrades": [reports.user_report(self.site, course, e) for e in enrolments], "warnings": []}

    def gradereport_user_get_grades_table(self, form: Form) -> Any:
        course = self._course(form)
        self._need("gradereport/user:view", "moodle/grade:viewall")
        return {"tables": [reports.grades_table(course, int(form["userid"]))], "warnings": []}

    def core_grades_get_grade_tree(self, form: Form) -> Any:
        course = self._course(form)
        self._need("moodle/grade:viewall")
        return json.dumps(reports.grade_tree(course, course.gradebook))

    def core_grades_get_gradeitems(self, form: Form) -> Any:
        course = self._course(form)
        items = [{"id": str(course.id_of(item)), "itemname": escape(item.name)} for item in course.items if item.graded]
        return {"gradeItems": items, "warnings": []}

    def core_course_get_contents(self, form: Form) -> Any:
        return activities.contents(self.site, self._course(form))

    def mod_assign_get_assignments(self, form: Form) -> Any:
        if form.get("includenotenrolledcourses") != "1":
            return {"courses": [], "warnings": []}
        course, warnings = activities.assignments(self.site, self._course({"courseid": form["courseids[0]"]}))
        return {"courses": [course], "warnings": warnings}

    def mod_assign_list_participants(self, form: Form) -> Any:
        return activities.participants(*self._assignment(form))

    def mod_assign_get_submission_status(self, form: Form) -> Any:
        course, item = self._assignment(form)
        own = (e.extensions for e in course.enrolments if e.user.id == int(form["userid"]))
        return {"lastattempt": {"extensionduedate": next(own, {}).get(course.items.index(item))}, "warnings": []}

    def mod_quiz_get_quiz_required_qtypes(self, form: Form) -> Any:
        _, item = self._activity(int(form["quizid"]))
        return {"questiontypes": ["essay" if item.essay else "multichoice"], "warnings": []}

    def gradereport_overview_get_course_grades(self, form: Form) -> Any:
        self._need("moodle/grade:viewall")
        grades = []
        for course in self.site.courses:
            for enrolment in course.enrolments:
                if enrolment.user.id == int(form["userid"]) and course.show_grades and self._sees(course):
                    total = grades_of(course, enrolment)[course.gradebook]
                    raw = None if total.points is None else f"{total.points:.5f}"
                    grades.append({"courseid": course.id, "grade": reports.displayed(course, total), "rawgrade": raw})
        return {"grades": grades, "warnings": []}

    def core_completion_get_course_completion_status(self, form: Form) -> Any:
        course = self._course(form)
        if not course.completion or not self._may("report/completion:view"):
            raise Refusal("cannotviewreport", "You cannot view this report")
        completed = any(e.completed for e in course.enrolments if e.user.id == int(form["userid"]))
        return {"completionstatus": {"completed": completed, "aggregation": 1, "completions": []}, "warnings": []}

    def _may(self, capability: str) -> bool:
        return capability in self.site.capabilities

    def _need(self, *capabilities: str) -> None:
        for capability in capabilities:
            if not self._may(capability):
                name = _CAPABILITY_NAMES.get(capability, capability)
                raise Refusal("nopermissions", f"Sorry, but you do not currently have permissions to do that ({name}).")

    def _sees(self, course: Course) -> bool:
        return course.visible or self._may("moodle/course:viewhiddencourses")

    def _course(self, form: Form) -> Course:
        number = int(form["courseid"])
        course = next((course for course in self.site.courses if course.id == number), None)
        if course is None:
            raise Refusal("invalidrecord", "Can't find data record in database table course.")
        if not self._sees(course) or not self._may("moodle/course:view"):
            raise Refusal("requireloginerror", "Course or activity not accessible.")
        return course

    def _activity(self, instance: int) -> tuple[Course, Item]:
        course = self._course({"courseid": str(instance // 1000)})
        item = next((item for item in course.items if course.id_of(item) == instance), None)
        if item is None or not self.site.shows(item):
            raise Refusal("requireloginerror", "Course or activity not accessible.")
        return course, item

    def _assignment(self, form: Form) -> tuple[Course, Item]:
        found = self._activity(int(form["assignid"]))
        if not self._may("mod/assign:viewgrades"):
            raise Refusal("nopermission")
        return found

    def _category_ids(self) -> dict[tuple[str, ...], int]:
        paths = {c.categories[: depth + 1] for c in self.site.courses for depth in range(len(c.categories))}
        return {path: number for number, path in enumerate(sorted(paths), 1)}

    def _listed(self, course: Course, category: int) -> dict[str, Any]:
        credits = {"name": "Credits", "shortname": "credits", "type": "text", "valueraw": course.credits}
        public = {
            "id": course.id,
            "fullname": escape(course.name or course.short_name, quote=False),
            "shortname": escape(course.short_name, quote=False),
            "categoryid": category,
            "categoryname": escape(course.categories[-1]),
            "customfields": [credits | {"value": course.credits or None}],
        }
        settings = {
            "format": "topics",
            "showgrades": int(course.show_grades),
            "startdate": course.start,
            "enddate": course.end,
            "visible": int(course.visible),
            "groupmode": int(course.separate_groups),
            "enablecompletion": int(course.completion),
        }
        return public | settings if self._may("moodle/course:view") else public

    def _participant(self, enrolment: Enrolment) -> dict[str, Any]:
        user = self._user(enrolment.user) | {"roles": [_role(enrolment.role)] if enrolment.role else []}
        if enrolment.group:
            user["groups"] = [{"id": enrolment.group, "name": f"Group {enrolment.group}"}]
        if not self.site.hides_last_access or self._may("moodle/course:viewhiddenuserfields"):
            user["lastcourseaccess"] = enrolment.last_access
        return user

    def _user(self, user: User) -> dict[str, Any]:
        details = {"username": user.username or f"user{user.id}", "idnumber": user.id_number}
        shown = {key: value for key, value in details.items() if value and self._may("moodle/user:viewalldetails")}
        if self._may("moodle/site:viewuseridentity"):
            shown["email"] = user.email or f"user{user.id}@example.edu"
        return {"id": user.id, "fullname": user.name, **shown}


def _role(name: str) -> dict[str, Any]:
    return {"roleid": _ROLE_IDS.get(name, 9), "name": "", "shortname": name, "sortorder": 0}
