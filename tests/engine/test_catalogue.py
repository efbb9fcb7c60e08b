import json

import pytest

from recommendations.engine.catalogue import Availability, Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.requirements import open_requirements
from tests.support.university import make_tables

RECORDS = """
    student_id,term,course_id,status
    S,Spring 2023,SPRING,passed
    S,Fall 2023,FALL,passed
    S,Fall 2023,MOVED,transfer
"""
COURSES = "course_id,credits\nSPRING,2\nFALL,4\nNEW,6\nMOVED,"


def offered(catalogue, term):
    return {c: Availability(a).name for c, a in zip(catalogue.course_ids, catalogue.offered(term), strict=True) if a}


def test_stated_offerings_decide_and_later_terms_follow_their_season():
    offerings = "term,course_id\nSpring 2024,FALL"
    catalogue = Catalogue(make_tables(records=RECORDS, courses=COURSES, offerings=offerings))
    assert offered(catalogue, "Spring 2024") == {"FALL": "OFFERED"}
    assert offered(catalogue, "Fall 2030") == {"FALL": "USUALLY"}


def test_pages_infer_availability_from_the_coverage_alone():
    tables = make_tables(records=RECORDS, courses=COURSES)
    coverage = json.loads(json.dumps(Catalogue(tables).coverage))
    assert offered(Catalogue(tables.of_students([]), coverage), "Spring 2024") == {
        "SPRING": "USUALLY",
        "NEW": "UNKNOWN",
    }


def test_unknown_credits_get_the_median():
    catalogue = Catalogue(make_tables(records=RECORDS, courses=COURSES))
    assert catalogue.credits[catalogue.index["MOVED"]] == 4
    assert set(Catalogue(make_tables(records=RECORDS)).credits) == {1}


def test_a_broken_rule_names_its_course():
    with pytest.raises(InputError, match="prerequisites of X"):
        Catalogue(make_tables(courses="course_id,prerequisites\nX,A AND"))


@pytest.mark.parametrize(
    ("passed", "waiver", "expected"),
    [
        ("A", "", {"B": "core", "C": "options", "D": "options"}),
        ("C", "", {"A": "core", "B": "core"}),
        ("D", "S,D,substitute,B", {"A": "core"}),
        ("A", "S,C,met,", {"B": "core", "D": "options"}),
    ],
)
def test_open_requirements(passed, waiver, expected):
    tables = make_tables(
        records=f"student_id,term,course_id,status\nS,2023.1,{passed},passed",
        students="student_id,programme\nS,P",
        courses="course_id,credits\nA,5\nB,5\nC,5\nD,5",
        curriculum="programme,group,course_id\nP,core,A\nP,core,B\nP,options,A\nP,options,C\nP,options,D",
        requirements="programme,group,credits\nP,core,all\nP,options,5",
        waivers=f"student_id,course_id,kind,replaces\n{waiver}",
    )
    eligibility = Eligibility(History.of(tables, "2023.2"))
    found = open_requirements(eligibility)
    assert {c: found.names[g] for c, g in zip("ABCD", found.group[0], strict=True) if g} == expected
    assert eligibility.ids(found.required) == [c for c, group in expected.items() if group == "core"]
