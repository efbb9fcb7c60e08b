"""A synthetic Moodle site for the term in progress of a records folder."""

import csv
import random
import time
import tomllib
from collections import defaultdict
from pathlib import Path

from recommendations.demo.webservices.site import Course, Enrolment, Item, Site, User
from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Status

DAY = 86_400
# The site is always seen in the tenth week of term, whatever the folder's dates.
DAYS_GONE, DAYS_LEFT = 65, 55
ITEMS = [*(Item(f"Problem set {n}", 10) for n in range(1, 5)), Item("Midterm", 20), Item("Exam", 40)]
# The problem sets and the midterm are marked by now; the exam is still to come.
MARKED = 5


def synthetic_site(folder: Path | str, seed: int = 0) -> Site:
    """A running Moodle course for each course that is in progress in a clean records folder.

    Marks follow each student's past grades. A few students, more often the weak ones, have stopped coming some weeks
    ago and have missed the work since. Some teachers hide their totals. Users have the `moodle_user_id` or `username`
    of students.csv; students with neither are left out. A sync of this site adds activity and changes no record.
    """
    folder, chance, now = Path(folder), random.Random(seed), int(time.time())
    stated = tomllib.loads((folder / "institution.toml").read_text(encoding="utf-8"))
    grades = stated["grades"]
    scale = GradeScale(grades["best"], grades["worst"], grades["pass"], grades.get("letters", {}))
    users = _users(_rows(folder / "students.csv"))
    qualities, classes = defaultdict(list), defaultdict(list)
    for row in _rows(folder / "records.csv"):
        if row.get("status") == Status.IN_PROGRESS and row["student_id"] in users:
            classes[row["term"], row["course_id"]].append(row["student_id"])
        elif scale.holds(points := scale.points(row["grade"])):
            qualities[row["student_id"]].append(scale.quality(points))

    habits = {}
    for student in sorted({student for students in classes.values() for student in students}):
        recent = qualities[student][-10:]
        level = 0.15 + 0.85 * sum(recent) / len(recent) if recent else chance.gauss(0.7, 0.12)
        gone = chance.random() < (0.2 if level < 0.55 else 0.02)
        habits[student] = (level, chance.uniform(18, 50) if gone else 0)

    catalogue = {row["course_id"]: row for row in _rows(folder / "courses.csv")}
    teacher = User(max((user.id for user in users.values()), default=1000) + 100_000, "Synthetic Teacher")
    courses = []
    for number, ((term, course_id), students) in enumerate(sorted(classes.items()), 2):
        entry, easiness = catalogue.get(course_id, {}), chance.gauss(0, 0.05)
        enrolments = [_enrolment(users[student], *habits[student], easiness, now, chance) for student in students]
        course = Course(number, f"{course_id} {term}", now - DAYS_GONE * DAY, now + DAYS_LEFT * DAY, ITEMS)
        course.name, course.id_number = entry.get("title") or course_id, course_id
        course.categories = (entry.get("department") or "Courses", term)
        course.enrolments = [*enrolments, Enrolment(teacher, role="editingteacher", last_access=now)]
        course.total_hidden = chance.random() < 0.15
        courses.append(course)
    return Site(courses, stated["name"])


def _enrolment(
    user: User, level: float, days_away: float, easiness: float, now: int, chance: random.Random
) -> Enrolment:
    enrolment = Enrolment(user, last_access=now - int((days_away + min(chance.expovariate(0.6), 9)) * DAY))
    for place, item in enumerate(ITEMS[:MARKED]):
        days_since_due = DAYS_GONE * (1 - (place + 1) / (MARKED + 0.5))
        missed = days_since_due < days_away or chance.random() < 0.1 * (1 - level)
        share = min(max(chance.gauss(level + easiness, 0.1), 0), 1)
        enrolment.grades.append(None if missed else round(2 * share * item.maximum) / 2)
        if not missed:
            enrolment.submitted.add(place)
    return enrolment


def _users(students: list[dict[str, str]]) -> dict[str, User]:
    given = {s["student_id"]: int(s["moodle_user_id"]) for s in students if s.get("moodle_user_id", "").isdecimal()}
    return {
        s["student_id"]: User(
            given.get(s["student_id"], number), s.get("name") or s["student_id"], s.get("username", ""), s["student_id"]
        )
        for number, s in enumerate(students, max(given.values(), default=1000) + 1)
        if s["student_id"] in given or s.get("username")
    }


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
