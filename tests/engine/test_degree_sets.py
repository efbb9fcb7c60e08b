"""The set aims at the degree, at a pace that the student has kept."""

import numpy as np
import pytest

from benchmarks.graduation import terms_to_graduate
from recommendations.demo.synthetic import generate
from recommendations.engine.block_sets import choose_sets
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.pace import pace_of
from recommendations.engine.pipeline import advise
from recommendations.engine.reasons import reasons_of, sentence
from recommendations.engine.remaining import RemainingWork
from recommendations.records.files import read_tables
from tests.support.university import make_tables

OTHERS = [f"X{number}" for number in range(1, 13)]
ELECTIVES = ["E1", "E2", "E3", "E4", "E5", "E6"]
# The ranker likes what counts for nothing best, then electives, and required courses least.
WORTH = dict.fromkeys(OTHERS, 0.9) | dict.fromkeys(ELECTIVES, 0.6)
COURSES = {"A": "", "B": "A", "C": "B", "SPRING": "", "D": "", "F": "", "G": "", "TOOL": "", "LAB": "TOOL"}
COURSES |= {"THESIS": "32 credits", "EITHER": "SPRING OR D", "BAND": "", "HALF": ""} | dict.fromkeys(
    OTHERS + ELECTIVES, ""
)
TWO_A_TERM = {"2023.1": "X1 X2", "2023.2": "X3 X4"}


def history(rules, passed=TWO_A_TERM, more=(), term="2024.1", **tables):
    """Student S of a programme with these rules. Most courses have 4 credits, and SPRING runs in the first term of a year."""
    records = [f"S,{when},{course},passed" for when, courses in passed.items() for course in courses.split()]
    offerings = [f"{t},{c}" for t in ("2023.1", "2023.2") for c in COURSES if (t, c) != ("2023.2", "SPRING")]
    unusual = {"BAND": "4,16", "HALF": "2,"}
    courses = [f"{course},{unusual.get(course, '4,')},{rule}" for course, rule in COURSES.items()]
    tables = make_tables(
        **tables,
        courses="\n".join(["course_id,credits,repeat_credits,prerequisites", *courses]),
        offerings="\n".join(["term,course_id", *offerings]),
        records="\n".join(["student_id,term,course_id,status", *records, *(f"S,{row}" for row in more)]),
        students="student_id,programme,start_term\nS,P,2023.1",
        rules="\n".join(["programme,requirement,rule", *(f'P,R{n},"{rule}"' for n, rule in enumerate(rules))]),
    )
    return History.of(tables, term)


def advised(*rules, worth=WORTH, limit=8, **records):
    """The set, with the first reason for each of its courses."""
    eligibility = Eligibility(history(rules, **records))
    courses, ids = np.flatnonzero(eligibility.eligible[0]), eligibility.catalogue.course_ids
    values = np.array([worth.get(ids[course], 0.01) for course in courses])
    work = RemainingWork(eligibility, overview_of(eligibility))
    in_set, facts, _ = choose_sets(work, np.zeros_like(courses), courses, values, np.array([limit]))
    rows = {ids[courses[at]]: {name: column[at] for name, column in facts.items()} for at in np.flatnonzero(in_set)}
    return {course: sentence(reasons_of(row)[0]) for course, row in rows.items()}


def from_electives(credits):
    return f"{credits} credits from {', '.join(ELECTIVES)}"


def test_a_long_chain_is_begun_now_and_the_rest_is_what_the_ranker_likes():
    chosen = advised("all of A, B, C", from_electives(12), worth=WORTH | {"E4": 0.7})
    assert (sorted(chosen), chosen["A"]) == (["A", "E4"], "Leaving this for later costs a term.")


def test_a_course_that_runs_once_a_year_is_taken_while_it_runs():
    assert advised("SPRING", from_electives(4))["SPRING"] == "Leaving this for later costs a year."


def test_what_is_not_pressing_gives_way_to_what_the_ranker_likes():
    assert sorted(advised("all of D, F", from_electives(16))) == ["E1", "E2"]


def test_a_course_that_must_be_repeated_term_after_term_is_begun_now():
    assert advised("12 credits from BAND", from_electives(12))["BAND"] == "Leaving this for later costs a term."


def test_of_two_ways_to_a_course_the_sooner_is_taken():
    rules = "all of SPRING, EITHER, D", from_electives(4)
    assert "D" in advised(*rules, passed={"2023.1": "X1 X2"}, term="2023.2")


def test_a_tight_term_is_filled_exactly():
    assert sorted(advised("8 credits from HALF, E1, E2", worth=WORTH | {"HALF": 0.9})) == ["E1", "E2"]


def test_of_two_needed_courses_that_clash_the_one_that_cannot_wait_is_kept():
    sections = "term,course_id,section,days,starts,ends\n2024.1,SPRING,1,Mon,09:00,11:00\n2024.1,D,1,Mon,10:00,12:00"
    rules = "all of SPRING, D", from_electives(8)
    assert sorted(advised(*rules, worth=WORTH | {"D": 0.9}, sections=sections)) == ["E1", "SPRING"]


def test_a_deadline_is_kept():
    assert "D" in advised("D; by semester 3", from_electives(20))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["D"], ["D"]),
        (["all of D, F"], ["D", "F"]),
        (["D", from_electives(4)], ["D", "E1"]),
        (["all of X1, X2"], []),
        (["12 credits from E1, E2, E3, D, F; at most 1 course from E1, E2, E3"], ["D", "E1"]),
        (["12 credits from E1, E2, E3, D, F; at least 8 credits from D, F"], ["D", "E1"]),
        (["1 of (D and F), (G and E1)"], ["D", "F"]),
    ],
)
def test_a_set_is_never_padded(rules, expected):
    assert sorted(advised(*rules, limit=24)) == expected


def test_a_prerequisite_from_outside_the_degree_is_advised():
    assert advised("LAB") == {"TOOL": "You need it before a course that counts towards your degree."}


def test_a_required_course_that_was_passed_below_its_minimum_grade_is_advised_again():
    assert sorted(advised("X1; each graded 7 or better", "X2")) == ["X1"]


def test_any_course_helps_towards_the_credits_that_a_thesis_needs():
    assert sorted(advised("THESIS")) == ["X10", "X11"]


def test_who_usually_passes_four_courses_is_not_advised_one():
    four_a_term = {"2023.1": "X1 X2 X3 X4", "2023.2": "X5 X6 X7 X8"}
    assert len(advised("all of A, B, C, D, F, G", worth={"A": 0.9}, passed=four_a_term, limit=24)) >= 3


def test_who_has_just_withdrawn_from_everything_is_advised_less_than_before():
    rules, passed = ("all of D, F, G", from_electives(24)), {"2023.1": "X1 X2 X3 X4"}
    before = advised(*rules, passed=passed, term="2023.2", limit=24)
    after = advised(*rules, passed=passed, more=[f"2023.2,{course},withdrawn" for course in before], limit=24)
    assert 0 < len(after) < len(before)


@pytest.mark.parametrize(
    ("second_term", "pace"),
    [
        (["passed"] * 3, 16),
        (["passed"] * 6, 20),
        (["passed"], 10),
        (["passed", "passed", "failed", "failed"], 12),
        (["withdrawn"] * 4, 8),
        (["in_progress"] * 6, 16),
    ],
)
def test_the_pace_follows_what_was_passed(second_term, pace):
    rows = [f"2023.2,{course},{status}" for course, status in zip(ELECTIVES, second_term, strict=False)]
    assert pace_of(history(["D"], {"2023.1": "X1 X2 X3 X4"}, rows)).managed[0] == pace


def test_a_real_student_near_the_end_is_advised_the_required_course_that_is_left(shared):
    courses = advise(read_tables(shared / "data" / "ufrn"), options=Options(method="popular", risk=False)).courses
    assert "IMD0018" in courses.course_id[courses.in_set & (courses.student_id == "S00517")].tolist()


def test_synthetic_students_who_pass_their_sets_graduate_when_their_plan_says():
    results = terms_to_graduate(generate(200, seed=3), sample=15, options=Options(method="popular", risk=False))
    delays = [taken - planned for planned, taken in results.values()]
    assert len(delays) >= 10
    assert max(delays) <= 1
    assert np.mean(np.array(delays) <= 0) >= 0.85
