"""What a synthetic timetable does to the chances of taking its courses."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.history import History
from recommendations.engine.timetable.competing import share_of_hours, timetable_factors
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
    found = chances * share_of_hours(HISTORY, ANN, COURSES, chances)
    assert found == pytest.approx(weights @ sets / weights.sum())


def test_what_clashing_courses_lose_goes_to_those_that_fit():
    chances = np.array([0.6, 0.6, 0.5, 0.3, 0.0])
    found = chances * timetable_factors(HISTORY, ANN, COURSES, chances)
    assert found.sum() == pytest.approx(2, rel=0.02)
    assert found[0] == found[1] < 0.5 < found[2]
    assert found[3] > 0.3
    assert found[4] == 0


def test_a_student_does_not_compete_with_the_next_one():
    students, courses, chances = np.array([0, 0, 1, 1]), np.array([A, C, B, D]), np.array([0.75, 0.5, 0.5, 0.25])
    assert timetable_factors(HISTORY, students, courses, chances) == pytest.approx(1)


def test_without_sections_nothing_changes():
    history = History.of(make_tables(**RECORDS), "2024.2")
    assert timetable_factors(history, ANN, COURSES, np.linspace(1, 0, 5)).tolist() == [1] * 5
