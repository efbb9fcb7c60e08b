from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommendations.demo.synthetic import simulate
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods.ranker import boosting
from recommendations.engine.methods.ranker.context import competition, context
from recommendations.engine.methods.ranker.texts import likeness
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


def test_a_ranker_that_fails_its_check_gives_way_to_popularity(monkeypatch):
    monkeypatch.setattr(boosting, "chances", lambda model, features, names: np.zeros(len(features), np.float32))
    advice = advise(TABLES, options=OPTIONS)
    assert advice.card["method_used"] == "popular"
    assert any("did not beat popularity" in message for message in advice.messages)
    popular = advise(TABLES, options=replace(OPTIONS, method="popular")).courses
    both = advice.courses.merge(popular, on=["student_id", "course_id"], suffixes=("", "_popular"))
    tried = (
        both.merge(TABLES.records[["student_id", "course_id"]].drop_duplicates(), how="left", indicator=True)._merge
        == "both"
    )
    assert both.score[~tried].equals(both.score_popular[~tried])
    assert both.score[tried].min() >= 0.5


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
    alike = likeness(Catalogue(make_tables(courses=courses))).toarray()
    assert np.argwhere(alike).tolist() == [[0, 1], [1, 0], [2, 3], [3, 2]]


def test_context_of_a_course_and_of_a_students_choices():
    tables = make_tables(
        courses="course_id,department,prerequisites,equivalents\nA,X,,\nB,X,A,\nC,Y,,\nD,X,A,C",
        records="student_id,term,course_id,status\ns,2024.1,A,passed\ns,2024.2,B,passed\ns,2024.2,C,failed",
    )
    eligibility = Eligibility(History.of(tables, "2025.1"))
    share, planned = np.array([[0.5, 0.25, 0.125, 0]]), np.array([[True, False, False, False]])
    only = np.array([0])
    found = context(eligibility, likeness(eligibility.catalogue), share, only, planned, only, np.array([3]))
    expected = {
        "prerequisite_share": 0.5,
        "twin_share": 0.125,
        "twin_tried": 1,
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


def test_bagged_trees_depend_less_on_the_seed_and_not_on_the_order_of_rows(monkeypatch):
    names = ["place", "plan_late", "need", "tried_ago", "usual_semester", "ridge", "follows", *"abc"]
    random = np.random.default_rng(0)
    features = random.random((2_000, len(names)), np.float32)
    took = random.random(len(features)) < features[:, -1] * features[:, -2]

    def chances(seed, bagged, rows=slice(None), pieces=1):
        monkeypatch.setitem(boosting.SETTINGS, "seed", seed)
        return boosting.chances(
            boosting.train(np.array_split(features[rows], pieces), took[rows], names, bagged), features, names
        )

    single, bagged = (np.std(chances(1, bagged) - chances(2, bagged)) for bagged in (False, True))
    assert bagged < single
    np.testing.assert_array_equal(chances(1, True), chances(1, True, random.permutation(len(took)), pieces=3))
