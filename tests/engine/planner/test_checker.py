import pytest

from recommendations.engine.expressions import Credits, Needs
from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import Draft
from tests.support.plans import COURSES, FALL25, FALL26, RECORDS, SPRING26, context_of, degree, rows


def problems(student_id, courses, tables=None, **draft):
    found = check(context_of(student_id, tables), Draft(18, courses, **draft)).problems
    return [(problem.kind, problem.course_id) for problem in found]


def test_a_spring_course_with_an_unmet_prerequisite_planned_for_next_autumn_has_both_problems():
    assert problems("new", {"AST": FALL26}) == [("out_of_season", "AST"), ("prerequisites", "AST")]


@pytest.mark.parametrize(
    ("student_id", "courses", "expected"),
    [
        ("busy", {"MAT2": FALL25, "PHY2": FALL25}, []),
        ("busy", {"MAT2": FALL25, "PHY2": SPRING26}, []),
        ("busy", {"PHY2": FALL25}, [("corequisites", "PHY2")]),
        ("busy", {"MAT2": SPRING26, "PHY2": FALL25}, [("corequisites", "PHY2")]),
        ("new", {"MAT1": FALL25, "MAT2": FALL25}, [("prerequisites", "MAT2")]),
        ("new", {"MAT1": FALL25, "CS1": FALL25, "ART": FALL25, "MUS": FALL25}, [("overload", "")]),
        ("new", {"GONE": FALL25}, [("not_in_catalogue", "GONE")]),
        ("new", {"OLD1": FALL25, "MAT1": FALL26}, [("not_offered", "OLD1"), ("twice", "MAT1")]),
        ("nearly", {"MAT1": FALL25, "CS1": FALL25}, [("passed", "CS1"), ("done", "MAT1")]),
        ("busy", {"MAT1": FALL25}, [("in_progress", "MAT1")]),
        ("busy", {"MAT1": "Spring 2025", "CS1": "Fall 2024"}, []),
        ("failed", {"MAT1": "Fall 2024", "MAT2": FALL25}, [("term_gone", "MAT1"), ("prerequisites", "MAT2")]),
        ("truncated", {"MAT1": FALL25}, [("met_elsewhere", "MAT1")]),
    ],
)
def test_problems(student_id, courses, expected):
    assert problems(student_id, courses) == expected


def test_mutual_corequisites_go_together():
    tables = degree(courses=COURSES.replace("Drawing,6,,", "Drawing,6,,MUS").replace("Music,6,,", "Music,6,,ART"))
    assert problems("new", {"ART": FALL25, "MUS": FALL25}, tables) == []
    assert problems("new", {"ART": FALL25, "MUS": SPRING26}, tables) == [("corequisites", "ART")]


def test_a_term_off_holds_no_course():
    assert problems("new", {"ART": FALL25}, off={FALL25}) == [("term_off", "ART")]


def test_only_what_is_lacking_is_named():
    (problem,) = check(context_of("busy"), Draft(18, {"CS2": FALL25, "THE": SPRING26})).problems
    assert problem.rule == Credits(30)


def test_unknown_is_a_note_and_no_problem():
    found = check(context_of("truncated"), Draft(18, {"CS2": FALL25}))
    assert (found.problems, [(note.kind, note.rule) for note in found.notes]) == ([], [("unconfirmed", Needs("CS1"))])


def test_attempts():
    assert [note.kind for note in check(context_of("failed"), Draft(18, {"CS1": FALL25})).notes] == ["last_attempt"]
    tables = degree(records=rows(RECORDS, "failed,Spring 2025,CS1,1,failed"))
    assert problems("failed", {"CS1": FALL25}, tables) == [("no_attempts", "CS1")]


def test_registered_courses_take_room_and_unlock_others():
    tables = degree(records=rows(RECORDS, "new,Fall 2025,CS1,,registered"))
    found = check(context_of("new", tables), Draft(18, {"CS1": FALL25, "ART": FALL25, "CS2": SPRING26}))
    assert (found.problems, found.loads) == ([], [12, 6])
