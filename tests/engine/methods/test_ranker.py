from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommendations.demo.synthetic import simulate
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.methods.ranker import boosting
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
    pd.testing.assert_frame_equal(advice.courses, advise(TABLES, options=replace(OPTIONS, method="popular")).courses)


def test_a_short_history_is_cross_validated_by_student():
    tables = replace(TABLES, records=TABLES.records[TABLES.records.term.isin(["Fall 2025", "Spring 2026"])])
    advice = advise(tables, options=OPTIONS)
    assert advice.card["ranker"]["check"]["by"] == "students"
    assert any("cross-validated by student" in message for message in advice.messages)


def test_courses_are_alike_by_their_words_or_as_equivalents():
    courses = "course_id,title,equivalents\nA,Linear Algebra,\nB,Linear algebra II,\nC,Baroque Music,D\nD,Opera,"
    alike = likeness(Catalogue(make_tables(courses=courses))).toarray()
    assert np.argwhere(alike).tolist() == [[0, 1], [1, 0], [2, 3], [3, 2]]
