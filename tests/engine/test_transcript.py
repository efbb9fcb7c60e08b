"""Records as they are: resits, repeats, ranges of credits, long courses, and the rules that rest on grades."""

from dataclasses import replace

import numpy as np
import pytest

from recommendations.engine.averages import AverageRule
from recommendations.engine.eligibility import Eligibility, Obstacle
from recommendations.engine.expressions import Average, Needs
from recommendations.engine.history import History, stale_in_progress
from tests.support.university import make_tables

COURSES = """
    course_id,credits,max_credits,repeat_credits,spans_terms,max_attempts,prerequisites,equivalents,preclusions
    A,4,,,,,,OLD,
    OLD,4,,,,,,,
    B,2,,,,,A,,
    STRICT,4,,,,,A >= 7,,
    HONOURS,4,,,,,average >= 8,,
    CHOIR,2,,6,,,,,
    PROJECT,1,4,,,,,,
    LONG,18,,,2,,,,
    AFTER,4,,,,,LONG,,
    THESIS,12,,,,2,,,
    JAVA,4,,,,,,,PYTHON
    PYTHON,4,,,,,,,
    OTHER,4,,,,,,,
"""
TERMS = ["2021.1", "2021.2", "2022.1", "2022.2", "2023.1", "2023.2"]


def tables_of(*records, waivers="", **rules):
    """Student S with records such as "2023.1,A,8,passed", which may go on with the attempt and the credits."""
    rows = [f"S,{row}" + ",1," * (row.count(",") == 3) for row in records]
    rows += [f"Z,{term},OTHER,2,failed,1," for term in TERMS]
    tables = make_tables(
        courses=COURSES,
        records="\n".join(["student_id,term,course_id,grade,status,attempt,credits", *rows]),
        students="student_id,start_term\nS,2021.1",
        waivers=f"student_id,course_id,kind\n{waivers}",
    )
    return replace(tables, institution=replace(tables.institution, **rules))


def student(*records, **more):
    return Eligibility(History.of(tables_of(*records, **more), "2024.1"))


def test_a_course_in_progress_in_autumn_and_failed_in_spring_is_failed():
    own = student("2023.1,A,,in_progress", "2023.2,A,2,failed")
    assert (own.verdict("A").eligible, own.verdict("A").attempts) == (True, 1)
    assert own.verdict("B").obstacles == (Obstacle.PREREQUISITES,)
    assert own.history.semester[0] == 3


def test_an_old_row_in_progress_is_unknown_and_one_that_awaits_its_grade_is_not():
    rows = ("2021.1,A,,in_progress", "2021.1,B,,in_progress", "2021.2,B,8,passed", "2023.1,JAVA,,in_progress")
    own, tables = student(*rows), tables_of(*rows)
    assert own.ids(own.taking) == ["JAVA"]
    assert (own.verdict("A").eligible, own.verdict("STRICT").unknown) == (True, ("A",))
    stale = stale_in_progress(tables.records, tables.courses, tables.calendar, max(tables.term_sizes))
    assert tables.records.course_id[stale].tolist() == ["A"]


def test_a_resit_in_the_same_term_is_an_attempt_and_is_hidden_until_grades_are_out():
    own = student("2023.2,A,7,passed,2,", "2023.2,A,3,failed,1,")
    assert (own.ids(own.passed), own.verdict("A").attempts, own.credits[0]) == (["A"], 1, 4)
    assert (own.history.at(own.history.now, pending=True).records.student == 0).sum() == 1


def test_a_course_has_its_own_limit_on_attempts():
    own = student(*(f"{t},{c},2,failed" for t in TERMS[:2] for c in ("A", "THESIS")), max_attempts=3)
    assert (own.ids(own.out_of_attempts), own.verdict("A").last_attempt) == (["THESIS"], True)


@pytest.mark.parametrize(("passes", "credits", "again"), [(1, 2, True), (2, 4, True), (3, 6, False), (4, 6, False)])
def test_a_repeatable_course_earns_and_stays_open_up_to_its_cap(passes, credits, again):
    own = student(*(f"{term},CHOIR,8,passed" for term in TERMS[:passes]))
    assert (own.credits[0], own.verdict("CHOIR").eligible) == (credits, again)


def test_a_record_earns_its_own_credits():
    assert student("2023.1,PROJECT,8,passed,1,4").credits[0] == 4
    assert student("2023.1,PROJECT,8,passed").credits[0] == 1


def test_exam_credit_without_a_term_counts_from_before_the_first():
    own = student(",A,,transfer", "2023.2,B,8,passed")
    assert (own.credits[0], own.history.semester[0]) == (6, 2)
    assert Eligibility(own.history.at(1)).verdict("B").eligible


def test_a_course_over_two_terms_opens_the_next_only_after_its_second():
    first = student("2023.2,LONG,,in_progress")
    assert first.verdict("LONG").obstacles == (Obstacle.IN_PROGRESS,)
    assert first.verdict("AFTER").missing == Needs("LONG")
    assert student("2023.1,LONG,,in_progress", "2023.2,LONG,,in_progress").verdict("AFTER").depends_on == ("LONG",)
    ended = student("2023.1,LONG,,in_progress", "2023.2,LONG,6,passed")
    assert (ended.credits[0], ended.history.transcript.average[0], ended.ids(ended.taking)) == (18, 6, [])


def test_of_two_courses_that_preclude_each_other_one_is_open_and_one_earns():
    assert student("2023.1,PYTHON,8,passed").verdict("JAVA").obstacles == (Obstacle.PRECLUDED,)
    assert student("2023.1,PYTHON,2,failed").verdict("JAVA").eligible
    transcript = student("2023.1,PYTHON,8,passed", "2023.2,JAVA,6,passed").history.transcript
    assert (transcript.earned[:2].tolist(), transcript.average[0]) == ([4, 0], 7)


@pytest.mark.parametrize(
    ("records", "rules", "admitted"),
    [
        (["2023.1,A,7,passed"], {}, True),
        (["2023.1,A,6.9,passed"], {}, False),
        (["2023.1,A,2,failed"], {}, False),
        (["2023.1,A,,passed"], {}, False),
        (["2023.1,A,9,passed", "2023.2,A,5,passed"], {}, True),
        (["2023.1,A,5,passed", "2023.2,A,,in_progress"], {}, True),
        (["2023.1,OLD,8,passed"], {}, True),
        (["2023.1,OLD,5,passed"], {}, False),
        ([",A,,transfer"], {}, True),
        ([",A,,transfer"], {"transfers_meet_minimum": False}, False),
        ([], {"waivers": "S,A,met"}, True),
    ],
)
def test_a_prerequisite_with_a_minimum_grade(records, rules, admitted):
    verdict = student(*records, **rules).verdict("STRICT")
    assert verdict.missing == (None if admitted else Needs("A", "7"))


def test_a_pass_below_a_minimum_may_be_repeated_while_that_opens_something():
    assert student("2023.1,A,6,passed").verdict("A").eligible
    assert not student("2023.1,A,7,passed").verdict("A").eligible
    assert not student("2023.1,A,6,passed", "2023.2,STRICT,6,passed").verdict("A").eligible


def test_a_prerequisite_with_an_average():
    assert student("2023.1,A,7,passed", "2023.1,B,10,passed").verdict("HONOURS").eligible
    assert student("2023.1,A,7,passed", "2023.1,B,9.9,passed").verdict("HONOURS").missing == Average("8")
    assert not student().verdict("HONOURS").eligible


GRADES = (
    *("2021.1,A,2,failed,1,0", "2021.2,A,9,passed", "2022.1,A,6,passed", "2022.2,A,,withdrawn"),
    *(
        "2021.1,CHOIR,6,passed",
        "2021.2,CHOIR,10,passed",
        "2021.1,B,,absent",
        ",JAVA,10,transfer",
        "2021.1,LONG,,passed",
    ),
)


@pytest.mark.parametrize(
    ("rule", "average"),
    [
        (AverageRule("all"), (4 * 17 + 2 * 16) / 18),
        (AverageRule("all", weighted=False), (17 + 16) / 6),
        (AverageRule("latest"), (4 * 6 + 2 * 16) / 10),
        (AverageRule("best"), (4 * 9 + 2 * 16) / 10),
        (AverageRule("passed"), (4 * 9 + 2 * 16) / 8),
    ],
)
def test_the_average_follows_the_institutions_rule(rule, average):
    assert student(*GRADES, average=rule).history.transcript.average[0] == pytest.approx(average)


def test_an_average_on_the_line_is_not_below_it_and_no_grades_give_none():
    assert student("2021.1,A,5.1,passed", "2021.1,JAVA,5.3,passed").history.transcript.average[0] == 5.2
    assert np.isnan(student(",A,9,transfer").history.transcript.average[0])
