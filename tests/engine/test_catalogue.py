import json

import pytest

from recommendations.engine.catalogue import Availability, Catalogue
from recommendations.engine.errors import InputError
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
