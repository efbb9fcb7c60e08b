"""The chance of passing a course in progress, on synthetic records."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.current_courses import model, snapshots
from recommendations.engine.outcomes.checking import auc
from tests.support.cohorts import TERMS, history_of, in_progress
from tests.support.totals import chains, changed_totals, rebuilt, with_totals

FINISHED, LATEST = with_totals(chains()), TERMS[4]
TABLES = in_progress(FINISHED, LATEST)
TOTALS = TABLES.running_totals
NOISE = np.random.default_rng(1).uniform(0, 10, len(TOTALS)).round(1).astype(str)


def chances(tables, **options):
    history = history_of(tables)
    return model.prospects(model.fit(history, **options), history).chance


def test_totals_tell_who_will_pass_and_the_chances_add_up():
    chance, records = chances(TABLES), history_of(FINISHED).records
    awaited = ~np.isnan(chance)
    assert awaited.tolist() == (records.term == records.term.max()).tolist()
    assert auc(records.passed[awaited], chance[awaited]) > 0.95
    assert chance[awaited].mean() == pytest.approx(records.passed[awaited].mean(), abs=0.03)


@pytest.mark.parametrize("which", [TOTALS.term != "", TOTALS.term == LATEST], ids=["always", "this term"])
def test_totals_that_are_noise_are_not_used_and_the_run_says_so(which):
    state = model.fit(history_of(changed_totals(TABLES, which, grade=NOISE)))
    assert not model.in_use(state)
    assert "every course in progress counts as passed" in state["messages"][0]


def test_noise_is_not_used_even_where_having_no_total_tells():
    failed = TOTALS.merge(FINISHED.records, on=["student_id", "term", "course_id"]).status == "failed"
    kept = ~failed | TOTALS.student_id.str.endswith(tuple("02468"))
    assert not model.in_use(model.fit(history_of(rebuilt(TABLES, running_totals=TOTALS.assign(grade=NOISE)[kept]))))


def test_a_first_term_with_totals_uses_them_only_if_they_agree_with_the_records():
    for grades, used in ((TOTALS.grade, True), (NOISE, False)):
        tables = rebuilt(TABLES, running_totals=TOTALS.assign(grade=grades)[TOTALS.term == LATEST])
        assert model.in_use(model.fit(history_of(tables))) == used


def test_a_low_total_means_less_in_a_course_where_one_exam_decides():
    tables = changed_totals(TABLES, TOTALS.course_id == "A1", grade=NOISE)
    history = history_of(tables)
    found = model.prospects(model.fit(history), history)
    exam, coursework = (
        found.chance[(history.records.course == history.catalogue.index[course]) & (found.quality < 0.4)].mean()
        for course in ("A1", "B1")
    )
    assert exam > coursework + 0.2


@pytest.mark.parametrize("noise", [0.2, 3])
def test_few_students_pass_a_likely_retake_however_much_totals_tell(noise):
    history = history_of(in_progress(with_totals(chains(), noise), LATEST))
    state = model.fit(history)
    likely = model.prospects(state, history).chance < state["retake_below"]
    needless = likely & history_of(FINISHED).records.passed
    assert len(set(history.records.student[needless])) < 0.1 * len(history) < likely.sum()


def test_missed_work_lowers_the_chance_where_it_has_mattered():
    failed = TOTALS.merge(FINISHED.records, on=["student_id", "term", "course_id"]).status == "failed"
    blurred = with_totals(chains(), noise=3).running_totals
    history = history_of(rebuilt(TABLES, running_totals=blurred.assign(missed=failed * 3)))
    found = model.prospects(model.fit(history), history)
    assert found.chance[found.missed > 0].mean() < 0.3 < 0.8 < found.chance[found.missed == 0].mean()


def test_only_the_advisors_model_sees_hidden_totals():
    hidden = (TOTALS.term == LATEST) & (TOTALS.course_id == "A2")
    high, low = (changed_totals(TABLES, hidden, hidden=True, grade=grade) for grade in ("9", "1"))
    np.testing.assert_array_equal(chances(high), chances(low))
    assert np.nanmean(chances(high, with_hidden=True)) > np.nanmean(chances(low, with_hidden=True))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["4.7", "4.9", "5.0", "5.1", "5.3"]), min_size=2, max_size=2))
def test_a_total_that_hovers_counts_as_unchanged(later):
    own = TOTALS.index[(TOTALS.student_id == "S249") & (TOTALS.course_id == "A1")]
    history = history_of(rebuilt(TABLES, running_totals=TOTALS.loc[own].assign(grade=["5.0", *later])))
    assert np.nanmax(snapshots.snapshot(history, snapshots.latest_rows(history), False).quality) == 0.5
