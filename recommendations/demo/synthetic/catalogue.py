"""A synthetic catalogue: departments, courses with their rules and hidden traits, and degree programmes."""

from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from recommendations.demo.synthetic.subjects import BRANCHES, GENERAL_STUDIES, SUBJECTS, Subject

CALCULUS, ALGEBRA, STATISTICS = "MATH101", "MATH102", "MATH210"
# Statistics had this code in the first half of the records.
OLD_STATISTICS = "MATH201"
CREDIT_RULES = {"60 credits": 60, "90 credits": 90, "120 credits": 120}
# The credits that each group of a programme asks for. The core asks for all of its courses.
GROUPS = {"core": np.inf, "electives": 48, "general studies": 12}

# Semester, credits and prerequisites of a department's core. A prerequisite is an AND of ORs; a number is an
# earlier row. The third row is a lab that goes with the first, and the last is the thesis.
CORE: tuple[tuple[int, int, list[list[int | str]]], ...] = (
    (1, 6, []),
    (1, 6, []),
    (1, 3, []),
    (2, 6, [[0]]),
    (2, 6, [[1]]),
    (2, 6, [[0, 1]]),
    (3, 6, [[3]]),
    (3, 6, [[3], [4]]),
    (3, 6, [[5]]),
    (4, 6, [[6], [7, 8]]),
    (4, 6, [[7]]),
    (4, 6, [[STATISTICS]]),
    (5, 6, [[9]]),
    (5, 6, [[10, "90 credits"]]),
    (6, 12, [[12], ["120 credits"]]),
)
LAB, SEASONAL_CORE = 2, (8, 13)
TOPICS = 12
# Title, credits and description of the electives on a topic. The first form is the one that the others build on.
FORMS = (
    ("{}", 4, "The main ideas and methods of {topic}, for students interested in {theme}."),
    ("Advanced {}", 4, "Current problems in {topic}, and their place in {theme}."),
    ("Seminar in {}", 2, "Read, present and discuss recent work on {topic} and {theme}."),
    ("Project in {}", 4, "A team project that applies {topic} to a real question in {theme}."),
)
SHARED_COURSES = 16
SMALLEST_DEPARTMENT = len(CORE) + TOPICS + 1


@dataclass
class Course:
    course_id: str
    title: str
    department: str
    credits: int
    description: str
    semester: int
    needs: list[list[str]]
    # Whether it runs in each term.
    offered: np.ndarray
    corequisite: str = ""
    # What no table shows: which taste it serves (-1 for none), how hard, how mathematical and how well liked it is.
    theme: int = -1
    difficulty: float = 0.0
    mathematical: float = 0.0
    appeal: float = 0.0

    @property
    def prerequisites(self) -> str:
        bracket = "({})" if len(self.needs) > 1 else "{}"
        return " AND ".join(bracket.format(" OR ".join(any_)) if len(any_) > 1 else any_[0] for any_ in self.needs)


class Department(NamedTuple):
    name: str
    core: list[Course]
    electives: list[Course]


class Programme(NamedTuple):
    name: str
    department: str
    groups: dict[str, list[Course]]


class SyntheticCatalogue:
    def __init__(self, programmes: int, courses: int, terms: int, random: np.random.Generator) -> None:
        self.terms, self.random = terms, random
        self.courses: list[Course] = []
        foundations, general = self._foundations(), self._general_studies()
        own = courses - SHARED_COURSES
        sizes = map(len, np.array_split(np.arange(own), min(programmes, own // SMALLEST_DEPARTMENT)))
        departments = [self._department(number, size) for number, size in enumerate(sizes)]
        self.programmes = []
        for number in range(programmes):
            track, home = divmod(number, len(departments))
            major, minor = departments[home], departments[(home + track + 1) % len(departments)]
            guests = [course for course in minor.electives[:TOPICS] if minor is not major and _is_open(course)]
            groups = dict(zip(GROUPS, (foundations + major.core, major.electives + guests, general), strict=True))
            self.programmes.append(
                Programme(major.name + (f", track {track + 1}" if track else ""), major.name, groups)
            )

    def _add(self, course: Course, difficulty: float, mathematical: float) -> Course:
        course.difficulty = self.random.normal(difficulty, 0.35)
        course.mathematical = self.random.normal(mathematical, 0.3)
        self.courses.append(course)
        return course

    def _every(self, period: int) -> np.ndarray:
        return np.arange(self.terms) % period == self.random.integers(period)

    def _foundations(self) -> list[Course]:
        rows = (
            (CALCULUS, "Calculus", 6, "Limits, derivatives and integrals, with applications.", 1),
            ("GEN101", "Academic Writing", 3, "Finding sources, building an argument and revising a text.", 1),
            ("GEN102", "Learning at University", 3, "Planning a term, taking notes and preparing for exams.", 1),
            ("GEN103", "Digital Skills", 3, "Spreadsheets, reference managers and looking after data.", 1),
            (ALGEBRA, "Linear Algebra", 6, "Vectors, matrices, linear maps and eigenvalues.", 2),
            (STATISTICS, "Statistics and Data Analysis", 6, "Probability, estimation, tests and regression.", 3),
        )
        courses = []
        for code, title, credits, description, semester in rows:
            department, traits = ("General Studies", (-0.5, -1.0)) if "GEN" in code else ("Mathematics", (0.5, 1.0))
            needs = [[CALCULUS]] if semester > 1 else []
            course = Course(code, title, department, credits, description, semester, needs, self._every(1))
            courses.append(self._add(course, *traits))
        return courses

    def _general_studies(self) -> list[Course]:
        courses: list[Course] = []
        for theme, (words, titles) in enumerate(GENERAL_STUDIES.items()):
            for period, title in enumerate(titles.split("; "), 1):
                description = f"A first course in {words}, open to students of every programme."
                code = f"GEN{110 + len(courses)}"
                course = Course(
                    code, title, "General Studies", 3, description, 3, [], self._every(min(period, 2)), theme=theme
                )
                course.appeal = self.random.normal(0, 0.5)
                courses.append(self._add(course, -0.5, -0.7))
        return courses

    def _department(self, number: int, size: int) -> Department:
        branch, which = divmod(number, len(SUBJECTS))
        campus, adjective = divmod(branch, len(BRANCHES))
        subject = SUBJECTS[which]
        name = f"{BRANCHES[adjective]} {subject.name}".strip() + (f", campus {campus + 1}" if campus else "")
        prefix = f"{subject.code}{branch + 1}-" if branch else subject.code
        hardness, mathematical = self.random.normal(0, 0.15), self.random.normal(0, 0.4)
        core: list[Course] = []
        for row, title in enumerate([*subject.core.split("; "), f"Thesis in {name}"]):
            semester, credits, rule = CORE[row]
            needs = [[core[part].course_id if isinstance(part, int) else part for part in any_] for any_ in rule]
            code = f"{prefix}{(semester + 1) // 2}{row + 1:02}"
            description = f"{title}: part of the core of {name}, usually taken in semester {semester}."
            offered = self._every(2 if row in SEASONAL_CORE else 1)
            course = Course(code, title, name, credits, description, semester, needs, offered)
            course.corequisite = core[0].course_id if row == LAB else ""
            core.append(self._add(course, hardness + (-0.5 if credits != 6 else 0.1), mathematical))
        electives = self._electives(subject, prefix, core, size - len(core))
        return Department(name, core, [self._add(course, hardness - 0.15, mathematical) for course in electives])

    def _electives(self, subject: Subject, prefix: str, core: list[Course], size: int) -> list[Course]:
        themes = [(theme, words, titles.split("; ")) for theme, (words, titles) in enumerate(subject.themes.items())]
        topics = [(theme, words, titles[place]) for place in range(4) for theme, words, titles in themes]
        courses: list[Course] = []
        for level, (theme, words, topic) in islice(((level, topic) for level in count() for topic in topics), size):
            series, form = divmod(level, len(FORMS))
            pattern, credits, description = FORMS[form]
            first_step = ("", "60 credits", core[3 + theme].course_id, core[6 + theme].course_id)[
                len(courses) % TOPICS // 3
            ]
            need = courses[-form * TOPICS].course_id if form else first_step
            course = Course(
                f"{prefix}{400 + len(courses)}",
                pattern.format(topic) + (f" {series + 1}" if series else ""),
                core[0].department,
                credits,
                description.format(topic=topic.lower(), theme=words),
                semester=6 if form else int(self.random.integers(4, 6)),
                needs=[[need]] if need else [],
                offered=self._every(self.random.choice([1, 2], p=[0.35, 0.65])),
                theme=theme,
                # A course that follows on from another draws those who took that one.
                appeal=self.random.normal(0.8 if form else 0, 0.7),
            )
            if level and self.random.random() < 0.25:
                course.offered[: self.random.integers(self.terms - 1)] = False
            courses.append(course)
        # Each department has a course that nobody has taken: it first runs in the term to advise.
        new, (_, words, _) = courses[-1], themes[courses[-1].theme]
        new.title, new.needs, new.semester = f"New Directions in {words.capitalize()}", [["60 credits"]], 5
        new.offered = np.arange(self.terms) == self.terms - 1
        return courses


def _is_open(course: Course) -> bool:
    """Whether students of other departments can meet its prerequisites."""
    return all(part in CREDIT_RULES for any_ in course.needs for part in any_)
