import pandas as pd
import pytest

from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.sets import choose_set
from tests.support.university import make_tables

TABLES = make_tables(
    courses="""
        course_id,credits,corequisites,equivalents
        A,5,,
        B,5,,
        SMALL,2,,
        TWIN,5,,A
        PHYS,5,MATH,
        MATH,5,,MATHB
        MATHB,5,,
        LAB,2,LECTURE,
        LECTURE,3,LAB,
        DONE,5,,
        BOOKED,4,,
    """,
    records="student_id,term,course_id,status\nS,2023.1,DONE,passed\nS,2023.2,BOOKED,registered",
)
ELIGIBILITY = Eligibility(History.of(TABLES, "2023.2"))


def chosen(eligibility, worth, limit, wanted=(), kept=(), **choices):
    index, eligible = eligibility.catalogue.index, eligibility.ids(eligibility.eligible)
    candidates = {index[name]: value for name, value in worth.items() if name in eligible}
    choices |= {"wanted": [index[name] for name in wanted], "kept": [index[name] for name in kept]}
    found = choose_set(RemainingWork(eligibility, overview_of(eligibility)), 0, candidates, limit, **choices)
    return [eligibility.catalogue.course_ids[course] for course in found.courses]


@pytest.mark.parametrize(
    ("worth", "limit", "choices", "expected"),
    [
        # Expected F1 is 2·0.9/3.9 = .46 with one course, 2·1.7/4.9 = .69 with two, and 2·1.9/5.9 = .64 with three.
        ({"A": 0.9, "B": 0.8, "SMALL": 0.2}, 30, {}, ["A", "B"]),
        ({"A": 0.0}, 30, {}, ["A"]),
        ({"A": 0.9, "B": 0.8, "SMALL": 0.7}, 11, {}, ["A", "SMALL"]),
        ({"A": 0.9}, 8, {}, []),
        ({"A": 0.9, "TWIN": 0.9, "DONE": 0.9, "BOOKED": 0.9, "GONE": 0.9}, 30, {}, ["A"]),
        ({"PHYS": 0.9, "MATH": 0.01}, 30, {}, ["PHYS", "MATH"]),
        ({"PHYS": 0.9, "MATHB": 0.01}, 30, {}, ["PHYS", "MATHB"]),
        ({"PHYS": 0.9, "MATH": 0.01}, 9, {}, ["MATH"]),
        ({"PHYS": 0.9, "A": 0.1}, 30, {}, ["A"]),
        ({"LAB": 0.9, "LECTURE": 0.1}, 30, {}, ["LAB", "LECTURE"]),
        ({"A": 0.9, "B": 0.8, "SMALL": 0.2}, 30, {"size": 3}, ["A", "B", "SMALL"]),
        ({"A": 0.9, "B": 0.8}, 30, {"size": 0}, ["A"]),
        ({"A": 0.9, "B": 0.8, "SMALL": 0}, 11, {"size": 3, "wanted": ["SMALL", "DONE"]}, ["SMALL", "A"]),
        ({"A": 0.9, "PHYS": 0, "MATH": 0.1}, 5, {"size": 3, "wanted": ["PHYS"]}, ["PHYS", "MATH"]),
        ({"A": 0.9, "LAB": 0, "LECTURE": 0}, 5, {"size": 3, "wanted": ["LAB"]}, ["LAB", "LECTURE"]),
        ({"A": 0.9, "B": 0.1, "SMALL": 0.2}, 30, {"size": 2, "kept": ["B", "SMALL"]}, ["B", "SMALL"]),
        ({"A": 0.9, "B": 0.1, "MATH": 0.2}, 30, {"size": 2, "kept": ["B", "SMALL"]}, ["B", "A"]),
        (
            {"A": 0.9, "B": 0.1, "SMALL": 0.2, "MATH": 0},
            30,
            {"size": 2, "kept": ["B", "SMALL"], "wanted": ["MATH"]},
            ["MATH", "SMALL"],
        ),
        ({"A": 0.9, "B": 0.3, "SMALL": 0.2}, 30, {"load": 9, "kept": ["B", "SMALL"]}, ["B"]),
        ({"A": 0.9, "B": 0.01, "SMALL": 0.01}, 30, {"load": 14}, ["A", "B"]),
    ],
)
def test_the_set(worth, limit, choices, expected):
    assert chosen(ELIGIBILITY, worth, limit, **choices) == expected


@pytest.mark.parametrize("column", ["corequisites", "equivalents"])
def test_forty_courses_that_all_name_each_other_take_no_long_search(column):
    names = [f"C{number}" for number in range(40)]
    courses = [{"course_id": name, column: " OR ".join(sorted(set(names) - {name}))} for name in names]
    tables = make_tables(
        courses=pd.DataFrame([*courses, {"course_id": "LAB", "corequisites": "C0"}]).assign(credits=5.0),
        records="student_id,term,course_id,status\nS,2023.1,DONE,passed",
    )
    worth = {"LAB": 0.9, "C7": 0.5} | {name: 0.01 for name in names if name != "C7"}
    expected = ["LAB", "C0", "C7"] if column == "corequisites" else ["LAB", "C7"]
    assert chosen(Eligibility(History.of(tables, "2023.2")), worth, 15) == expected
