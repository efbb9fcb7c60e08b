"""Small degrees that are stated in a test, random rules, and the best allocation found by trying them all."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product

import pandas as pd
from hypothesis import strategies as st

from recommendations.engine.history import History
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.tables import Tables
from tests.support.plans import FALL25, rows
from tests.support.university import make_tables

EARLIER = "Spring 2025"


def degree_with(rules, courses, results="", minor=None, start=EARLIER, institution=None, **more):
    """The programme `P` with these `rules` by name, and its student `s`. Grades run from 0 to 10, and 5 passes.

    `results` are course ids, each with an optional `:grade` or `:status`, and an optional `@term` with `_` for spaces.
    """
    records = [("other", "Fall 2024", "Z", "8", "passed"), ("other", EARLIER, "Z", "8", "passed")]
    for result in results.split():
        result, _, term = result.partition("@")
        course_id, _, mark = result.partition(":")
        grade = mark if mark.isdigit() else "" if mark else "8"
        status = mark if not grade else "passed" if int(grade) >= 5 else "failed"
        records.append(
            ("s", term.replace("_", " ") or (FALL25 if mark == "registered" else EARLIER), course_id, grade, status)
        )
    stated = [("P", *row) for row in rules.items()] + [("M", *row) for row in (minor or {}).items()]
    ids = [line.split(",")[0] for line in rows(courses).splitlines()[1:]]
    tables = {
        "courses": rows(courses, "Z"),
        "records": pd.DataFrame(records, columns=["student_id", "term", "course_id", "grade", "status"]),
        "offerings": pd.DataFrame(product([EARLIER, FALL25], ids), columns=["term", "course_id"]),
        "students": rows("student_id,programme,start_term", f"s,P,{start}", "other,,Fall 2024"),
        "rules": pd.DataFrame(stated, columns=["programme", "requirement", "rule"])
        .rename_axis("position")
        .reset_index(),
    }
    if minor:
        tables["degrees"] = "programme,kind\nM,minor"
        tables["programmes"] = f"student_id,programme,from_term\ns,M,{start}"
    found = make_tables(**tables | more)
    frames = {name: getattr(found, name) for name in (tables | more)}
    return Tables.build(replace(found.institution, **institution), frames) if institution else found


def student_of(*arguments, **options):
    history = History.of(degree_with(*arguments, **options), FALL25)
    return PlanContext(history.select(history.students.ids == "s"))


CREDITS = {"A": 2, "B": 2, "C": 3, "D": 3, "E": 4, "F": 1}
CATALOGUE = rows("course_id,credits", *(f"{course_id},{credits}" for course_id, credits in CREDITS.items()))
GOOD = 7


@dataclass(frozen=True)
class Limit:
    at_least: bool
    amount: int
    courses: tuple[str, ...]

    def __str__(self):
        return f"; at {'least' if self.at_least else 'most'} {self.amount} courses from {', '.join(self.courses)}"


@dataclass(eq=False)
class Leaf:
    amount: int
    unit: str
    courses: tuple[str, ...]
    total: bool = False
    graded: bool = False
    limits: list[Limit] = field(default_factory=list)

    def __str__(self):
        own = f"{self.amount} {self.unit}{' in all' * self.total} from {', '.join(self.courses)}"
        return own + "".join(map(str, self.limits)) + f"; each graded {GOOD} or better" * self.graded


@dataclass(eq=False)
class Requirement:
    """`count` of its leaves. With `shares`, its courses may also count for the programme's other requirements."""

    count: int
    leaves: list[Leaf]
    shares: bool

    def __str__(self):
        own = (
            f"{self.count} of " + ", ".join(f"({leaf})" for leaf in self.leaves) if self.leaves[1:] else self.leaves[0]
        )
        return f"{own}{'; may share with any requirement' * self.shares}"


@dataclass(eq=False)
class Rules:
    """At most `shared` courses count for both the degree and the minor."""

    degree: list[Requirement]
    minor: Leaf | None
    shared: int

    @property
    def texts(self):
        minor = self.minor and {"Minor": f"{self.minor}; may share at most {self.shared} courses with other programmes"}
        return {"rules": {f"R{number}": str(one) for number, one in enumerate(self.degree)}, "minor": minor}

    def __repr__(self):
        return repr(self.texts)


def _some(among, least=1):
    return st.lists(st.sampled_from(among), min_size=least, unique=True).map(lambda chosen: tuple(sorted(chosen)))


@st.composite
def _leaves(draw, may_be_total=False):
    courses, unit = draw(_some(list(CREDITS), 2)), draw(st.sampled_from(["courses", "credits"]))
    limits = st.builds(Limit, st.booleans(), st.integers(1, 2), _some(courses))
    return Leaf(
        draw(st.integers(1, 2) if unit == "courses" else st.integers(2, 6)),
        unit,
        courses,
        total=may_be_total and draw(st.integers(0, 4)) == 4,
        graded=draw(st.integers(0, 4)) == 4,
        limits=draw(st.lists(limits, max_size=1)),
    )


@st.composite
def random_rules(draw):
    degree = []
    for size in draw(st.sampled_from([(1, 1), (1, 1, 1), (2, 1), (3,), (2, 2)])):
        leaves = [draw(_leaves(may_be_total=size == 1)) for _ in range(size)]
        degree.append(Requirement(draw(st.integers(1, size)), leaves, draw(st.integers(0, 4)) == 4))
    return Rules(degree, draw(st.none() | _leaves()), draw(st.integers(0, 1)))


def least_missing(rules, grades):
    """The credits that the degree misses at least, and those that the minor then does. `grades` are of passed courses."""
    home = {leaf: one for one in rules.degree for leaf in one.leaves}
    leaves = [*home, *filter(None, [rules.minor])]

    def may_share(first, second):
        if rules.minor in (first, second) or first.total or second.total:
            return True
        return home[first] is not home[second] and (home[first].shares or home[second].shares)

    def uses(course_id):
        able = [leaf for leaf in leaves if course_id in leaf.courses and (grades[course_id] >= GOOD or not leaf.graded)]
        subsets = (subset for size in range(len(able) + 1) for subset in combinations(able, size))
        return [subset for subset in subsets if all(may_share(*pair) for pair in combinations(subset, 2))]

    found = []
    for choice in product(*map(uses, grades)):
        shared = sum(rules.minor in own and any(one in home and not one.total for one in own) for own in choice)
        counted = {leaf: [c for c, own in zip(grades, choice, strict=True) if leaf in own] for leaf in leaves}
        gaps = {leaf: _gap(leaf, courses) for leaf, courses in counted.items()}
        if shared <= rules.shared and None not in gaps.values():
            degree = sum(sum(sorted(gaps[leaf] for leaf in one.leaves)[: one.count]) for one in rules.degree)
            found.append((degree, gaps.get(rules.minor, 0)))
    return min(found)


def _gap(leaf, counted):
    """None where a cap is broken. A missing course stands for the middle one of the credits that it could have."""

    def usual(courses):
        return sorted(map(CREDITS.get, courses))[len(courses) // 2]

    own = (
        (leaf.amount - len(counted)) * usual(leaf.courses)
        if leaf.unit == "courses"
        else leaf.amount - sum(map(CREDITS.get, counted))
    )
    gaps = [0, own]
    for limit in leaf.limits:
        within = sum(course_id in limit.courses for course_id in counted)
        if limit.at_least:
            gaps.append((limit.amount - within) * usual(limit.courses))
        elif within > limit.amount:
            return None
    return max(gaps)
