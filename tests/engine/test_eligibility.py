import subprocess
import sys

import pytest
from hypothesis import given

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility, Obstacle
from recommendations.engine.expressions import Credits, Needs
from recommendations.engine.history import History
from tests.support.catalogues import COURSES, TERM, PlainRules, universities
from tests.support.university import make_tables

CATALOGUE = """
    course_id,credits,prerequisites,corequisites,equivalents
    M1,5,,,OLD
    OLD,4,,,
    M2,5,M1,,
    M3,5,M2,,
    P2,5,,M2,
    EITHER,5,(M1 OR ART) AND CS,,
    CS,5,,,
    ART,5,,,
    THESIS,5,10 credits,,
    GUEST,5,ABROAD,,
"""


def eligibility(*records, start="2023.1", waivers="", **rules):
    """Student S in 2024.1, after records such as "2023.1,M1,passed"."""
    tables = make_tables(
        courses=CATALOGUE,
        records="\n".join(
            [
                "student_id,term,course_id,status",
                "Z,2023.1,ART,passed",
                "Z,2023.2,CS,passed",
                *(f"S,{r}" for r in records),
            ]
        ),
        students=f"student_id,start_term\nS,{start}",
        waivers=f"student_id,course_id,kind\n{waivers}",
        **rules,
    )
    return Eligibility(History.of(tables, "2024.1"))


@pytest.mark.parametrize(
    ("records", "course_id", "obstacle"),
    [
        (["2023.1,M1,passed"], "M1", Obstacle.PASSED),
        (["2023.1,M1,transfer"], "M1", Obstacle.PASSED),
        (["2023.1,M1,passed", "2023.2,M1,failed"], "M1", Obstacle.PASSED),
        (["2023.1,OLD,passed"], "M1", Obstacle.DONE),
        (["2023.1,M1,passed"], "OLD", Obstacle.EQUIVALENT),
        (["2023.2,M1,in_progress"], "M1", Obstacle.IN_PROGRESS),
        (["2023.2,M1,unknown"], "M1", Obstacle.IN_PROGRESS),
        (["2023.2,OLD,in_progress"], "M1", Obstacle.IN_PROGRESS),
        (["2024.1,M1,registered"], "M1", Obstacle.REGISTERED),
        (["2023.1,M3,failed"], "M2", Obstacle.MET_ELSEWHERE),
        (["2023.1,M3,failed"], "M1", Obstacle.MET_ELSEWHERE),
        (["2023.1,M1,failed", "2023.2,M1,absent"], "M1", Obstacle.NO_ATTEMPTS),
        (["2023.1,M1,failed"], "M2", Obstacle.PREREQUISITES),
        (["2024.1,M1,registered"], "M2", Obstacle.PREREQUISITES),
        ([], "P2", Obstacle.COREQUISITES),
    ],
)
def test_each_obstacle_is_named(records, course_id, obstacle):
    assert eligibility(*records, max_attempts=2).verdict(course_id).obstacles == (obstacle,)


def test_every_obstacle_of_an_open_course_is_named():
    verdict = eligibility(offerings="term,course_id\n2024.1,M1").verdict("M2")
    assert verdict.obstacles == (Obstacle.NOT_OFFERED, Obstacle.PREREQUISITES)


def test_only_the_unmet_part_of_a_rule_is_missing():
    own = eligibility("2023.1,M1,passed")
    assert own.verdict("EITHER").missing == Needs("CS")
    assert own.verdict("THESIS").missing == Credits(10)


def test_a_course_in_progress_counts_as_if_passed():
    own = eligibility("2023.1,ART,passed", "2023.2,OLD,in_progress", "2023.2,CS,in_progress")
    assert own.verdict("M2").eligible
    assert own.verdict("M2").depends_on == ("OLD",)
    assert own.verdict("EITHER").depends_on == ("CS",)
    assert set(own.verdict("THESIS").depends_on) == {"OLD", "CS"}


def test_unknown_is_not_unmet():
    assert eligibility().verdict("GUEST").unknown == ("ABROAD",)
    assert eligibility("2023.1,M1,unknown").verdict("M2").unknown == ("M1",)
    truncated = eligibility("2023.1,CS,failed", start="2022.1")
    assert truncated.verdict("M2").eligible
    assert truncated.verdict("THESIS").unknown == ("10 credits",)
    assert truncated.verdict("EITHER").missing == Needs("CS")


def test_what_was_met_elsewhere_blocks_nothing_and_earns_nothing():
    own = eligibility("2023.1,M2,failed")
    assert own.ids(own.elsewhere) == ["M1"]
    assert own.verdict("M2").eligible
    assert not own.verdict("M2").unknown
    assert own.credits[0] == 0


def test_a_withdrawal_uses_no_attempt():
    verdict = eligibility("2023.1,M1,failed", "2023.2,M1,withdrawn", max_attempts=2).verdict("M1")
    assert (verdict.eligible, verdict.attempts, verdict.last_attempt) == (True, 1, True)


def test_repeats_and_equivalents_earn_credits_once():
    assert eligibility("2023.1,OLD,passed", "2023.1,M1,passed", "2023.2,M1,passed").credits[0] == 5


def test_credit_booked_on_the_term_of_entry_is_known_before_it():
    assert eligibility("2024.1,M1,transfer", start="2024.1").verdict("M1").obstacles == (Obstacle.PASSED,)


def test_waivers():
    assert eligibility(waivers="S,M3,prerequisites").verdict("M3").eligible
    admitted = eligibility("2023.1,M2,failed", waivers="S,M2,prerequisites")
    assert admitted.verdict("M1").eligible
    for kind, credits in (("met", 0), ("credited", 5)):
        own = eligibility(waivers=f"S,M1,{kind}")
        assert (own.verdict("M1").obstacles, own.verdict("M2").eligible) == ((Obstacle.DONE,), True)
        assert own.credits[0] == credits


def test_a_corequisite_is_taken_alongside_unless_registered():
    assert eligibility("2023.1,M1,passed").verdict("P2").together == Needs("M2")
    assert eligibility("2023.1,M1,passed", "2024.1,M2,registered").verdict("P2").together is None


@given(universities())
def test_blocks_and_single_students_agree_with_the_rules_written_plainly(tables):
    history = History.of(tables, TERM)
    block = Eligibility(history)
    page = Catalogue(tables.of_students([]), history.catalogue.coverage)
    for row, student_id in enumerate(history.students.ids):
        alone = Eligibility(History.of(tables.of_students([student_id]), TERM, page))
        assert set(block.ids(block.eligible, row)) == PlainRules(tables, student_id).eligible
        for course_id in COURSES:
            assert block.verdict(course_id, row) == alone.verdict(course_id)
            assert alone.verdict(course_id).eligible == (course_id in block.ids(block.eligible, row))


def test_what_pages_use_loads_no_learning_library():
    modules = ", ".join(f"recommendations.engine.{name}" for name in ("eligibility", "sets", "reasons"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert not {{'sklearn', 'xgboost'}} & set(sys.modules)"],
        check=True,
    )


@pytest.mark.parametrize(("admitted_to", "elsewhere"), [("EITHER", ["ART", "CS"]), ("M2", ["M1"])])
def test_a_required_course_that_was_only_one_way_to_be_admitted_stays_open(admitted_to, elsewhere):
    own = eligibility(
        f"2023.1,{admitted_to},passed",
        programmes="student_id,programme,from_term\nS,P,2023.1",
        curriculum="programme,group,course_id\nP,core,M1\nP,core,CS",
        requirements="programme,group,credits\nP,core,all",
    )
    assert own.ids(own.elsewhere) == elsewhere
    assert own.verdict("M1").eligible == ("M1" not in elsewhere)
