"""The demand forecast, on a synthetic college whose students all follow one plan."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from recommendations.engine.demand.levels import Enrolments, level_of
from recommendations.engine.demand.pairs import Pair, pairs_to_keep_apart
from recommendations.engine.history import History
from recommendations.engine.options import METHODS, Options
from recommendations.engine.pipeline import advise
from tests.support import cohorts as synthetic
from tests.support.totals import rebuilt, with_totals
from tests.support.university import make_tables

TERMS = ["2024.1", "2024.2", "2025.1", "2025.2", "2026.1"]
PLAN = [["A1", "B1"], ["A2", "B2"], ["A3", "B3"], ["A4", "B4"]]


def college(cohorts, extra_records=(), opted_out=(), **more):
    """`cohorts` has the number who start in each term. The last term is the one to advise."""
    students, records = [], list(extra_records)
    for start, size in enumerate(cohorts):
        for name in (f"S{start}-{number}" for number in range(size)):
            graduated = f"graduated,{TERMS[start + 3]}" if start + 3 < len(TERMS) - 1 else ","
            students.append(f"{name},CS,{TERMS[start]},{graduated},{'yes' if name in opted_out else ''}")
            for term, courses in zip(TERMS[start:-1], PLAN, strict=False):
                records += [f"{name},{term},{course},7,passed" for course in courses]
    courses = [f"{letter}{n},6,{f'{letter}{n - 1}' if n > 1 else ''}" for n in (1, 2, 3, 4) for letter in "AB"]
    tables = {
        "terms": ["term", *TERMS],
        "courses": ["course_id,credits,prerequisites", *courses, "EXTRA,6,"],
        "offerings": ["term,course_id", *(f"2026.1,{course}" for courses in [*PLAN, ["EXTRA"]] for course in courses)],
        "students": ["student_id,programme,start_term,outcome,outcome_term,no_training", *students],
        "records": ["student_id,term,course_id,grade,status", *records],
    }
    return make_tables(**{name: "\n".join(rows) for name, rows in tables.items()}, **more)


def demand(tables, method="ranker"):
    return advise(tables, TERMS[-1], Options(method=method, risk=False)).demand.set_index("course_id")


@pytest.mark.parametrize("method", METHODS)
def test_a_large_cohort_is_followed_into_its_next_courses(method):
    forecast = demand(college([20, 20, 20, 60, 20]), method)
    # Last term's count of A2 was 20.
    assert forecast.expected["A2"] > 45
    for course_id, enrolment in {"A1": 20, "A2": 60, "A3": 20, "A4": 20}.items():
        assert forecast.low[course_id] <= enrolment <= forecast.high[course_id]
    assert ((forecast.low <= forecast.expected.round()) & (forecast.expected.round() <= forecast.high)).all()


def test_newcomers_count_once_whether_or_not_they_are_listed_yet():
    listed, unlisted = (demand(college([30, 30, 30, 30, size])).expected["A1"] for size in (30, 0))
    assert listed == pytest.approx(30, abs=4)
    assert unlisted == pytest.approx(30, abs=4)


def test_sections_and_seats_play_no_part():
    sections = (
        "term,course_id,section,seats,days,starts,ends\n2026.1,A2,1,1,Mon,08:00,10:00\n2026.1,B2,1,1,Mon,08:00,10:00"
    )
    pd.testing.assert_frame_equal(demand(college([20] * 5, sections=sections)), demand(college([20] * 5)))


def test_a_registration_is_an_enrolment_unless_the_student_has_opted_out():
    names = [f"S2-{number}" for number in range(7)]
    registered = [f"{name},2026.1,EXTRA,,registered" for name in names]
    assert demand(college([20] * 5, registered)).expected["EXTRA"] == pytest.approx(7, abs=0.5)
    assert demand(college([20] * 5, registered, opted_out=names[:3])).expected["EXTRA"] == pytest.approx(4, abs=0.5)


def test_the_range_narrows_as_students_register_and_never_falls_below_their_number():
    before, most, everyone = (
        demand(college([40] * 5, [f"S3-{number},2026.1,A2,,registered" for number in range(count)])).loc["A2"]
        for count in (0, 35, 40)
    )
    assert before.low < 35 <= most.low < everyone.low == 40
    assert before.high > most.high > everyone.high >= 40


@pytest.mark.parametrize(("semester", "listed_newcomers"), [(1, 30), (1, 0), (3, 30)])
@pytest.mark.parametrize("earlier", [[], ["S0-0,2025.1,EXTRA,7,passed", "S0-1,2025.2,EXTRA,7,passed"]])
def test_a_course_that_is_newly_required_is_expected_of_those_for_whom_it_is_due(semester, listed_newcomers, earlier):
    planned = [f"CS,core,{course},{number}" for number, courses in enumerate(PLAN, 1) for course in courses]
    curriculum = "\n".join(["programme,group,course_id,semester", *planned, f"CS,core,EXTRA,{semester}"])
    degree = {"curriculum": curriculum, "requirements": "programme,group,credits\nCS,core,"}
    forecast = demand(college([30, 30, 30, 30, listed_newcomers], earlier, **degree)).loc["EXTRA"]
    assert 20 <= forecast.expected <= 30 <= forecast.high


def with_new_plan(from_term, plan):
    rows = [
        f"CS,{start},core,{course},{number}"
        for start, semesters in (("", PLAN), (from_term, plan))
        for number, courses in enumerate(semesters, 1)
        for course in courses
    ]
    curriculum = "\n".join(["programme,from_term,group,course_id,semester", *rows])
    return {"curriculum": curriculum, "requirements": "programme,group,credits\nCS,core,"}


@pytest.mark.parametrize(
    ("from_term", "plan", "listed_newcomers", "course_id"),
    [
        ("2025.2", [["A1", "B1"], ["A2", "EXTRA"], ["A3"], ["A4"]], 30, "B2"),
        ("2025.2", [["A1", "B1"], ["A2", "EXTRA"], ["A3", "B2"], ["A4", "B3"]], 30, "B2"),
        ("2026.1", [["A1", "EXTRA"], ["A2"], ["A3"], ["A4"]], 30, "B1"),
        ("2026.1", [["A1", "EXTRA"], ["A2"], ["A3"], ["A4"]], 0, "B1"),
    ],
)
def test_a_course_that_a_new_plan_drops_or_puts_off_is_expected_of_few(from_term, plan, listed_newcomers, course_id):
    forecast = demand(college([30, 30, 30, 30, listed_newcomers], **with_new_plan(from_term, plan)))
    assert forecast.expected[course_id] <= 6
    # Those who entered earlier keep their plan.
    assert forecast.expected["B3"] == pytest.approx(30, abs=2)


def test_a_dropped_course_is_still_expected_where_a_required_one_needs_it():
    degree = with_new_plan("2025.2", [["A1", "B1"], ["A2"], ["A3"], ["A4", "B4"]])
    assert demand(college([30] * 5, **degree)).expected["B2"] == pytest.approx(30, abs=2)


def test_a_course_that_is_registered_for_the_summer_is_not_expected_after_it():
    days = ["2024-02-01", "2024-08-01", "2025-02-01", "2025-08-01", "2026-01-02", "2026-02-01"]
    names, regular = [*TERMS[:-1], "2026.S", TERMS[-1]], [True] * 4 + [False, True]
    terms = pd.DataFrame({"term": names, "starts_on": pd.to_datetime(days).date, "regular": regular})
    tables = college([30] * 5, [f"S3-{number},2026.S,B2,,registered" for number in range(30)])
    assert demand(rebuilt(tables, terms=terms)).expected["B2"] < 1


def test_a_dropped_course_that_students_go_on_taking_is_forecast_from_the_records():
    degree = with_new_plan("2024.2", [["A1", "B1"], ["A2"], ["A3"], ["A4"]])
    assert demand(college([30] * 5, **degree)).expected["B2"] == pytest.approx(30, abs=2)


def test_a_course_that_becomes_a_choice_but_keeps_its_semester_is_forecast_from_the_records():
    rules = {"requirements": "programme,from_term,group,credits\nCS,,core,\nCS,2025.2,core,42"}
    degree = with_new_plan("2025.2", PLAN) | rules
    assert demand(college([30] * 5, **degree)).expected["B2"] == pytest.approx(30, abs=2)


def test_the_first_summer_session_on_record_is_expected_to_be_small():
    days = pd.to_datetime(["2024-02-01", "2024-08-01", "2025-02-01", "2025-08-01", "2026-01-02"]).date
    terms = pd.DataFrame({"term": TERMS, "starts_on": days, "regular": [True] * 4 + [False]})
    # One in six of ninety students takes two courses. A regular term has 180 enrolments.
    assert demand(rebuilt(college([30, 30, 30, 30, 0]), terms=terms)).expected.sum() == pytest.approx(30, abs=5)


def with_two_sessions(tables):
    """2025.S and the term to advise are summer sessions."""
    days = ["2024-02-01", "2024-08-01", "2025-02-01", "2025-08-01", "2025-01-02", "2026-01-02"]
    names = [*TERMS[:-1], "2025.S", TERMS[-1]]
    terms = pd.DataFrame({"term": names, "starts_on": pd.to_datetime(days).date, "regular": [True] * 4 + [False] * 2})
    return rebuilt(tables, terms=terms)


def test_a_summer_session_is_forecast_from_earlier_ones():
    tables = college([30, 30, 30, 30, 0], [f"S0-{number},2025.S,EXTRA,7,passed" for number in range(3)])
    # Three of about sixty students came last summer.
    assert 1 < demand(with_two_sessions(tables)).expected.sum() < 15


@pytest.mark.parametrize("method", METHODS)
def test_a_session_is_forecast_from_what_those_at_the_same_point_took_in_the_last(method):
    tables = college([0, 40, 0, 40, 0], [f"S1-{number},2025.S,EXTRA,7,passed" for number in range(20)])
    assert 15 < demand(with_two_sessions(tables), method).expected["EXTRA"] < 25


def test_a_course_over_two_terms_keeps_its_students():
    tables = college([20] * 5, [f"S3-{number},2025.2,EXTRA,,in_progress" for number in range(12)])
    courses = tables.courses.assign(spans_terms=np.where(tables.courses.course_id == "EXTRA", 2, 1))
    assert demand(rebuilt(tables, courses=courses)).low["EXTRA"] == 12


def test_running_totals_lead_to_as_many_enrolments_as_the_grades_do():
    graded, (latest, advised) = with_totals(synthetic.cohorts(intake=100, semesters=12)), synthetic.TERMS[7:9]
    with_grades, mid_term = (
        advise(tables, advised, Options(method="popular", risk=False)).demand.expected.sum()
        for tables in (graded, synthetic.in_progress(graded, latest))
    )
    assert mid_term == pytest.approx(with_grades, rel=0.03)


def test_a_share_is_of_those_who_have_not_passed_the_course():
    early = [f"S{start}-{number},{TERMS[start]},EXTRA,7,passed" for start in range(3) for number in range(15)]
    late = [f"S{start}-{number},{TERMS[start + 1]},EXTRA,7,passed" for start in range(3) for number in range(15, 20)]
    history = History.of(college([20] * 5, early + late), TERMS[-1])
    second_semester = level_of(history.programme[:1], np.array([2]))[0]
    shares = Enrolments(history).shares(history.now).toarray()
    # Everyone who had not taken it in their first semester took it in their second, and that was a quarter of them.
    assert shares[second_semester, history.catalogue.index["EXTRA"]] > 0.9


def test_a_course_that_is_new_or_has_moved_to_this_season_has_a_wider_range():
    new, moved, recurring = (
        demand(college([20] * 5, [f"S0-0,{term},EXTRA,7,passed" for term in ran_in])).loc["EXTRA"]
        for ran_in in ([], ["2025.2"], ["2025.1"])
    )
    assert moved.expected == pytest.approx(recurring.expected, abs=0.5)
    assert moved.high >= 2 * recurring.high
    assert new.high > recurring.high


def test_needed_pairs_come_before_wanted_ones():
    chances = sparse.csr_array(np.array([[0.9, 0.5, 0.01]] * 10))
    pairs = pairs_to_keep_apart(chances, [["C", "B"], ["B", "C"], ["A"]], ["A", "B", "C"], most=5)
    assert pairs == [Pair("B", "C", 2, 0), Pair("A", "B", 0, 4.5)]
