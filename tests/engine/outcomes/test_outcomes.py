from dataclasses import replace

import numpy as np
import pytest

from recommendations.engine import outcomes
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes.checking import auc
from recommendations.engine.outcomes.courses import course_levels
from recommendations.engine.outcomes.features import COLUMNS, pair_features, prerequisite_links
from recommendations.engine.sampling import student_draws
from recommendations.engine.storage import dump, load
from tests.support.cohorts import TERMS, cohorts, disguised, history_of, in_progress
from tests.support.university import make_tables

TABLES = cohorts()


def fitted(history):
    return load(dump(outcomes.fit(history, Options())))


def everything(state, history):
    """Chance and quality for every student and course."""
    students, courses = np.divmod(np.arange(len(history) * history.catalogue.size), history.catalogue.size)
    return np.array(outcomes.predict(state, Eligibility(history), students, courses)).reshape(2, len(history), -1)


@pytest.mark.parametrize("pending", [False, True])
def test_a_later_term_is_foretold_and_the_chances_are_calibrated(pending):
    full = history_of(TABLES)
    history, records = full.at(full.latest, pending), full.records
    later = records.term == full.latest
    chance, quality = everything(fitted(history), history)[:, records.student[later], records.course[later]]
    assert auc(records.passed[later].astype(float), chance) > 0.7
    assert chance.mean() == pytest.approx(records.passed[later].mean(), abs=0.04)
    assert np.std(quality - records.quality[later]) < 0.9 * np.std(records.quality[later])


@pytest.mark.parametrize(
    ("tables", "ending"),
    [
        (TABLES, "in 2018.2."),
        (in_progress(TABLES, "2018.2"), "in 2018.1, as seen before the previous term's grades were out."),
        (
            in_progress(TABLES, "2018.2", TABLES.students.student_id[::3]),
            "in 2018.2, as seen when only some of the previous term's grades were out.",
        ),
    ],
)
def test_the_latest_finished_term_is_tested_as_today_is_seen(tables, ending):
    card = fitted(history_of(tables))["card"]
    assert card["held_out"]
    assert card["check"].endswith(ending)
    assert card["model"]["brier"] < card["average"]["brier"]


def test_two_terms_are_cross_validated_and_it_says_so():
    state = fitted(history_of(cohorts(terms=2, intake=150)))
    assert "cross-validated by student" in state["card"]["check"]
    assert any("chance of passing was cross-validated" in message for message in state["messages"])


def test_one_term_gives_the_plain_biases():
    tables = cohorts(terms=1, intake=150)
    history, records = history_of(tables), tables.records.assign(grade=tables.records.grade.astype(float) / 10)
    state, mean = fitted(history), records.grade.mean()
    assert state["card"]["grade"]["used"] == "baseline"
    course = (records.grade - mean).groupby(records.course_id).agg(lambda rest: rest.sum() / (len(rest) + 3))
    rest = (records.grade - mean - records.course_id.map(course))[records.student_id == "S0"]
    assert everything(state, history)[1, 0] == pytest.approx((mean + course + rest.sum() / 7).clip(0, 1), abs=1e-5)


def test_a_model_that_loses_gives_way_to_the_baseline(monkeypatch):
    monkeypatch.setattr(outcomes, "_learn", lambda name, examples: np.zeros((2, outcomes.WIDTH + 1)))
    state = fitted(history_of(TABLES))
    assert (state["card"]["used"], state["card"]["grade"]["used"]) == ("baseline", "baseline")
    assert sum("did not beat its baseline" in message for message in state["messages"]) == 2


@pytest.mark.parametrize("tables", [cohorts(signal=0), cohorts(terms=1, signal=0), cohorts(terms=2, intake=1)])
def test_chance_results_and_thin_records_give_no_figures(tables):
    state = fitted(history := history_of(tables))
    assert (state["card"]["used"], state["card"]["grade"]["used"]) == ("none", "none")
    assert np.isnan(everything(state, history)).all()
    assert len(state["messages"]) == 2


def test_without_grades_there_is_still_a_chance_of_passing():
    history = history_of(replace(TABLES, records=TABLES.records.assign(grade="")))
    chance, quality = everything(fitted(history), history)
    assert ((chance >= 0.01) & (chance <= 0.99)).all()
    assert np.isnan(quality).all()


def test_a_course_in_progress_is_no_label():
    history = history_of(in_progress(TABLES, TERMS[7]))
    examples, _ = outcomes._examples(history, prerequisite_links(history.catalogue), student_draws(history))
    assert history.calendar.names[examples.term.max()] == TERMS[6]


@pytest.mark.parametrize("terms", [2, 8])
def test_ids_order_and_the_way_up_change_nothing(terms):
    tables = cohorts(terms)
    other, names = disguised(tables)
    history, mirror = history_of(tables), history_of(other)
    rows = [mirror.students.ids.tolist().index(names[name]) for name in history.students.ids]
    state, theirs = fitted(history), fitted(mirror)
    assert theirs["card"] == state["card"]
    np.testing.assert_allclose(everything(theirs, mirror)[:, rows], everything(state, history), atol=1e-6)


def test_a_student_alone_gets_the_very_same_figures():
    history = history_of(in_progress(TABLES, "2018.2", TABLES.students.student_id[::2]))
    state = fitted(history)
    together = everything(state, history)
    assert ((together[1] >= 0) & (together[1] <= 1)).all()
    for student in np.flatnonzero(history.current)[::25]:
        assert (everything(state, history.select(np.array([student])))[:, 0] == together[:, student]).all()


def test_features_read_the_right_records():
    tables = make_tables(
        courses="course_id,prerequisites\nA,\nB,A\nC,D\nD,",
        records="""
            student_id,term,course_id,grade,status
            s,2020.1,A,9,passed
            s,2020.1,B,,withdrawn
            s,2020.2,B,2,failed
            s,2020.2,D,,in_progress
            t,2020.1,A,3,failed
            """,
    )
    history = History.of(tables, "2021.1")
    levels, links = course_levels(history, history.now), prerequisite_links(history.catalogue)
    x = dict(
        zip(COLUMNS, pair_features(history, levels, links, np.array([0, 0, 1]), np.array([1, 2, 1])).T, strict=True)
    )
    assert x["retakes"] == pytest.approx([0.3, 0, 0])
    assert x["prerequisite_pending"] == pytest.approx([0, 0.3, 0])
    assert np.sign(x["prerequisites_grade"]).tolist() == [1, 0, -1]
    assert (x["returning"] > 0).tolist() == [False, False, True]
