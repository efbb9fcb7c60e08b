"""Every reason is checked against the raw tables of a synthetic university."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from recommendations.demo.synthetic.university import generate
from recommendations.engine.current_courses.model import prospects
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.options import Options
from recommendations.engine.outcomes.checking import awaiting_results
from recommendations.engine.risk import leaving, scenario
from recommendations.engine.risk.factors import factors, norms
from recommendations.engine.risk.features import FEATURES, FROM_TOTALS, matrix
from recommendations.engine.risk.prediction import predict
from recommendations.engine.risk.reasons import sentence
from recommendations.engine.risk.scenario import median_grades
from recommendations.engine.risk.scorer import Scorer
from recommendations.engine.risk.training import fit
from recommendations.engine.storage import dump
from tests.support.cohorts import history_of
from tests.support.university import make_tables

NO_PAIRS = np.zeros(0, int)
NOT_PASSED = ("failed", "absent", "withdrawn")


@pytest.fixture(scope="module")
def tables():
    return generate(1500, seed=3)


@pytest.fixture(scope="module")
def state(tables):
    return fit(history_of(tables), Options())


@pytest.fixture(scope="module")
def history(tables):
    everyone = history_of(tables)
    return everyone.select(everyone.current)


@pytest.fixture(scope="module")
def rows(state, history):
    return predict(state, Eligibility(history), NO_PAIRS, NO_PAIRS)


def factors_of(history, state):
    return factors(history, state["norms"], leaving.progress(history), prospects(state["totals"], history))


def raw_facts(tables, history):
    """By student and code, the values that a reason must have."""
    records = tables.records[tables.records.status != "registered"]
    records = records.assign(at=records.term.map(tables.calendar.position), points=pd.to_numeric(records.grade))
    results = records[records.status.isin(["passed", *NOT_PASSED])]

    def usual(rows, values):
        means = values.groupby(rows.course_id).mean()
        return means.where(rows.groupby("course_id").student_id.nunique() >= 10, values.mean()).to_dict()

    graded = results.dropna(subset="points")
    rates, grades = usual(results, results.status == "passed"), usual(graded, graded.points)
    catalogue, by_student, audited = history.catalogue, {}, overview_of(Eligibility(history))
    for row in records.itertuples():
        by_student.setdefault(row.student_id, []).append(row)
    for number, student in enumerate(history.students.ids):
        own = by_student.get(student, [])
        here = [row for row in own if row.status != "transfer"]
        done = [row for row in here if row.status != "in_progress"]
        lately = [row for row in done if row.at == max(row.at for row in done)]
        latest = [row for row in here if row.at == max(row.at for row in here)]
        earlier, marks = [row for row in here if row not in latest], [row for row in done if row.grade]
        passed = {row.course_id for row in own if row.status in ("passed", "transfer")}
        twins = {
            catalogue.course_ids[t] for name in passed for t in catalogue.equivalent_to.get(catalogue.index[name], ())
        }
        tries = Counter(row.course_id for row in done if row.course_id not in passed | twins)
        plan = {
            catalogue.course_ids[c] for v in history.curricula(number)[:1] for c, n in v.semesters.items() if n == 1
        }
        first = plan & {row.course_id for row in done}
        yield {
            "not_passed_lately": {"count": sum(row.status != "passed" for row in lately), "of": len(lately)},
            "absent_lately": {"count": sum(row.status == "absent" for row in lately), "of": len(lately)},
            "passed_overall": {
                "count": sum(row.status == "passed" for row in done),
                "of": len(done),
                "usual": sum(rates[row.course_id] for row in done),
            },
            "missed_overall": {"count": sum(row.status in NOT_PASSED[1:] for row in done), "of": len(done)},
            "grades": marks
            and {
                "average": np.mean([row.points for row in marks]),
                "usual_grade": np.mean([grades[row.course_id] for row in marks]),
            },
            "first_courses": {"count": len(first & set(tries)), "of": len(first)},
            "stuck": {"count": sum(n >= 2 for n in tries.values()), "most": max(tries.values(), default=0)},
            "repeating": {
                "count": sum(any(r.course_id == row.course_id and r.at < row.at for r in own) for row in latest),
                "of": len(latest),
            },
            "load": {"count": len(latest), "usual": len(earlier) / max(len({row.at for row in earlier}), 1)},
            "courses_passed": {"count": len(passed)},
            "nearly_done": {"credits": audited.needed[number] - audited.missing[number]},
            "semester": {} if history.truncated[number] else {"semester": len({row.at for row in here}) + 1},
            "no_results": None if done else {},
            "no_record": {"count": records["at"].max() - max((row.at for row in here), default=0)},
        }


def test_every_fact_that_could_be_given_is_true(tables, state, history):
    found = {factor.code: factor for factor in factors_of(history, state)}
    assert not any(found.pop(code).applies.any() for code in {feature.factor for feature in FROM_TOTALS.values()})
    assert all(factor.applies.any() for factor in found.values())
    for number, facts in enumerate(raw_facts(tables, history)):
        assert {*facts, "programme"} == set(found)
        for code, values in facts.items():
            if found[code].applies[number]:
                assert {name: found[code].values[name][number] for name in values} == pytest.approx(values, abs=1e-3)


def test_the_programme_counts_are_true():
    programmes = (("A", 12, 5), ("B", 10, 1), ("C", 9, 4))
    students = [(f"{name}{n}", name, "left" * (n < left)) for name, size, left in programmes for n in range(size)]
    frame = pd.DataFrame(students, columns=["student_id", "programme", "outcome"])
    history = history_of(
        make_tables(students=frame, records=frame.assign(term="2020.1", course_id="X", status="passed"))
    )
    done = leaving.progress(history)
    factor = next(
        f for f in factors(history, norms(history, done), done, prospects({}, history)) if f.code == "programme"
    )
    given = zip(history.students.ids[factor.applies], *(v[factor.applies] for v in factor.values.values()), strict=True)
    assert {(who[0], count, of) for who, count, of in given} == {("A", 5, 12), ("B", 1, 10)}


def test_reasons_are_the_largest_contributions_with_their_facts(state, history, rows):
    found = factors_of(history, state)
    scorer, values = Scorer.of(state), {f.code: f.values for f in found}
    parts = pd.DataFrame(scorer.contributions(matrix(found), awaiting_results(history)))
    effects = parts.T.groupby([feature.factor for feature in FEATURES.values()]).sum().T
    for number, (reasons, own) in enumerate(zip(rows.reasons, effects.to_dict("records"), strict=True)):
        assert 2 <= len(reasons) <= 3
        given = {reason["code"]: reason["values"] for reason in reasons if reason["code"] in own}
        for code, shown in given.items():
            assert shown["effect"] == pytest.approx(own[code], abs=1e-3)
            assert all(shown[name] == pytest.approx(v[number], abs=0.051) for name, v in values[code].items())
        if abs(total := sum(own.values())) > 0.01:
            weakest = min(np.sign(total) * own[code] for code in given if code != "no_record")
            passed_over = max(np.sign(total) * effect for code, effect in own.items() if code not in given)
            assert passed_over <= max(weakest, 0) + 2e-3 or (len(reasons) == 2 and passed_over < 0.051)


def test_risk_rises_with_the_sum_of_the_contributions(state, history, rows):
    pending = awaiting_results(history)
    x = matrix(factors_of(history, state))
    sums = Scorer.of(state).contributions(x, pending).sum(1)
    assert rows.risk[pending].iloc[np.argsort(sums[pending])].is_monotonic_increasing


def test_every_factor_has_a_sentence_for_any_count(state, history):
    for factor in factors_of(history, state):
        for count in range(3):
            text = sentence({"code": factor.code, "values": dict.fromkeys(factor.values, count)})
            assert text.endswith(".")
            assert "%" not in text


def test_sentences_go_through_the_given_translations():
    reason = {"code": "not_passed_lately", "values": {"count": 1, "of": 5, "effect": -0.1}}
    assert sentence(reason) == "In their favour: Passed 4 of 5 courses in their latest term with results."
    assert sentence(reason, lambda text: "+ %(fact)s", lambda one, many, n: f"%(count)d/{n}") == "+ 4/5"


def test_leave_is_noted_and_its_silence_does_not_count(tables, rows):
    on_leave = rows[rows.student_id.isin(tables.students.student_id[tables.students.outcome == "on_leave"])]
    assert len(on_leave)
    for reasons in on_leave.reasons:
        assert sentence(reasons[0]) == "Is on leave."
        assert "no_record" not in [reason["code"] for reason in reasons]


@pytest.mark.parametrize(("required", "first"), [(7, "may_have_finished"), (100, "no_record")])
def test_silence_and_a_light_load_count_only_far_from_the_end(required, first):
    taken = [f"s,2020.1,C{n},7,passed" for n in range(6)] + ["s,2020.2,C6,7,passed"]
    taken += [f"t,2021.1,C{n},7,passed" for n in range(6)]
    history = history_of(
        make_tables(
            records="\n".join(["student_id,term,course_id,grade,status", *taken]),
            students="student_id,programme,start_term\ns,P,2020.1",
            courses="course_id,credits\nC0,1",
            curriculum="programme,course_id,group\n" + "\n".join(f"P,C{n},any" for n in range(7)),
            requirements=f"programme,group,credits\nP,any,{required}",
        )
    )
    usual, width = norms(history, leaving.progress(history)), len(FEATURES)
    state = {"weights": np.ones((3, width)), "centres": np.zeros((3, width)), "calibration": np.ones((3, 3))}
    state |= {"norms": usual, "medians": np.full(7, 0.7), "totals": {}, "peers": np.zeros((14, 2))}
    codes = [reason["code"] for reason in predict(state, Eligibility(history), NO_PAIRS, NO_PAIRS).reasons[0]]
    assert codes[0] == first
    assert ("load" in codes) == (first == "no_record")


def test_the_scenario_is_the_risk_once_the_set_is_passed(state, history, monkeypatch):
    monkeypatch.setattr(scenario, "holds", lambda *arguments: True)
    eligibility = Eligibility(history)
    student = int(
        np.flatnonzero(awaiting_results(history) & (history.semester == 4) & ~eligibility.registered.any(1))[0]
    )
    one, courses = history.select(np.array([student])), np.flatnonzero(eligibility.eligible[student])[:4]
    own = np.median(one.records.quality[one.records.passed & ~np.isnan(one.records.quality)])
    after = one.after_passing(np.zeros(4, int), courses, (own + np.nan_to_num(state["medians"][courses], nan=own)) / 2)
    given = predict(state, Eligibility(one), np.zeros(4, int), courses).risk_if_passed[0]
    assert given == pytest.approx(predict(state, Eligibility(after), NO_PAIRS, NO_PAIRS).risk[0], abs=1e-5)
    assert np.isnan(predict(state, Eligibility(one), NO_PAIRS, NO_PAIRS).risk_if_passed[0])


def test_medians_are_of_passes():
    rows = "a,2020.1,A,6,passed\na,2020.1,B,10,passed\na,2020.1,C,1,failed\nb,2020.1,A,,passed\nc,2020.1,A,7,passed"
    history = history_of(make_tables(records=f"student_id,term,course_id,grade,status\n{rows}"))
    assert median_grades(history, history.records.student, 3) == pytest.approx([0.8, np.nan, 0.7], nan_ok=True)


def test_a_student_alone_gets_the_very_same_row(state, history, rows):
    for student in range(0, len(history), 40):
        alone = predict(state, Eligibility(history.select(np.array([student]))), NO_PAIRS, NO_PAIRS)
        pd.testing.assert_series_equal(alone.iloc[0], rows.iloc[student], check_exact=True, check_names=False)


def test_the_stored_model_names_no_student(tables, state):
    stored = dump(state)
    assert not any(student.encode() in stored for student in tables.students.student_id)


def test_no_warning_sign_counts_in_a_students_favour(state, history):
    x = matrix(factors_of(history, state))
    scorer = Scorer(np.ones_like(state["weights"]), state["centres"], state["calibration"])
    parts = pd.DataFrame(scorer.contributions(x, awaiting_results(history)), columns=list(FEATURES))
    assert (parts[["passed_nothing", "stuck_long", "first_courses"]] >= 0).all(axis=None)
    assert (state["weights"] * [feature.sign for feature in FEATURES.values()] >= 0).all()
