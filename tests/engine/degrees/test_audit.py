"""The audit of the tables `curriculum` and `requirements`, with equivalents and waivers."""

import pytest

from recommendations.engine.degrees.audit import Stage, audit_student
from tests.support.plans import COURSES, RECORDS, context_of, degree, rows


def audit_of(student_id, planned=(), records=(), **changes):
    return audit_student(context_of(student_id, degree(records=rows(RECORDS, *records), **changes)), planned=planned)


def amounts(requirement):
    return requirement.done, requirement.in_progress, requirement.planned, requirement.unconfirmed, requirement.missing


def item(audit, course_id):
    return next(item for found in audit.requirements for item in found.items if item.course_id == course_id)


def test_equivalents_and_transfers_count():
    audit = audit_of("nearly", ["THE"])
    assert [amounts(found) for found in audit.requirements] == [(5, 0, 1, 0, 0), (6, 6, 0, 0, 0)]
    assert (item(audit, "MAT1").through, item(audit, "ART").basis) == (("OLD1",), "transfer")
    assert (audit.credits, audit.credits_in_progress, audit.others) == (36, 6, ())


@pytest.mark.parametrize("status", ["passed", "in_progress"])
def test_a_repeat_counts_once(status):
    audit = audit_of("failed", ["ART"], [f"failed,Fall 2024,MUS,5,passed\nfailed,Spring 2025,MUS,9,{status}"])
    assert (audit.credits, audit.credits_in_progress) == (12, 0)
    assert [item.course_id for item in audit.requirements[1].items] == ["ART", "MUS"]


def test_two_equivalent_courses_earn_once_even_in_different_requirements():
    curriculum = rows("programme,group,course_id", "Science,core,MAT1", "Science,electives,OLD1")
    audit = audit_of("nearly", records=["nearly,Spring 2024,MAT1,9,passed"], curriculum=curriculum)
    assert [found.done for found in audit.requirements] == [1, 0]
    assert audit.credits == 36


def test_two_courses_together_stand_in_for_one():
    courses = COURSES.replace("Programming,6,,,", "Programming,6,,,ART AND MUS")
    audit = audit_of("failed", ["MUS"], courses=courses)
    assert (item(audit, "CS1").stage, item(audit, "CS1").through) == (Stage.PLANNED, ("ART", "MUS"))
    assert audit.requirements[1].missing == 12


def test_waivers():
    waivers = rows(
        "student_id,course_id,kind,replaces",
        *("failed,MAT1,met,", "failed,MUS,credited,", "failed,ART,substitute,CS1", "failed,CS2,prerequisites,"),
    )
    audit = audit_of("failed", waivers=waivers)
    assert [amounts(found) for found in audit.requirements] == [(2, 0, 0, 0, 4), (6, 0, 0, 0, 6)]
    assert (audit.credits, item(audit, "MAT1").credits, item(audit, "CS1").through) == (12, 0, ("ART",))


def test_a_prerequisite_met_elsewhere_is_neither_done_nor_missing():
    audit = audit_of("truncated")
    assert amounts(audit.requirements[0]) == (1, 0, 0, 1, 4)
    assert audit.credits == 12


OVERLAPPING = {
    "curriculum": rows("programme,group,course_id", "Science,any,ART", "Science,any,MUS", "Science,visual,ART"),
    "requirements": rows("programme,group,credits", "Science,any,6", "Science,visual,6"),
}


def test_a_course_goes_where_it_helps_most():
    alone = audit_of("failed", **OVERLAPPING)
    assert sorted(found.done for found in alone.requirements) == [0, 6]
    assert alone.wanted == {"MUS": "any"}
    both = audit_of("failed", ["MUS"], **OVERLAPPING)
    assert [amounts(found) for found in both.requirements] == [(0, 0, 6, 0, 0), (6, 0, 0, 0, 0)]


def test_a_full_requirement_is_not_open():
    assert audit_of("nearly").wanted == {"THE": "core"}


def test_a_course_counts_once_in_each_of_two_programmes():
    audit = audit_of(
        "failed",
        curriculum=rows("programme,group,course_id", "Science,free,ART", "Arts,studio,ART"),
        requirements=rows("programme,group,credits", "Science,free,6", "Arts,studio,all"),
        programmes=rows("student_id,programme,from_term", "failed,Science,Fall 2024", "failed,Arts,Fall 2024"),
    )
    assert (len(audit.requirements), audit.missing, audit.credits) == (2, 0, 6)
