"""One term of a tiny university, scored on paper."""

from types import SimpleNamespace

import pandas as pd
import pytest

from recommendations.engine.evaluation.past import Hindsight, PastTerm, View
from recommendations.engine.evaluation.replay import Replay
from recommendations.engine.evaluation.scoring import score
from recommendations.engine.history import History
from tests.support.university import make_tables

TABLES = make_tables(
    courses="course_id,credits\nA,1\nB,1\nC,1\nD,2\nE,3\nF,5\nG,4",
    offerings="term,course_id\n2024.2,D\n2025.1,E",
    waivers="student_id,course_id,kind\nann,G,met",
    running_totals="""
        student_id,term,course_id,as_of,grade
        ann,2024.1,A,2024-03-01,1
        ann,2024.1,A,2024-04-01,2
        ann,2024.1,A,2024-05-01,3
        ann,2024.2,C,2024-09-01,4
    """,
    students="""
        student_id,start_term,outcome,outcome_term
        gone,2024.1,left,2024.1
        done,2024.1,graduated,2024.2
        undated,2024.1,graduated,
        resting,2024.1,on_leave,2025.1
        later,2025.1,,
    """,
    records="""
        student_id,term,course_id,grade,status
        ann,2024.1,A,9,passed
        ann,2024.1,B,9,passed
        ann,2024.1,C,,absent
        ann,2024.2,C,9,passed
        ann,2024.2,D,6,passed
        ann,2024.2,E,2,failed
        ann,2025.1,E,7,passed
        bob,2024.1,A,6,passed
        bob,2024.2,B,3,failed
        gone,2024.1,A,5,passed
        done,2024.1,A,5,passed
        resting,2024.1,A,5,passed
        undated,2024.1,A,5,passed
        undated,2025.1,B,5,passed
        later,2025.1,A,,in_progress
    """,
)
TERM = PastTerm(Hindsight(TABLES), "2024.2")


def scored_in(view, in_set=(True, True, True, False, False)):
    listed = pd.DataFrame(
        {
            "student_id": "ann",
            "course_id": list("CFEDA"),
            "rank": [1, 2, 3, 4, 5],
            "in_set": in_set,
            "requirement": ["core", "", "core", "core", ""],
            "pass_probability": 0.5,
            "expected_grade": 5.0,
        }
    )
    advice = SimpleNamespace(courses=listed, risk=pd.DataFrame({"student_id": ["bob"], "risk": 0.7, "flagged": True}))
    return score(TERM, view, Replay({"ranker": listed}, advice, History.of(TERM.known(view), TERM.name), None))


@pytest.fixture(scope="module")
def scored():
    return scored_in(View.GRADES_KNOWN)


def test_nothing_from_the_term_on_is_known():
    known = TERM.known(View.GRADES_KNOWN)
    assert set(known.records.term) == {"2024.1"}
    assert set(known.offerings.term) == {"2024.2"}
    assert "later" not in set(known.students.student_id)
    assert known.students.student_id[known.students.outcome != ""].tolist() == ["gone"]
    assert known.waivers.empty


def test_before_grades_are_out_last_term_has_no_results_or_outcomes():
    known = TERM.known(View.IN_PROGRESS)
    assert set(zip(known.records.grade, known.records.status, strict=True)) == {("", "in_progress")}
    assert set(known.students.outcome) == {""}


def test_each_view_knows_the_totals_up_to_its_time_of_term():
    assert ["".join(TERM.known(view).running_totals.grade) for view in View] == ["", "1", "12", "123"]


@pytest.mark.parametrize("a_in_set", [False, True])
def test_a_retake_is_needless_if_it_was_in_the_set_and_the_course_was_then_passed(a_in_set):
    ann = scored_in(View.MID_TERM, [True] * 4 + [a_in_set]).students.set_index("student_id").loc["ann"]
    assert (ann.needless_retakes, ann.already_passed) == (a_in_set, 0)


def test_the_figures_of_one_student(scored):
    ann = scored.students.set_index("student_id").loc["ann"]
    # She took C, D and E, and the first three name C and E. Only C reached her average of 9.
    assert (ann.recall, ann.recall_well_graded) == (pytest.approx(2 / 3), 1)
    # The set is C, F and E, with 1 + 5 + 3 credits. She passed C and D.
    assert ann.set_f1 == pytest.approx(2 * 1 / (2 + 3))
    assert ann.open_requirement == pytest.approx(4 / 9)
    assert (ann.struggling, ann.already_passed) == (True, 1)


def test_a_student_without_advice_counts_against_it(scored):
    bob = scored.students.set_index("student_id").loc["bob"]
    assert (bob.recall, bob.empty_sets, bob.struggling) == (0, 1, False)
    assert pd.isna(bob.set_f1), "he passed nothing"


def test_graduates_and_students_on_leave_are_no_leavers(scored):
    left = scored.risks.set_index("student_id").left.to_dict()
    assert left == {"ann": False, "bob": True, "done": False, "resting": False, "undated": False}


def test_the_newest_term_cannot_tell_who_left():
    assert PastTerm(TERM.hindsight, "2025.1").left.empty
