"""Each expected value is worked out on paper from the formulas in docs/methods.md."""

import numpy as np
import pytest

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.papers import hybrid
from tests.support.university import make_tables

TABLES = make_tables(
    students="student_id,programme\nme,P\nu,P\nv,Q\nw,P",
    courses="course_id,department\nA,arts\nB,science\nC,science\nD,science",
    offerings="term,course_id\n2025.1,C\n2025.1,D",
    records="""
        student_id,term,course_id,grade,status
        me,2024.2,A,8,passed
        me,2024.2,B,6,passed
        u,2024.1,A,9,passed
        u,2024.1,B,5,passed
        u,2024.2,C,7,passed
        v,2024.1,A,5,passed
        v,2024.1,B,9,passed
        v,2024.2,C,5,passed
        v,2024.2,D,5,passed
        w,2024.2,A,6,passed
    """,
)


@pytest.fixture(scope="module")
def me():
    history = History.of(TABLES, "2025.1")
    return hybrid.fit(history, Options()), Eligibility(history.select(history.students.ids == "me"))


def test_interest_is_the_weighted_share_of_similar_seniors(me):
    # I took (1, 1) courses by department; u took (1, 2) in my programme, v (1, 3) in another. w is no senior.
    u, v = 0.2 * 3 / 10**0.5 + 0.8, 0.2 * 4 / 20**0.5
    assert hybrid.components(*me).interest[0] == pytest.approx([1, 1, 1, v / (u + v)])


def test_timing_is_a_harmonic_mean(me):
    # Course 0 in semester 2: 2/8 of its best semester and 2/4 of that semester's best course, so 2 / (4 + 2).
    assert hybrid.timing_table(np.array([[8, 0], [2, 4]])).tolist() == [[1, 0], pytest.approx([1 / 3, 1])]
    assert hybrid.components(*me).timing[0] == pytest.approx([0, 0, 1, 2 / 3])


def test_pearson_uses_shared_courses_alone():
    centred = hybrid.Grades.of(History.of(TABLES, "2025.1")).centred()
    # Less our means, in A and B: I have (1, -1), u (2, -2), v (-1, 3), and w (0) in A alone.
    assert hybrid.pearson(centred[:1], centred[1:])[0] == pytest.approx([1, -4 / 20**0.5, 0])


def test_the_grade_is_biases_plus_neighbours_residuals(me):
    # The mean is 6.5, my bias 0.5, C's -0.5 and D's -1.5. Only u correlates, and has 7 for 6.5 in C: C is 7, D 5.5.
    assert hybrid.components(*me).grade[0, 2:] == pytest.approx([1, 5.5 / 7])


def test_the_score_is_the_mix_of_the_steering_columns(me):
    columns = hybrid.steering(*me, np.array([0, 0]), np.array([2, 3]))
    scores = hybrid.score(*me, Options(weights=(0.5, 0.3, 0.2)))
    assert scores.values[0, 2:] == pytest.approx(columns @ [0.5, 0.3, 0.2])
    assert scores.set_sizes.tolist() == [2]
