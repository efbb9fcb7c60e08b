"""What every method must do, whatever it scores by."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from recommendations.demo.synthetic import simulate
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.methods import MODULES, method
from recommendations.engine.options import METHODS, Options
from recommendations.engine.output import write_advice
from recommendations.engine.pipeline import advise
from recommendations.engine.reasons import SEPARATOR
from recommendations.engine.storage import dump, load
from tests.support.catalogues import TERM, PlainRules, universities
from tests.support.university import make_tables

pytestmark = pytest.mark.parametrize("name", METHODS)
TABLES = simulate(150, seed=3, years=3).tables()


def test_scores_are_chances_that_do_not_depend_on_the_block(name):
    assert set(MODULES) == set(METHODS)
    history = History.of(TABLES, TABLES.next_term())
    stored = dump(method(name).fit(history, Options()))
    assert not any(student_id.encode() in stored for student_id in history.students.ids)
    state, current = load(stored), history.select(history.current)
    eligibility = Eligibility(current)
    values = method(name).score(state, eligibility, Options()).values
    assert values.shape == eligibility.eligible.shape
    assert 0 <= values[eligibility.eligible].min() < values[eligibility.eligible].max() <= 1
    for row in (0, 17, len(current) - 1):
        alone = method(name).score(state, Eligibility(current.select(np.array([row]))), Options()).values
        np.testing.assert_array_equal(alone[0][eligibility.eligible[row]], values[row][eligibility.eligible[row]])


@settings(max_examples=12)
@given(universities())
def test_advice_keeps_the_rules(name, tables):
    advice = advise(tables, TERM, Options(method=name, risk=False))
    eligibility = Eligibility(History.of(tables, TERM))
    for student_id in advice.students.student_id:
        rules, own = PlainRules(tables, student_id), advice.courses[advice.courses.student_id == student_id]
        chosen = set(own.course_id[own.in_set])
        room = tables.institution.max_credits - rules.courses.credits[list(rules.registered)].sum()
        assert set(own.course_id) == rules.eligible
        assert own["rank"].tolist() == list(range(1, len(own) + 1))
        assert not chosen or rules.courses.credits[list(chosen)].sum() <= room
        assert not chosen & rules.equivalents_of(chosen)
        assert all(rules.accompanied(course_id, chosen) for course_id in chosen)
        assert chosen or not any(rules.accompanied(c, ()) and rules.courses.credits[c] <= room for c in rules.eligible)
        for row in own.itertuples():
            verdict = eligibility.verdict(row.course_id, eligibility.history.students.ids.tolist().index(student_id))
            assert (row.depends_on, row.unknown) == (
                SEPARATOR.join(verdict.depends_on),
                SEPARATOR.join(verdict.unknown),
            )


def _thin(kind):
    records, only = TABLES.records[TABLES.records.status != "registered"], TABLES.records.student_id.iloc[-1]
    last = records[records.status == "in_progress"]
    return {
        "one term": lambda: make_tables(records=records[records.term == "Spring 2026"]),
        "one term in progress": lambda: make_tables(records=last),
        "one course each": lambda: make_tables(records=records.drop_duplicates("student_id")),
        "no grades": lambda: replace(TABLES, records=records.assign(grade="")),
        "one student": lambda: make_tables(records=last[last.student_id == last.student_id.iloc[0]]),
        "one record": lambda: make_tables(records=records[records.student_id == only].tail(1)),
        "no leavers": lambda: TABLES.of_students(last.student_id.tolist()),
        "all pass": lambda: replace(TABLES, records=records.assign(grade="", status="passed")),
        "each course once": lambda: make_tables(
            records=records.assign(course_id=pd.RangeIndex(len(records)).astype(str))
        ),
        "nobody trains": lambda: replace(TABLES, students=TABLES.students.assign(no_training=True)),
    }[kind]()


@pytest.mark.parametrize(
    "kind",
    [
        *("one term", "one term in progress", "one course each", "no grades", "one student", "one record"),
        *("no leavers", "all pass", "each course once", "nobody trains"),
    ],
)
def test_thin_records_give_honest_advice(name, kind, tmp_path):
    tables = _thin(kind)
    advice = advise(tables, options=Options(method=name))
    write_advice(advice, tables, tmp_path)
    written = pd.read_csv(tmp_path / "recommendations.csv", dtype=str)
    assert written.reason.notna().all()
    assert written.merge(tables.records[tables.records.status.isin(["passed", "in_progress"])]).empty
    if kind == "no grades":
        assert written.expected_grade.isna().all()
    if kind in ("one term", "one term in progress", "one student", "no leavers"):
        assert advice.risk is None
        assert advice.messages


def test_without_a_past_there_is_a_message(name):
    with pytest.raises(InputError, match="no records before"):
        advise(TABLES, TABLES.calendar.names[0], Options(method=name))
