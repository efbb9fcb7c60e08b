"""Advice while the term runs, on synthetic records. S249 is in their first term, and takes A1, B1 and C1."""

import pandas as pd
import pytest

from recommendations.engine import reasons
from recommendations.engine.current_courses.expectations import Expectations
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.pipeline import advise
from tests.support.cohorts import TERMS, in_progress
from tests.support.totals import chains, changed_totals, rebuilt, with_totals

LATEST, ADVISED, STUDENT = TERMS[4], TERMS[5], "S249"
OPTIONS = Options(risk=False)


def with_own_totals(tables, **grades):
    totals = tables.running_totals
    own = totals.student_id == STUDENT
    return changed_totals(tables, own, grade=totals.course_id.map(grades))


TABLES = with_own_totals(in_progress(with_totals(chains()), LATEST), A1="1.0", B1="4.9", C1="9.0")
TOTALS = TABLES.running_totals


@pytest.fixture(scope="module")
def advice():
    return advise(TABLES, ADVISED, OPTIONS)


def rows_of(advice):
    return advice.courses[advice.courses.student_id == STUDENT].set_index("course_id").to_dict("index")


def expectations(advice, **stated):
    student = advice.students.set_index("student_id").loc[STUDENT].to_dict()
    return Expectations(History.of(TABLES.of_students([STUDENT]), ADVISED), student, stated)


def open_courses(expecting):
    eligibility = Eligibility(expecting.expected_history())
    return sorted(eligibility.ids(eligibility.eligible))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.courses, other.courses)
    pd.testing.assert_frame_equal(one.students, other.students)


def test_a_likely_retake_is_in_the_set_and_what_builds_on_it_is_plan_b(advice):
    rows = rows_of(advice)
    assert (rows["A1"]["in_set"], rows["A2"]["in_set"], rows["A2"]["plan_b"]) == (True, False, True)
    assert "if you need to retake it" in reasons.sentence(reasons.conditions_of(rows["A1"])[0])
    assert "C1" not in rows


def test_a_course_that_needs_a_doubtful_pass_gives_way_and_the_retake_is_in_reserve(advice):
    rows = rows_of(advice)
    assert rows["B2"]["score"] < 0.75 * rows["C2"]["score"]
    assert (rows["B1"]["plan_b"], rows["B1"]["if_retake"], rows["B1"]["in_set"]) == (True, True, False)


def test_with_no_word_from_the_student_the_runs_advice_stands(advice):
    expecting = expectations(advice)
    assert (expecting.current, expecting.retakes) == (["A1", "B1", "C1"], ["A1"])
    assert open_courses(expecting) == ["A1", "B2", "C2"]
    stored = rows_of(advice)
    assert list(expecting.rows(stored).items()) == list(stored.items())


def test_the_students_word_wins_either_way(advice):
    expecting = expectations(advice, A1=True, B1=False)
    assert open_courses(expecting) == ["A2", "B1", "C2"]
    rows = expecting.rows(rows_of(advice))
    assert rows["A2"]["worth"] == rows["A2"]["worth_if_open"] > rows_of(advice)["A2"]["worth"]
    assert rows["B1"]["in_set"]


def test_the_word_works_on_advice_of_the_first_release_and_ends_with_the_course():
    history = History.of(TABLES.of_students([STUDENT]), ADVISED)
    assert Expectations(history, {}, {"C1": False, "A5": False}).retakes == ["C1"]


def test_no_advice_depends_on_a_hidden_total():
    hidden = TOTALS.index % 4 == 0
    one, other = (
        advise(changed_totals(TABLES, hidden, hidden=True, grade=grade, missed=missed), ADVISED, OPTIONS)
        for grade, missed in (("0", 9), ("10", 0))
    )
    assert one.card["running_totals"]["used"] == "model"
    assert_same(one, other)


def test_totals_dated_after_the_run_change_nothing(advice):
    latest = TOTALS[TOTALS.term == LATEST].drop_duplicates(["student_id", "course_id"]).assign(grade="0")
    later = [latest.assign(as_of=pd.Timestamp(day)) for day in ("2017-08-15", "2200-01-01")]
    assert_same(advise(rebuilt(TABLES, running_totals=pd.concat([TOTALS, *later])), ADVISED, OPTIONS), advice)


def test_small_moves_of_everyones_latest_total_change_no_set():
    last = TOTALS.as_of == TOTALS.as_of.max()
    history = History.of(TABLES, ADVISED)
    steady = changed_totals(TABLES, TOTALS.term == LATEST, grade=TOTALS.grade.where(last).bfill())
    before = advise(steady, ADVISED, OPTIONS)
    assert before.students.likely_retakes.map(len).sum() > len(history) / 10
    moved = (steady.running_totals.grade.astype(float) - 0.2).clip(0).round(1).astype(str)
    assert_same(advise(changed_totals(steady, last, grade=moved), ADVISED, OPTIONS), before)


def test_totals_that_tell_nothing_give_the_advice_of_no_totals():
    shuffled = TOTALS.assign(grade=TOTALS.grade.sample(frac=1, random_state=0).to_numpy())
    one, other = (advise(rebuilt(TABLES, running_totals=own), ADVISED, OPTIONS) for own in (shuffled, TOTALS[:0]))
    assert_same(one, other)
