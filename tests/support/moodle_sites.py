"""Small stand-in Moodle sites, and a sync against them."""

import json
import time

from recommendations.demo.webservices.site import Course, Enrolment, Item, User

DAY = 86_400
NOW = int(time.time())
ADA, BEN, CARLA, DEV = (
    User(3, "Ada Example", "ada", "S1"),
    User(4, "Ben Example", "ben", "S2"),
    User(5, "Carla Example", "carla", "S3"),
    User(6, "Dev Example", "dev", "S4"),
)
TEACHER = User(12, "Tina Example", "tina", "T1")
SEPTEMBER_2020, DECEMBER_2020 = 1598918400, 1608422400
# The role that release 1.0.0 documented, which may not view activities.
OLD_ROLE = {
    "webservice/rest:use",
    "moodle/course:view",
    "moodle/course:viewhiddencourses",
    "moodle/site:accessallgroups",
    "gradereport/user:view",
    "moodle/grade:viewall",
    "moodle/grade:viewhidden",
    "moodle/user:viewdetails",
    "moodle/user:viewalldetails",
    "moodle/course:enrolreview",
    "report/completion:view",
}


def recorded_calls(shared, scenario):
    return json.loads((shared / f"moodle/gradebooks/{scenario}.json").read_text())


def course(number, short_name, start, end, grades, **settings):
    """Coursework out of 40 and an exam out of 60. Each of `grades` is an `Enrolment`, or a user and their marks."""
    enrolments = [row if isinstance(row, Enrolment) else Enrolment(row[0], list(row[1:])) for row in grades]
    settings.setdefault("items", [Item("Coursework", 40), Item("Exam", 60)])
    return Course(
        number, short_name, start, end, enrolments=[*enrolments, Enrolment(TEACHER, role="editingteacher")], **settings
    )


def finished(number, short_name, *grades, **settings):
    return course(number, short_name, SEPTEMBER_2020, DECEMBER_2020, grades, **settings)


def running(number, short_name, *grades, **settings):
    return course(number, short_name, NOW - 60 * DAY, NOW + 60 * DAY, grades, **settings)


def sync(kind="usual"):
    from recommendations.records.moodle import starting

    return starting.run_here(kind, lambda stage: None)


def results(**filters):
    from recommendations.records.models import Record

    rows = Record.objects.filter(**filters).values_list("student_id", "course_id", "grade", "status")
    return {(student, course): (grade, status) for student, course, grade, status in rows}
