"""The risk while a term is running, and the scenario's check."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes.checking import auc
from recommendations.engine.risk import scenario
from recommendations.engine.risk.flags import flag
from recommendations.engine.risk.prediction import predict
from recommendations.engine.risk.reasons import reason_text
from recommendations.engine.risk.training import fit
from recommendations.engine.storage import dump, load
from recommendations.records.files import read_tables
from tests.support.cohorts import TERMS, cohorts, in_progress
from tests.support.totals import changed_totals, with_totals

RUNNING, ADVISED = TERMS[7], TERMS[8]
WHOLE = with_totals(cohorts(terms=10, intake=100))
TABLES = in_progress(WHOLE, RUNNING)
TOTALS = TABLES.running_totals


def fitted(tables, term=ADVISED):
    return load(dump(fit(History.of(tables, term), Options())))


def risks(state, tables, term=ADVISED):
    """The current students' rows and flags, if each is advised the catalogue's first three courses."""
    history = History.of(tables, term)
    history = history.select(history.current)
    students, courses = np.divmod(np.arange(3 * len(history)), 3)
    rows = predict(state, Eligibility(history), students, courses).set_index("student_id")
    rows = rows.assign(programme="P", first_reason=[reasons[0]["code"] for reasons in rows.reasons])
    return rows.assign(flagged=flag(state, rows, Options()))


def later_auc(tables):
    here = WHOLE.records.student_id[WHOLE.records.term == RUNNING].unique()
    graduated = WHOLE.students.set_index("student_id").outcome == "graduated"
    left = (WHOLE.records.groupby("student_id").term.max() <= ADVISED) & ~graduated
    return auc(left[here].to_numpy(float), risks(fitted(tables), tables).risk.reindex(here).fillna(0).to_numpy())


@pytest.fixture(scope="module")
def state():
    return fitted(TABLES)


@pytest.fixture(scope="module")
def good_student(state):
    """Somebody in their third semester who has passed everything, with their totals of the running term."""
    earlier = TABLES.records[TABLES.records.term < RUNNING].groupby("student_id").status
    passed_all = earlier.agg(lambda statuses: list(statuses) == ["passed"] * 8)
    who = risks(state, TABLES).risk.reindex(passed_all.index[passed_all]).idxmin()
    return who, (TOTALS.student_id == who) & (TOTALS.term == RUNNING)


def test_totals_foretell_better_and_are_checked_at_the_same_time_of_term(state):
    assert later_auc(TABLES) > later_auc(replace(TABLES, running_totals=TOTALS[:0])) + 0.03
    assert state["card"]["check"].endswith("with running totals from the same time of term as today.")


@pytest.mark.parametrize("useless", ["shuffled", "noise"])
def test_useless_totals_do_no_harm(useless):
    random = np.random.default_rng(0)
    noise = random.uniform(0, 10, len(TOTALS)).round(1).astype(str)
    grades = random.permutation(TOTALS.grade) if useless == "shuffled" else noise
    without = replace(TABLES, running_totals=TOTALS[:0])
    assert later_auc(replace(TABLES, running_totals=TOTALS.assign(grade=grades))) == later_auc(without)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_collapse_is_flagged_while_the_term_runs(state, good_student, hidden):
    who, own = good_student
    before, after = (
        risks(state, TABLES).loc[who],
        risks(state, changed_totals(TABLES, own, grade="1", hidden=hidden)).loc[who],
    )
    assert (before.flagged, after.flagged) == (False, True)
    assert after.risk > before.risk + 0.1
    assert reason_text(after.reasons[:2]) == (
        "Had passed 8 of 8 attempts, but so far is passing none of this term's 4 courses. "
        "Has a passing grade so far in 0 of 4 courses that are being marked this term."
    )


def test_missed_work_and_a_long_absence_raise_the_risk_and_are_named(state):
    rows = risks(state, TABLES).reindex(TOTALS.student_id[TOTALS.term == RUNNING].unique()).dropna(subset="risk")
    who = (rows.risk - state["card"]["usual_risk"]).abs().idxmin()
    own = (TOTALS.student_id == who) & (TOTALS.term == RUNNING)
    away = changed_totals(TABLES, own, missed=2, last_access=TOTALS.as_of - pd.Timedelta(days=40))
    before, after = rows.loc[who], risks(state, away).loc[who]
    assert after.risk > before.risk
    assert "Had opened none of their courses in Moodle for 40 days when last checked." in reason_text(after.reasons)
    assert "Has not handed in 8 pieces of work that were due this term." in reason_text(after.reasons)


def test_a_student_without_totals_keeps_the_figure_from_their_record(state):
    without = replace(TABLES, running_totals=TOTALS[:0])
    plain = fitted(without)
    assert risks(state | {"totals": {}}, TABLES).risk.equals(risks(plain, without).risk)


def test_the_first_term_with_totals_uses_them_without_examples(good_student):
    who, own = good_student
    now = TOTALS.term == RUNNING
    state = fitted(replace(TABLES, running_totals=TOTALS[now]))
    low = changed_totals(TABLES, own, grade="1")
    assert risks(state, low).risk[who] > risks(state, TABLES).risk[who]
    assert "running totals" not in state["card"]["check"]


def test_a_scenario_is_given_only_where_enough_like_students_bear_it_out():
    def passed(count, left, risk, size):
        return pd.DataFrame({"student": range(count), "left": np.arange(count) < left, "risk": risk, "size": size})

    peers = scenario.count_peers(pd.concat([passed(100, 10, 0.3, 5), passed(50, 30, 0.9, 3), passed(9, 1, 0.9, 5)]))
    cases = {(0.3, 5, 0.12): True, (0.3, 5, 0.3): False, (0.3, 2, 0.1): False}
    cases |= {(0.99, 3, 0.14): False, (0.99, 3, 0.55): True, (0.99, 5, 0.14): False}
    assert scenario.holds(peers, *np.array(list(cases)).T).tolist() == list(cases.values())


def test_on_real_records_flags_go_where_help_is_possible(shared):
    tables = read_tables(shared / "data/ufrn")
    rows = risks(fitted(tables, "2016.2"), tables, "2016.2")
    with_credit = set(tables.records.student_id[tables.records.status.isin(["passed", "transfer"])])
    assert len(set(rows.index[rows.flagged]) - with_credit) <= 0.15 * rows.flagged.sum()
    assert (rows.flagged["S00269"], rows.first_reason["S00269"]) == (True, "collapse")
    assert np.isnan(rows.risk_if_passed["S00468"])
    assert rows.risk_if_passed.notna().mean() > 0.5
