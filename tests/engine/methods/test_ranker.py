from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommendations.demo.synthetic import simulate
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods.ranker import boosting, selfcheck
from recommendations.engine.methods.ranker.context import competition, context
from recommendations.engine.methods.ranker.examples import Examples
from recommendations.engine.methods.ranker.features import Features
from recommendations.engine.methods.ranker.texts import similarity
from recommendations.engine.options import Options
from recommendations.engine.pipeline import advise
from recommendations.engine.tables import COLUMNS, Tables
from tests.support.university import make_tables

TABLES = simulate(300, seed=8, years=4).tables()
OPTIONS = Options(risk=False)


def added(**rows):
    frames = {name: getattr(TABLES, name) for name in COLUMNS}
    more = {name: pd.concat([frames[name], pd.DataFrame(own)]) for name, own in rows.items()}
    return Tables.build(TABLES.institution, frames | more)


@pytest.fixture(scope="module")
def special():
    """Advice with a brand-new required course, a newcomer, a returner and a changer, all in one programme."""
    term, (programme, other) = TABLES.next_term(), TABLES.students.programme.unique()[:2]
    plan = TABLES.curriculum[TABLES.curriculum.programme == programme]
    first = plan[plan.semester == 1].drop_duplicates("from_term")
    past = [("returner", "Fall 2024"), ("changer", "Spring 2026")]
    tables = added(
        courses=[{"course_id": "BRANDNEW", "title": "Study Skills", "credits": 3}],
        offerings=[{"term": term, "course_id": "BRANDNEW"}],
        curriculum=first.assign(course_id="BRANDNEW"),
        students=[
            {"student_id": "newcomer", "programme": programme, "start_term": term},
            {"student_id": "returner", "programme": programme, "outcome": "on_leave", "outcome_term": "Spring 2025"},
            {"student_id": "changer", "programme": other},
        ],
        programmes=[{"student_id": "changer", "programme": programme, "from_term": term}],
        records=[
            {"student_id": who, "term": when, "course_id": first.course_id.iloc[0], "status": "passed"}
            for who, when in past
        ],
    )
    return advise(tables, term, OPTIONS), set(plan.course_id) | {"BRANDNEW"}


@pytest.mark.parametrize("student_id", ["newcomer", "returner", "changer"])
def test_students_with_little_past_get_courses_of_their_programme(special, student_id):
    advice, plan = special
    own = advice.courses[advice.courses.student_id == student_id]
    assert advice.card["method_used"] == "ranker"
    assert set() < set(own.course_id[own.in_set]) <= plan


def test_a_brand_new_required_course_is_recommended(special):
    own = special[0].courses.set_index(["student_id", "course_id"]).loc["newcomer", "BRANDNEW"]
    assert own["rank"] <= 6
    assert own.in_set


@pytest.fixture
def _useless_trees(monkeypatch):
    monkeypatch.setattr(boosting, "chances", lambda model, features: np.zeros(len(features.values), np.float32))


@pytest.mark.usefixtures("_useless_trees")
def test_a_ranker_that_fails_its_check_gives_way_to_the_best_simple_method():
    advice = advise(TABLES, options=OPTIONS)
    recalls, used = advice.card["ranker"]["check"]["simple_recalls"], advice.card["method_used"]
    assert recalls[used] == max(recalls.values()) > recalls["popular"]
    assert any(f"ranked by {selfcheck.SIMPLE_METHODS[used]}" in message for message in advice.messages)
    assert advice.courses[advice.courses.counts].groupby("student_id").in_set.any().mean() > 0.95


@pytest.mark.usefixtures("_useless_trees")
def test_popularity_as_a_fallback_puts_retakes_first(monkeypatch):
    monkeypatch.setattr(selfcheck, "simple_chances", lambda name, features: boosting.chances({}, features))
    advice = advise(TABLES, options=OPTIONS)
    assert advice.card["method_used"] == "popular"
    popular = advise(TABLES, options=replace(OPTIONS, method="popular")).courses
    both = advice.courses.merge(popular, on=["student_id", "course_id"], suffixes=("", "_popular"))
    tried = (
        both.merge(TABLES.records[["student_id", "course_id"]].drop_duplicates(), how="left", indicator=True)._merge
        == "both"
    )
    assert both.score[~tried].equals(both.score_popular[~tried])
    assert both.score[tried].min() >= 0.5


def test_where_no_course_runs_twice_students_are_advised_within_their_department():
    random = np.random.default_rng(0)
    courses = [(f"{term}-{d}-{n}", f"D{d}") for term in range(4) for d in range(30) for n in range(4)]
    taken = [
        (f"S{s}", f"202{term}.1", f"{term}-{s % 30}-{n}", "passed")
        for s in range(120)
        for term in range(3)
        for n in random.choice(4, 2, replace=False)
    ]
    tables = make_tables(
        courses=pd.DataFrame(courses, columns=["course_id", "department"]),
        offerings=pd.DataFrame([(f"202{c[0]}.1", c) for c, _ in courses], columns=["term", "course_id"]),
        records=pd.DataFrame(taken, columns=["student_id", "term", "course_id", "status"]),
    )
    first = advise(tables, "2023.1", OPTIONS).courses.query("rank == 1")
    assert [int(c.split("-")[1]) for c in first.course_id] == [int(s[1:]) % 30 for s in first.student_id]


@pytest.mark.parametrize("terms", [2, 4])
def test_retakes_are_found_where_most_students_are_new_and_take_one_course(terms):
    random, rows, open_course = np.random.default_rng(0), [], {}
    for term in range(terms):
        returning = {student: course for student, course in open_course.items() if random.random() < 0.3}
        taking = returning | {f"{term}-{n}": f"C{random.integers(7)}" for n in range(600)}
        open_course = {student: course for student, course in taking.items() if random.random() < 0.4}
        rows += [(s, f"T{term}", c, "withdrawn" if s in open_course else "passed") for s, c in taking.items()]
    tables = make_tables(records=pd.DataFrame(rows, columns=["student_id", "term", "course_id", "status"]))
    first = advise(tables, options=OPTIONS).courses.query("rank == 1").set_index("student_id").course_id
    assert np.mean([first[student] == course for student, course in open_course.items()]) > 0.95


def test_a_short_history_is_cross_validated_by_student():
    tables = replace(TABLES, records=TABLES.records[TABLES.records.term.isin(["Fall 2025", "Spring 2026"])])
    advice = advise(tables, options=OPTIONS)
    assert advice.card["ranker"]["check"]["by"] == "students"
    assert any("cross-validated by student" in message for message in advice.messages)


def test_courses_are_alike_by_their_words_or_as_equivalents():
    courses = "course_id,title,equivalents\nA,Linear Algebra,\nB,Linear algebra II,\nC,Baroque Music,D\nD,Opera,"
    alike = similarity(Catalogue(make_tables(courses=courses))).toarray()
    assert np.argwhere(alike).tolist() == [[0, 1], [1, 0], [2, 3], [3, 2]]


def test_context_of_a_course_and_of_a_students_choices():
    tables = make_tables(
        courses="course_id,department,prerequisites,equivalents\nA,X,,\nB,X,A,\nC,Y,,\nD,X,A,C",
        records="student_id,term,course_id,status\ns,2024.1,A,passed\ns,2024.2,B,passed\ns,2024.2,C,failed",
    )
    eligibility = Eligibility(History.of(tables, "2025.1"))
    share, planned = np.array([[0.5, 0.25, 0.125, 0]]), np.array([[True, False, False, False]])
    only = np.array([0])
    found = context(eligibility, similarity(eligibility.catalogue), share, only, planned, only, np.array([3]))
    expected = {
        "prerequisite_share": 0.5,
        "equivalent_share": 0.125,
        "equivalent_tried": 1,
        "alike_failed": 1,
        "same_prerequisites": 1,
        "choices": 2,
        "department_chosen": 1 / 3,
        "mainstream": (0.25 + 0.125) / 2,
    }
    assert {name: found[name].item() for name in expected} == pytest.approx(expected)


def test_equal_candidates_have_the_same_competition_ahead():
    uptake = np.array([0.5, 0.25, 0.125, np.nan, 0.75])
    columns = {"prior": np.array([3, 2, 2, 1, 1]), "wide_uptake": uptake, "ridge": uptake, "plan_late": uptake}
    found = competition(columns, np.array([0, 0, 0, 0, 1]), 2)
    assert found["uptake_ahead"].tolist() == [0, 0.5, 0.5, 0.875, 0]
    assert found["uptake_total"].tolist() == [0.875] * 4 + [0.75]


def test_the_trees_do_not_depend_on_the_order_of_the_examples():
    names = ["place", "plan_late", "need", "tried_ago", "usual_semester", "ridge", "follows", *"abc"]
    random = np.random.default_rng(0)
    features = Features(random.random((2_000, len(names)), np.float32), names)
    took, students = random.random(2_000) < features["b"] * features["c"], np.arange(2_000) // 20
    term = Examples(students, features, took, random.random(2_000), *random.random((3, 100)))
    in_order, shuffled = (
        boosting.chances(boosting.train([own], boosting.BAGGED), features)
        for own in (term, term.where(random.permutation(2_000)))
    )
    np.testing.assert_array_equal(in_order, shuffled)


def test_a_corrected_grade_moves_no_score_and_hardly_any_other_set():
    records = TABLES.records.copy()
    row = records.index[(records.grade == "60") & (records.term == "Fall 2025")][0]
    records.loc[row, "grade"] = "75"
    before, after = (advise(own, options=OPTIONS).courses for own in (TABLES, replace(TABLES, records=records)))
    assert before.score.equals(after.score)
    sets = [own[own.in_set].groupby("student_id").course_id.agg(frozenset) for own in (before, after)]
    assert (sets[0] != sets[1]).mean() < 0.02
