from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import named_courses
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.pipeline import advise
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.steering.preferences import Load, Preferences, pull, reweighted
from recommendations.engine.steering.selection import SteeredSet, Wishes
from recommendations.engine.timetable.weeks import WeekPlanner
from tests.support.college import college_tables

TABLES, DEFAULTS = college_tables(), Options().weights
COURSES = st.lists(st.sampled_from(TABLES.courses.course_id.tolist()), unique=True, max_size=6)
STUDENTS = st.sampled_from(["new", "steady", "waiting", "failed", "finishing", "done", "truncated"])
WEIGHTS = st.just(()) | st.tuples(*[st.integers(0, 100)] * 3)
DEPARTMENTS = st.sampled_from([(), ("Physics",), ("Computing", "Mathematics")])


@cache
def stored():
    return advise(TABLES, "2024.1", Options(method="hybrid", risk=False)).courses


@cache
def situation(student_id):
    history = History.of(TABLES, "2024.1")
    rows = stored()[stored().student_id == student_id].to_dict("records")
    return Eligibility(history.select(history.students.ids == student_id)), {row["course_id"]: row for row in rows}


def selection_of(eligibility, rows, limit, wishes):
    work, week = RemainingWork(eligibility, overview_of(eligibility)), WeekPlanner.of(eligibility.history)
    run_set = [course_id for course_id, row in rows.items() if row["in_set"]]
    return SteeredSet(work, rows, run_set, limit, True, DEFAULTS, week, wishes=wishes)


@settings(max_examples=300)
@given(STUDENTS, WEIGHTS, DEPARTMENTS, COURSES, COURSES, COURSES, st.integers(1, 30))
def test_no_wish_breaks_a_rule(student_id, weights, departments, wanted, extra, unwanted, limit):
    eligibility, rows = situation(student_id)
    credits = []
    for load in Load:
        wishes = Wishes(Preferences(weights, departments, load), wanted, extra, unwanted)
        selection = selection_of(eligibility, rows, limit, wishes)
        chosen = set(selection.chosen)
        assert all(eligibility.verdict(course_id).eligible for course_id in selection.worth)
        assert not selection.worth.keys() & set(unwanted)
        assert all(set(named_courses(eligibility.verdict(course_id).together)) <= chosen for course_id in chosen)
        assert not {"P2", "P2X"} <= chosen
        first = next((course_id for course_id in wanted if course_id in selection.worth), None)
        assert first in {None, "PHY", *chosen} or selection.load_of([first]) > limit
        credits.append(selection.load_of(chosen))
    assert credits == sorted(credits)
    assert credits[0] >= credits[1] / 2
    assert credits[-1] <= limit


def test_weights_take_over_by_degrees():
    assert (pull((), DEFAULTS), pull((40, 45, 15), DEFAULTS), pull((0, 0, 7), DEFAULTS)) == (0, 0, 1)
    assert 0 < pull((40, 45, 20), DEFAULTS) < 0.1
    rows = {
        "usual": {"worth": 0.9, "interest": 0.5, "timing": 0.9, "grade": 0.4},
        "easy": {"worth": 0.1, "interest": np.nan, "timing": 0.1, "grade": 1.0},
    }
    for weights, best in [((40, 45, 20), "usual"), ((0, 0, 100), "easy")]:
        worth = reweighted(rows, weights, pull(weights, DEFAULTS))
        assert max(worth, key=worth.get) == best


@pytest.mark.parametrize(
    ("usual", "pinned", "lighter"),
    [
        (["LAB", "BIG"], [], ["BIG"]),
        (["LAB", "BIG"], ["LAB"], ["LAB", "BIG"]),
        (["M2", "P2", "L2"], [], ["M2", "P2"]),
        (["M2", "P2", "L2", "LAB"], [], ["M2", "P2", "LAB"]),
        (["M2", "P2", "PHY", "LAB"], [], ["M2", "P2"]),
    ],
    ids=["the large course stays", "none is lighter", "the last goes", "a small one is too little", "corequisites"],
)
def test_a_lighter_load_goes_by_credits(usual, pinned, lighter):
    rows = {course: {"worth": 1 / rank, "in_set": True} for rank, course in enumerate(usual, 1)}
    wishes = Wishes(Preferences(load=Load.LIGHTER), pinned)
    eligibility = situation("steady")[0]
    assert selection_of(eligibility, rows, 40, wishes).chosen == lighter
