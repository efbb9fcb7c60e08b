"""Gradebooks beyond the recorded ones. Each case gives the items, each student's marks, and each student's result."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.demo.webservices.site import MEAN, WEIGHTED_MEAN, Category, Enrolment, Item, User
from recommendations.records.moodle import service
from recommendations.records.moodle.coursework import admits
from tests.support.moodle_sites import DAY, DECEMBER_2020, NOW, OLD_ROLE, course, finished, results, sync

HIGHEST = "Highest grade"
DOUBT = ""


def work(name, maximum=100, module="assign", **settings):
    return Item(name, maximum, module, settings.pop("due", DECEMBER_2020), **settings)


def marks(*grades, **settings):
    return {"grades": list(grades), **settings}


def students(rows):
    return [Enrolment(User(100 + number, "Someone"), **row) for number, row in enumerate(rows)]


def grades():
    return [grade if status != "in_progress" else status for _, (grade, status) in sorted(results().items())]


def quizzes(count, **rule):
    category = Category("Quizzes", MEAN, **rule)
    return [work(f"Quiz {number}", 10, "quiz", category=category) for number in range(count)]


COURSEWORK, CLASS = work("Coursework", 40), [marks(36), marks(20), marks(12)]
EXAMS, FIRST_SITTING = Category("Exams", HIGHEST), Category("First sitting")
CASES = {
    "an exam on paper that nobody has marked": ([COURSEWORK, work("Exam", offline=True)], CLASS, [DOUBT] * 3),
    "an item made by hand that nobody has marked": ([COURSEWORK, Item("Exam")], CLASS, [DOUBT] * 3),
    "an essay quiz that nobody has marked": ([COURSEWORK, work("Exam", 60, "quiz", essay=True)], CLASS, [DOUBT] * 3),
    "an external tool without marks": ([COURSEWORK, work("Exam", 60, "lti")], CLASS, [DOUBT] * 3),
    "a quiz that nobody sat": ([COURSEWORK, work("Spare", 60, "quiz")], CLASS, ["90", "50", "30"]),
    "a quiz that is still open": ([COURSEWORK, work("Exam", 60, "quiz", due=NOW + DAY)], CLASS, [DOUBT] * 3),
    "a class of one misses the exam": ([COURSEWORK, work("Exam", 60, "quiz")], [marks(36)], [DOUBT]),
    "one hand-in shows that it was used": (
        [COURSEWORK, work("Exam", 60)],
        [marks(36, submitted={1}), marks(20), marks(12)],
        [DOUBT] * 3,
    ),
    "grading switched off": ([COURSEWORK, work("Survey", graded=False)], CLASS, ["90", "50", "30"]),
    "a resit in a category of its own": (
        [COURSEWORK, work("Exam", 60, category=EXAMS), work("Resit", 60, category=EXAMS)],
        [marks(40, 60), marks(40, None, 30), marks(40), marks(None, 60), marks(40, 10, submitted={2})],
        ["100", "64.29", DOUBT, DOUBT, DOUBT],
    ),
    "keep the highest two of four": (
        quizzes(4, keep_highest=2),
        [marks(10, 8, 2, 1), marks(6, 5, 4, 3), marks(9, 7), marks(9)],
        ["90", "55", "80", DOUBT],
    ),
    "drop the lowest allows one blank and not two": (
        quizzes(5, drop_lowest=1),
        [marks(10, 8, 6, 4, 1), marks(5, 5, 5, 5, 5), marks(9, 9, 9, 1), marks(9, 9, 9)],
        ["70", "50", "90", DOUBT],
    ),
    "exclusions are no rule for the class": (
        [COURSEWORK, work("Exam", 60)],
        [marks(8, 54, excluded={0}), marks(4, 48, excluded={0}), marks(30, 30), marks(36)],
        ["90", "80", "60", DOUBT],
    ),
    "a quiz for each group, and someone in neither": (
        [COURSEWORK, work("A", 60, "quiz", group=1), work("B", 60, "quiz", group=2)],
        [marks(30, 30, group=1), marks(30, None, 40, group=2), marks(30, group=2), marks(30)],
        ["60", "70", DOUBT, DOUBT],
    ),
    "more work for one group alone": (
        [COURSEWORK, work("Honours", 60, group=1)],
        [marks(30, 30, group=1), marks(30)],
        ["60", "75"],
    ),
    "an ended enrolment is on no assignment's list": (
        [COURSEWORK, work("Exam", 60)],
        [marks(30, 30), marks(36, suspended=True)],
        ["60", DOUBT],
    ),
    "an exam that needs a grade first": (
        [COURSEWORK, work("Exam", 60, "quiz", needs_grade=True)],
        [marks(30, 30), marks(36)],
        ["60", DOUBT],
    ),
}
WITH_GRADEBOOK = {
    "a resit on paper that nobody has marked": (
        Category(method=HIGHEST),
        [work("Exam"), work("Resit", offline=True)],
        [marks(70), marks(30)],
        ["70", DOUBT],
    ),
    "the higher of two paths must itself be whole": (
        Category(method=HIGHEST),
        [work("Coursework", 40, category=FIRST_SITTING), work("Exam", 60, category=FIRST_SITTING), work("Resit")],
        [marks(30, 30), marks(36, None, 55), marks(10, None, 55)],
        ["60", DOUBT, "55"],
    ),
    "a blank counts as zero unless its mark may come": (
        Category(exclude_empty=False),
        [COURSEWORK, work("Exam", 60)],
        [marks(30, 30), marks(36), marks(36, submitted={1})],
        ["60", "36", DOUBT],
    ),
    "an unused box counts as zero for all": (
        Category(exclude_empty=False),
        [COURSEWORK, work("Box")],
        CLASS,
        [DOUBT] * 3,
    ),
    "an item without weight": (
        Category(method=WEIGHTED_MEAN),
        [work("Exam"), work("Mock exam", weight=0)],
        [marks(60, 90), marks(70), marks(None, 90)],
        ["60", "70", DOUBT],
    ),
}
ALL = {name: (Category(), *case) for name, case in CASES.items()} | WITH_GRADEBOOK


@pytest.mark.parametrize(("gradebook", "items", "rows", "expected"), ALL.values(), ids=ALL)
def test_results(moodle, gradebook, items, rows, expected):
    moodle.site.courses = [finished(2, "CS1", *students(rows), items=items, gradebook=gradebook)]
    assert sync().notes == ""
    assert grades() == expected


def test_a_hidden_activity_holds_results_back_unless_it_was_never_used(moodle):
    items = [COURSEWORK, work("Old quiz", 60, "quiz", hidden=True)]
    moodle.site.courses = [course(2, "CS1", NOW - 130 * DAY, NOW - 30 * DAY, students(CLASS), items=items)]
    sync()
    assert grades() == ["90", "50", "30"]
    moodle.site.courses[0].enrolments[0].grades = [36, 10]
    sync()
    assert grades() == ["in_progress"] * 3


def test_a_grade_to_pass_does_not_fail_someone_who_was_excused(moodle):
    rows = students([marks(20, 25), marks(8, 45, excluded={0})])
    moodle.site.courses = [finished(2, "CS1", *rows, grade_to_pass=50)]
    sync()
    assert results() == {("moodle-100", "CS1"): ("45", "failed"), ("moodle-101", "CS1"): ("", "unknown")}


@pytest.mark.parametrize("functions", [set(), set(service.FOR_RESULTS)])
@pytest.mark.parametrize("rows", [CLASS, [marks(36), marks(20, 30)]])
def test_an_invisible_exam_beside_visible_coursework_gives_no_result(moodle, functions, rows):
    moodle.site.capabilities, moodle.site.missing_functions = set(OLD_ROLE), functions
    moodle.site.courses = [
        finished(2, "CS1", *students(rows), items=[Item("Coursework", 40), work("Exam", 60)]),
        finished(3, "CS2", *students([marks(30, 30)])),
    ]
    assert "mod/assign:view" in sync().notes
    assert set(results(course="CS1").values()) == {("", "unknown")}
    assert set(results(course="CS2").values()) == {("60", "passed")}


CONDITIONS = st.recursive(
    st.integers(1, 3).map(lambda group: {"type": "group", "id": group}) | st.just({"type": "grade"}),
    lambda inner: st.fixed_dictionaries(
        {"op": st.sampled_from(["&", "|", "!&", "!|"]), "c": st.lists(inner, min_size=1, max_size=3)}
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None)
@given(CONDITIONS, st.sets(st.integers(1, 3)), st.booleans())
def test_a_restriction_is_decided_only_where_groups_alone_decide_it(restriction, groups, has_grade):
    def holds(condition):
        if "op" not in condition:
            return condition["id"] in groups if condition["type"] == "group" else has_grade
        return (any if "|" in condition["op"] else all)(map(holds, condition["c"])) != ("!" in condition["op"])

    verdict = admits(restriction, groups)
    assert verdict == holds(restriction) or (verdict is None and "grade" in str(restriction))
