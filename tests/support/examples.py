"""The three example degrees with other students: random ones, and their regulations written out plainly to check against."""

import csv
import random
import shutil
from itertools import combinations
from typing import NamedTuple

from tests.support.installation import ROOT

EXAMPLES = ROOT / "examples"
LETTERS = {"A": 4.0, "A-": 3.7, "B+": 3.3, "B": 3.0, "B-": 2.7, "C+": 2.3, "C": 2.0, "C-": 1.7, "D": 1.0, "F": 0.0}


class Result(NamedTuple):
    """`term` is a position in the example's terms."""

    term: int
    course_id: str
    grade: str
    status: str
    credits: str = ""


class Student(NamedTuple):
    results: list[Result]
    start: int = 0
    minor: bool = False


class Expected(NamedTuple):
    complete: bool
    credits: float
    average: float | None
    standing: str


def table(example, name):
    with (EXAMPLES / example / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(example, students, folder):
    """The example in `folder`, with these students, who are named by their keys, in the place of its own."""
    shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)
    terms, main = [row["term"] for row in table(example, "terms")], table(example, "degrees")[0]["programme"]
    records = [["student_id", "term", "course_id", "grade", "status", "credits", "attempt"]]
    for name, student in students.items():
        for number, (term, course_id, *rest) in enumerate(student.results):
            attempt = 1 + sum(other[:2] == (term, course_id) for other in student.results[:number])
            records.append([name, terms[term], course_id, *rest, attempt])
    tables = {
        "records": records,
        "students": [
            ["student_id", "programme", "start_term"],
            *([n, main, terms[s.start]] for n, s in students.items()),
        ],
        "programmes": [
            ["student_id", "programme", "from_term"],
            *([name, "MATHMINOR", terms[student.start]] for name, student in students.items() if student.minor),
        ],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def random_students(example, count, seed=0, terms=8, finished=True):
    """Most have nearly all that the degree asks for, with some courses left out, added, failed or repeated.

    Unless they are `finished`, they stop after any number of courses.
    """
    dice, regulation = random.Random(seed), REGULATIONS[example]
    catalogue, found = [row["course_id"] for row in table(example, "courses")], {}
    for number in range(count):
        slips, results = dice.choice([0, 0.02, 0.05, 0.15]), []
        start = dice.choice([0, 0, 0, *range(terms)]) if number else 0
        courses = [
            c for c in dict.fromkeys(regulation.typical(dice) + dice.sample(catalogue, 3)) if dice.random() >= slips
        ]
        courses = courses if finished else courses[: dice.randint(1, len(courses))]
        courses += ["MUS100"] * dice.randint(0, 5) * (example == "college")
        grades, transfers = dice.choice(regulation.grades), dice.choice([0, 0, 0.05, 0.5]) * (example == "college")
        for course_id in courses:
            statuses = ["transfer" if dice.random() < transfers else "passed"]
            while dice.random() < slips * 2:
                statuses.insert(
                    dice.choice([0, 0, len(statuses)]), dice.choice(["failed", "absent", "withdrawn", "passed"])
                )
            credits = str(dice.randint(1, 4)) if course_id == "CS490" else ""
            for term, status in zip(sorted(dice.randrange(start, terms) for _ in statuses), statuses, strict=True):
                grade = {"passed": dice.choice(grades), "failed": regulation.worst}.get(status, "")
                results.append(Result(term, course_id, grade, status, credits))
        found[f"s{number}"] = Student(
            sorted(results, key=lambda one: one.term), start, example == "college" and number % 2
        )
    return found


def _passed(student):
    return {one.course_id for one in student.results if one.status in ("passed", "transfer")}


def _graded(student, worst):
    """Each attempt that has a grade, with its points."""
    attempts = (one for one in student.results if one.status in ("passed", "failed", "absent") and one.grade != "P")
    return [(one, LETTERS.get(grade) if (grade := one.grade or worst) in LETTERS else float(grade)) for one in attempts]


def _mean(pairs):
    return round(sum(c * points for c, points in pairs) / sum(c for c, _ in pairs), 10) if pairs else None


def _numbered(prefix, count):
    return [f"{prefix}{number:02}" for number in range(1, count + 1)]


class College:
    worst = "F"
    grades = (["A", "A-", "B"], ["A", "B+", "B", "B-", "C"], [*list(LETTERS)[:-1], "P"], ["C+", "C", "C-"])
    CORE = ("CS111", "CS112", "CS216", "CS221", "CS301", "CS440")
    INSIDE, OUTSIDE = ("CS322", "CS360", "CS371", "CS374", "CS490"), ("BIO251", "MATH353", "PHY240")
    SCIENCE = ("BIO111", "BIO251", "PHY111", "PHY240")
    MATH = ("MATH111", "MATH112", "MATH211", "MATH212", "MATH215", "MATH353")

    def typical(self, dice):
        chosen = [*self.CORE, dice.choice(["CS201", "MATH215"]), "ENG101", dice.choice(["ART101", "MUS100"])]
        chosen += dice.sample(self.INSIDE, dice.randint(1, 3)) + dice.sample(self.OUTSIDE, dice.randint(0, 2))
        chosen += dice.sample(self.SCIENCE, 2) + dice.sample(self.MATH, dice.randint(4, 6))
        return chosen + _numbered("FREE", dice.randint(11, 16))

    def audit(self, student, latest):
        def worth(one):
            return float(one.credits or (2 if one.course_id == "MUS100" else 4))

        def earned(statuses):
            own = [one for one in student.results if one.status in statuses]
            once = {one.course_id: worth(one) for one in own if one.course_id != "MUS100"}
            return sum(once.values()) + min(8, sum(2 for one in own if one.course_id == "MUS100"))

        passed, graded = _passed(student), _graded(student, self.worst)
        counted = {
            n if one.course_id == "MUS100" else one.course_id: (worth(one), p) for n, (one, p) in enumerate(graded)
        }
        average, credits = _mean(counted.values()), earned(("passed", "transfer"))
        good = {one.course_id for one, points in graded if points >= 1.7}
        good |= {one.course_id for one in student.results if one.status == "transfer"}
        inside, outside = len(passed.intersection(self.INSIDE)), passed.intersection(self.OUTSIDE)
        complete = all(
            [
                credits >= 128 and earned(("passed",)) >= 64,
                average is not None and average >= 2,
                good.issuperset(self.CORE),
                passed & {"CS201", "MATH215"},
                inside + bool(outside) >= 3,
                "ENG101" in passed and passed & {"ART101", "MUS100"} and passed & {"MATH111", "CS111"},
                len(passed.intersection(self.SCIENCE)) >= 2,
            ]
        )
        rest = credits, average, "probation" if average is not None and average < 2 else "good"
        found = {"CS": Expected(complete, *rest)}
        if student.minor:
            in_degree = ("MATH215" in passed and "CS201" not in passed) + (outside == {"MATH353"} and inside < 3)
            found["MATHMINOR"] = Expected(len(passed.intersection(self.MATH)) - max(in_degree - 1, 0) >= 5, *rest)
        return found


class German:
    worst = "5.0"
    grades = (["1.0", "1.3", "2.0"], ["2.7", "3.3", "4.0"])
    REQUIRED = {"TI1": 6, "PSE": 9, "MATHE": 18, "DSA": 9, "TI2": 6, "SEM": 3, "BA": 12}
    AI, SYSTEMS = ("AI1", "AI2", "AI3", "AI4"), ("SYS1", "SYS2", "SYS3", "SYS4")

    def typical(self, dice):
        chosen = dice.sample(self.AI, dice.randint(1, 4)) + dice.sample(self.SYSTEMS, dice.randint(0, 3))
        return [*self.REQUIRED, *chosen, *_numbered("W", dice.randint(13, 18))]

    def audit(self, student, latest):
        passed, best, failed = _passed(student), {}, {}
        for one, points in _graded(student, self.worst):
            if one.status == "passed":
                best[one.course_id] = min(points, best.get(one.course_id, 5))
            elif one.course_id not in best:
                failed[one.course_id] = failed.get(one.course_id, 0) + 1
        barred = any(count >= (2 if course_id == "BA" else 3) for course_id, count in failed.items())
        barred |= latest - student.start + 1 >= 3 and not passed >= {"TI1", "PSE"}
        credits = sum(self.REQUIRED.get(course_id, 6) for course_id in passed)
        specialised = any(len(passed.intersection(area)) >= 3 for area in (self.AI, self.SYSTEMS))
        complete = credits >= 180 and passed.issuperset(self.REQUIRED) and specialised and not barred
        average = _mean([(self.REQUIRED.get(course_id, 6), points) for course_id, points in best.items()])
        return {"INF": Expected(complete, credits, average, "barred" if barred else "good")}


class Modular:
    worst = "0"
    grades = (["5", "4.5", "4"], ["1", "2.5", "3.5"])
    DEPTH = ("CS3210", "CS3230", "CS3235", "CS3243", "CS3244", "CS4236", "CS4243", "CS4244", "CS4246")
    PAIRS = (("CS3201", "CS3202"), ("CS3216", "CS3217"), ("CS3281", "CS3282"))

    def typical(self, dice):
        chosen = [*dice.sample(["CS1010", "CS1101"], dice.randint(1, 2)), "CS2030", "CS2040"]
        chosen += dice.sample(self.DEPTH, dice.randint(5, 8))
        chosen += dice.choice([*self.PAIRS, *self.PAIRS, *combinations(sum(self.PAIRS, ()), 2)][:9])
        chosen += [dice.choice(["CP3880", "CP4101"]), *_numbered("GE10", dice.randint(6, 13))]
        return chosen + _numbered("UE20", dice.randint(5, 11))

    def audit(self, student, latest):
        def worth(course_id):
            return 12 if course_id.startswith("CP") else 4

        passed = _passed(student)
        earning = passed - {"CS1101"} if "CS1010" in passed else passed
        first_level = sum(4 for course_id in earning if course_id[2] == "1")
        credits = sum(map(worth, earning)) - max(first_level - 40, 0)
        depth = passed.intersection(self.DEPTH)
        complete = all(
            [
                credits >= 120,
                passed & {"CS1010", "CS1101"} and passed >= {"CS2030", "CS2040"},
                len(depth) >= 6 and sum(course_id[2] == "4" for course_id in depth) >= 3,
                any(passed.issuperset(pair) for pair in self.PAIRS),
                passed & {"CP3880", "CP4101"},
            ]
        )
        average = _mean([(worth(one.course_id), points) for one, points in _graded(student, self.worst)])
        return {"BCOMP": Expected(complete, credits, average, "good")}


REGULATIONS = {"college": College(), "german": German(), "modular": Modular()}
