from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes.checking import auc
from recommendations.engine.risk import leaving, scorer, training
from recommendations.engine.risk.prediction import predict
from recommendations.engine.risk.training import fit
from recommendations.engine.rows import GRADUATED
from recommendations.engine.storage import dump, load
from recommendations.records.files import read_tables
from tests.support.cohorts import TERMS, cohorts, disguised, history_of, in_progress
from tests.support.university import make_tables

TABLES = cohorts(terms=10, intake=100)
NO_PAIRS = np.zeros(0, int)


def fitted(history):
    return load(dump(fit(history, Options())))


def risks(state, history):
    return predict(state, Eligibility(history), NO_PAIRS, NO_PAIRS).set_index("student_id")


def test_what_it_means_when_records_stop():
    semesters = {"early": 2, "late": 6, "late_but_far": 6, "near": 2, "left": 6, "graduate": 2, "leave": 2, "back": 2}
    semesters["no_start"] = 2
    rows = [f"{who},{TERMS[n]},C{n},7,passed" for who, count in semesters.items() for n in range(count)]
    tables = make_tables(
        records="\n".join(["student_id,term,course_id,grade,status", *rows, "back,2019.1,C9,,registered"]),
        courses="course_id,credits\nC0,5",
        curriculum="programme,course_id,group\n"
        + "\n".join(f"{p},C{n},any" for p in ("Short", "Long") for n in range(30)),
        requirements="programme,group,credits\nShort,any,11\nLong,any,100",
        students="""
            student_id,programme,outcome,start_term
            early,,,2015.1
            near,Short,,2015.1
            late_but_far,Long,,2015.1
            left,,left,
            graduate,,graduated,
            leave,,on_leave,
            """,
    )
    history = History.of(tables, "2019.1")
    fates = dict(
        zip(history.students.ids, np.nan_to_num(leaving.fates(history, leaving.progress(history)), nan=-1), strict=True)
    )
    unknown = dict.fromkeys(["late", "near", "leave", "back", "no_start"], -1)
    assert fates == {"early": 1, "late_but_far": 1, "left": 1, "graduate": 0, **unknown}


def test_labels_are_no_record_after_the_term_and_the_newest_terms_give_none():
    history = history_of(TABLES)
    examples = training._Past(history, {}).examples(history)
    last = TABLES.records.groupby("student_id").term.max()
    graduates = set(TABLES.students.student_id[TABLES.students.outcome == "graduated"])
    ids, terms = history.students.ids[examples.student], np.array(history.calendar.names)[examples.term]
    assert examples.y.tolist() == [
        last[who] <= term and who not in graduates for who, term in zip(ids, terms, strict=True)
    ]
    assert max(terms) == TERMS[7]


def test_unmarked_graduates_teach_nothing():
    tables = cohorts(terms=12, intake=20, semesters=6, leaving=False)
    state = fitted(history_of(replace(tables, students=tables.students.assign(outcome="", outcome_term=""))))
    assert state["card"]["used"] == "none"
    assert state["messages"] == [training.TOO_FEW]


def test_a_later_term_is_foretold_and_calibrated():
    full = history_of(TABLES)
    term = full.past_terms[-3]
    history = full.at(term)
    left = ((full.last_term <= term) & (full.outcome != GRADUATED))[history.current].astype(float)
    given = risks(fitted(history), history.select(history.current)).risk.to_numpy()
    assert auc(left, given) > 0.75
    for half in (given < np.median(given), given >= np.median(given)):
        assert given[half].mean() == pytest.approx(left[half].mean(), abs=0.06)


def test_a_long_history_holds_a_term_out_as_today_is_seen():
    card = fitted(history_of(in_progress(TABLES, TERMS[9])))["card"]
    assert card["held_out"]
    assert card["check"].endswith(f"in {TERMS[7]}, as seen before the previous term's grades were out.")
    assert all(group["students"] >= 10 for group in card["reliability"])
    assert f"on {sum(group['students'] for group in card['reliability'])} students" in card["check"]


def test_two_terms_of_records_cannot_tell_who_leaves_after_a_further_term():
    state = fitted(history_of(cohorts(2, intake=250)))
    assert (state["card"]["used"], state["messages"]) == ("none", [training.TOO_FEW])


@pytest.mark.parametrize("terms", [3, 5])
def test_without_start_terms_seniors_do_not_count_as_leavers(terms):
    """The records begin (but for two rows) when four cohorts are here, and say nothing of starts or graduations."""
    whole = cohorts(4 + terms + 3, intake=150, semesters=8)
    records = whole.records[whole.records.term.isin(TERMS[4 : 4 + terms])]
    history = history_of(make_tables(records=pd.concat([records, whole.records[whole.records.term == TERMS[3]][:2]])))
    examples = training._Past(history, {}).examples(history)
    assert not set(history.students.ids[examples.student]) & set(records.student_id[records.term == TERMS[4]])
    state = fitted(history)
    if state["card"]["used"] != "none":
        given = risks(state, history.select(history.last_term == history.latest)).risk
        graduates = whole.students.student_id[whole.students.outcome == "graduated"]
        left = (whole.records.groupby("student_id").term.max() <= TERMS[4 + terms]).drop(graduates)
        assert given.mean() == pytest.approx(left.reindex(given.index, fill_value=False).mean(), abs=0.06)
    assert (state["card"]["used"] == "none") == (terms == 3)


def test_progress_is_the_audits():
    """Equivalents count once, a credited waiver counts, and a course outside the degree does not."""
    taken = {"twice": "A A2 B", "waived": "A B", "outside": "A B X"}
    tables = make_tables(
        records="student_id,term,course_id,grade,status\n"
        + "\n".join(f"{who},2020.1,{course},7,passed" for who, own in taken.items() for course in own.split()),
        students="student_id,programme,start_term\n" + "\n".join(f"{who},P,2020.1" for who in taken),
        courses="course_id,credits,equivalents\nA,5,A2\nA2,5,\nB,5,\nC,5,\nX,5,",
        curriculum="programme,course_id,group\nP,A,core\nP,B,core\nP,C,core",
        requirements="programme,group,credits\nP,core,all",
        waivers="student_id,course_id,kind\nwaived,C,credited",
    )
    history = history_of(tables)
    done = leaving.progress(history)
    assert dict(zip(history.students.ids, done.credits, strict=True)) == {"twice": 10, "waived": 15, "outside": 10}
    assert history.students.ids[done.nearly_done].tolist() == ["waived"]


def test_a_short_history_is_cross_validated_and_says_so():
    state = fitted(history_of(cohorts(3, intake=250)))
    assert state["card"]["used"] != "none"
    assert "cross-validated by student" in state["card"]["check"]
    assert any("one term without a record" in message for message in state["messages"])


def test_a_model_that_loses_gives_way_to_the_baseline(monkeypatch):
    monkeypatch.setitem(scorer.STRENGTH, "model", 1e6)
    monkeypatch.setattr(scorer, "FEATURES", {name: f._replace(usual=0) for name, f in scorer.FEATURES.items()})
    state = fitted(history := history_of(TABLES))
    assert state["card"]["used"] == "baseline"
    assert any("did not beat its baseline" in message for message in state["messages"])
    reasons = [reason for own in risks(state, history.select(history.current)).reasons for reason in own]
    assert {reason["code"] for reason in reasons} <= {*scorer.BASELINE_FEATURES, "collapse", "no_credit"}


@pytest.mark.parametrize("tables", [cohorts(3, 200, signal=0), cohorts(leaving=False), cohorts(1), cohorts(3, 1)])
def test_chance_leaving_and_thin_records_give_no_risk(tables):
    state = fitted(history := history_of(tables))
    assert state["card"]["used"] == "none"
    assert "no dropout risk" in state["messages"][0]
    assert predict(state, Eligibility(history), NO_PAIRS, NO_PAIRS) is None


def test_where_only_silence_tells_no_enrolled_student_may_be_flagged():
    assert not fitted(history_of(cohorts(10, 100, signal=0)))["card"]["flags_enrolled"]


@pytest.mark.parametrize("terms", [3, 8])
def test_ids_order_the_way_up_and_audit_columns_change_nothing(terms):
    tables = cohorts(terms, intake=100)
    other, names = disguised(tables)
    other = replace(other, students=other.students.assign(audit_group=other.students.outcome))
    history, mirror = history_of(tables), history_of(other)
    state, theirs = fitted(history), fitted(mirror)
    assert theirs["card"] == state["card"]
    assert risks(theirs, mirror).risk.to_dict() == risks(state, history).risk.rename(names).to_dict()


def test_the_floor_on_real_records(shared):
    full = History.of(read_tables(shared / "data/ufrn"), "2016.2")
    term = full.calendar.position["2015.2"]
    history = full.at(term)
    enrolled = history.last_term == history.latest
    given = risks(fitted(history), history.select(enrolled)).risk.to_numpy()
    assert auc((full.last_term <= term)[enrolled].astype(float), given) >= 0.77
