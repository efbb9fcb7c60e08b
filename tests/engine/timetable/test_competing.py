"""What a synthetic timetable does to the chances of taking its courses."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.history import History
from recommendations.engine.timetable.competing import competition, share_of_hours, with_hours_freed
from recommendations.engine.timetable.weeks import WeekPlanner
from tests.support.university import make_tables

RECORDS = {
    "courses": "course_id\nA\nB\nC\nD\nE",
    "records": "student_id,term,course_id,status\nann,2024.1,D,failed\nbob,2024.1,D,failed",
}
# A, B and E clash with each other. C has a section that avoids them, and D has no hours.
SECTIONS = """
    term,course_id,section,days,starts,ends
    2024.2,A,1,Mon,08:00,10:00
    2024.2,B,1,Mon Wed,09:00,11:00
    2024.2,C,1,Mon,08:00,10:00
    2024.2,C,2,Fri,08:00,10:00
    2024.2,E,1,Mon,09:30,10:30
"""
HISTORY = History.of(make_tables(**RECORDS, sections=SECTIONS), "2024.2")
A, B, C, D, E = COURSES = np.array([HISTORY.catalogue.index[course_id] for course_id in "ABCDE"])
ANN = np.zeros(5, int)


@given(st.lists(st.floats(0.01, 0.95), min_size=5, max_size=5).map(np.array))
def test_the_shares_agree_with_weighing_every_set_that_has_no_clash(chances):
    sets = np.array([taken for taken in product((0, 1), repeat=5) if taken[0] + taken[1] + taken[4] <= 1])
    weights = np.where(sets, chances, 1 - chances).prod(axis=1)
    found = chances * share_of_hours(HISTORY, ANN, COURSES, chances).factor
    assert found == pytest.approx(weights @ sets / weights.sum())


@given(st.lists(st.floats(0.01, 0.95), min_size=5, max_size=5).map(np.array), st.sets(st.sampled_from(range(5))))
def test_barring_a_course_leaves_the_others_as_if_it_had_never_competed(chances, barred):
    is_left, hours = ~np.isin(range(5), list(barred)), share_of_hours(HISTORY, ANN, COURSES, chances)
    worth = dict(zip(COURSES[is_left], (chances * hours.factor)[is_left], strict=True))
    claims = {c: (own, everyones) for c, _, own, everyones in zip(COURSES, *hours, strict=True) if everyones}
    found = with_hours_freed(worth, claims, COURSES[~is_left], WeekPlanner.of(HISTORY), HISTORY.catalogue.course_ids)
    alone = chances * share_of_hours(HISTORY, ANN, COURSES, chances * is_left).factor
    assert list(found.values()) == pytest.approx(alone[is_left].tolist())


def test_what_clashing_courses_lose_goes_to_those_that_fit():
    chances = np.array([0.6, 0.6, 0.5, 0.3, 0.0])
    found = chances * competition(HISTORY, ANN, COURSES, chances).factor
    assert found.sum() == pytest.approx(2, rel=0.02)
    assert found[0] == found[1] < 0.5 < found[2]
    assert found[3] > 0.3
    assert found[4] == 0


def test_a_student_does_not_compete_with_the_next_one():
    students, courses, chances = np.array([0, 0, 1, 1]), np.array([A, C, B, D]), np.array([0.75, 0.5, 0.5, 0.25])
    assert competition(HISTORY, students, courses, chances).factor == pytest.approx(1)


def test_without_sections_nothing_changes():
    history = History.of(make_tables(**RECORDS), "2024.2")
    assert competition(history, ANN, COURSES, np.linspace(1, 0, 5)).factor.tolist() == [1] * 5
