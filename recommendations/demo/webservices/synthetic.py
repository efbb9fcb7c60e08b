"""A synthetic Moodle site for the term in progress of a records folder."""

import csv
import math
import random
import time
import tomllib
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from recommendations.demo.webservices.site import Course, Enrolment, Item, Site, User
from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Status

DAY = 86_400
# A term that is not about halfway through by its dates is shown in its tenth week.
MID_TERM_DAYS, DAYS_GONE, DAYS_LEFT = range(35, 141), 65, 40
WORK = [*((f"Problem set {n}", 10, "assign") for n in range(1, 5)), ("Midterm", 20, "quiz"), ("Exam", 40, "quiz")]
# The problem sets and the midterm are marked by now; the exam is still to come.
MARKED = 5


def synthetic_site(folder: Path | str, seed: int = 0) -> Site:
    """A running Moodle course, with assignments and quizzes, for each course in progress in a clean records folder.

    Marks follow each student's latest running total in the folder, or else their past grades. A few students, more often
    the weak ones, stopped coming some weeks ago and have missed the work since. Some teachers hide their totals. Users
    have the `moodle_user_id` or `username` of students.csv; students with neither are left out. A sync of this site adds
    activity and running totals, and changes no record.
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

    totals = sorted(_rows(folder / "running_totals.csv"), key=lambda row: row["as_of"])
    latest = {(row["term"], row["course_id"], row["student_id"]): scale.points(row["grade"]) for row in totals}
    hidden = {(row["term"], row["course_id"]) for row in totals if row.get("hidden") == "yes"}
    starts = {row["term"]: row.get("starts_on", "") for row in _rows(folder / "terms.csv")}
    catalogue = {row["course_id"]: row for row in _rows(folder / "courses.csv")}
    first_teacher = max((user.id for user in users.values()), default=1000) + 100_000
    courses = []
    for number, ((term, course_id), students) in enumerate(sorted(classes.items()), 2):
        entry, easiness, start = catalogue.get(course_id, {}), chance.gauss(0, 0.05), _start(starts.get(term, ""), now)
        course = Course(number, f"{course_id} {term}", start, now + DAYS_LEFT * DAY, _items(start, now))
        course.name, course.id_number = entry.get("title") or course_id, course_id
        course.categories = (entry.get("department") or "Courses", term)
        for student in students:
            (level, days_away), points = habits[student], latest.get((term, course_id, student), math.nan)
            level = scale.quality(points) if scale.holds(points) else level + easiness
            course.enrolments.append(_enrolment(users[student], course.items, level, now - days_away * DAY, chance))
        teacher = User(first_teacher + number, "Synthetic Teacher")
        course.enrolments.append(Enrolment(teacher, role="editingteacher", last_access=now))
        course.total_hidden = (term, course_id) in hidden if totals else chance.random() < 0.15
        courses.append(course)
    return Site(courses, stated["name"])


def _start(starts_on: str, now: int) -> int:
    start = int(datetime.fromisoformat(starts_on).replace(hour=12, tzinfo=UTC).timestamp()) if starts_on else now
    return start if (now - start) // DAY in MID_TERM_DAYS else now - DAYS_GONE * DAY


def _items(start: int, now: int) -> list[Item]:
    """Deadlines are spread evenly over the weeks so far, and each is marked two days later."""
    deadlines = [int(start + (now - start) * (place + 1) / (MARKED + 0.5)) for place in range(MARKED)]
    deadlines.append(now + (DAYS_LEFT - 7) * DAY)
    return [Item(*work, due=due, marked_at=due + 2 * DAY) for work, due in zip(WORK, deadlines, strict=True)]


def _enrolment(user: User, items: list[Item], level: float, came_until: float, chance: random.Random) -> Enrolment:
    enrolment = Enrolment(user, last_access=int(came_until - min(chance.expovariate(0.6), 9) * DAY))
    for item in items[:MARKED]:
        missed = item.due > came_until or chance.random() < 0.1 * (1 - level)
        share = min(max(chance.gauss(level, 0.1), 0), 1)
        enrolment.grades.append(None if missed else round(2 * share * item.maximum) / 2)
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
