"""Plans under every kind of degree rule."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.averages import AverageRule
from recommendations.engine.history import History
from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.costs import PlanPreferences
from recommendations.engine.planner.solver import repair, solve
from recommendations.records.files import read_tables
from tests.support.examples import REGULATIONS, Result, Student, random_students, table, write
from tests.support.plans import FALL25, FALL26, SPRING26, rows
from tests.support.rules import CATALOGUE, CREDITS, least_missing, random_rules, student_of

SECONDS = 30
COLUMNS = "course_id,credits,prerequisites,repeat_credits,spans_terms,preclusions,tags"
PLAIN = rows(COLUMNS, *(f"{course_id},4" for course_id in "ABCD"))


def planned(context, draft=Draft(8), **options):  # noqa: B008
    solution = solve(context, draft, seconds=SECONDS, **options)
    assert solution.draft, solution.blockers
    checked = check(context, solution.draft)
    assert checked.graduates, checked.problems
    assert len(checked.loads) == solution.terms
    return solution.draft, checked


def blocked(context, draft=Draft(8)):  # noqa: B008
    return [(one.kind, one.name or one.course_id) for one in solve(context, draft, seconds=SECONDS).blockers]


def supposed(checked):
    return [(one.kind, one.course_id, one.name, one.amount) for one in checked.suppositions]


def test_a_course_below_its_minimum_grade_is_taken_again():
    draft, checked = planned(student_of({"Core": "A and B; each graded 7 or better"}, PLAIN, "A:5 B:7"))
    assert draft.courses == {"A": FALL25}
    assert supposed(checked) == [("supposes_grade", "A", "7", 0)]


def test_a_prerequisite_below_its_minimum_grade_is_taken_again():
    draft, checked = planned(student_of({"Core": "B"}, PLAIN.replace("B,4", "B,4,A >= 7"), "A:5"))
    assert draft.courses == {"A": FALL25, "B": SPRING26}
    assert supposed(checked) == [("supposes_grade", "A", "7", 0)]


def test_a_plan_says_which_average_it_needs():
    context = student_of({"Total": "16 credits in all", "Average": "average of at least 7"}, PLAIN, "A:5 B:6")
    assert supposed(planned(context)[1]) == [("supposes_average", "", "Average", 8.5)]


def test_an_average_that_is_out_of_reach_is_named():
    context = student_of({"Total": "12 credits in all", "Average": "average of at least 7"}, PLAIN, "A:5 B:5")
    assert blocked(context) == [("average_out_of_reach", "Average")]
    checked = check(context, Draft(8, {"C": FALL25}))
    assert (checked.graduates, round(checked.problems[0].amount, 2)) == (False, 6.67)
    assert not check(context, Draft(8)).problems


def test_a_retake_replaces_its_grade_in_the_average_that_is_supposed():
    rules = {"Core": "A and B", "Average": "average of at least 7"}
    context = student_of(rules, PLAIN, "A:0 B:6", institution={"average": AverageRule("latest")})
    assert supposed(planned(context)[1]) == [("supposes_average", "", "Average", 8)]


def test_a_course_that_asks_for_a_better_average_is_the_last_choice():
    courses = PLAIN.replace("D,4", "D,4,average >= 7")
    assert planned(student_of({"End": "C or D"}, courses, "A:6"), preferences=PlanPreferences({"D": 1}))[0].courses == {
        "C": FALL25
    }
    draft, checked = planned(student_of({"End": "D"}, courses, "A:6"))
    assert (draft.courses["D"], supposed(checked)) == (SPRING26, [("supposes_average", "D", "", 8)])


def test_an_approval_is_supposed_but_replaces_no_course():
    draft, checked = planned(student_of({"Recital": "approval", "Language": "A or approval"}, PLAIN))
    assert (list(draft.courses), supposed(checked)) == (["A"], [("supposes_approval", "", "Recital", 0)])


DUE = {"Orientation": "C or D; by semester 2", "Core": "A and B"}


def test_a_deadline_comes_before_a_longer_chain():
    context = student_of(DUE, PLAIN.replace("B,4", "B,4,A"), "Z")
    draft, _ = planned(context, Draft(4))
    assert draft.courses["A"] == SPRING26
    late = check(context, Draft(4, {"A": FALL25, "B": SPRING26, "C": FALL26}))
    assert [(one.kind, one.name, one.term) for one in late.problems] == [("deadline", "Orientation", FALL25)]
    assert (
        repair(context, Draft(4, {"A": FALL25, "B": SPRING26, "C": FALL26}), seconds=SECONDS).draft.courses["C"]
        == FALL25
    )


def test_a_deadline_that_cannot_be_kept_is_named():
    assert blocked(student_of(DUE, PLAIN, "Z"), Draft(8, off=frozenset([FALL25]))) == [("deadline", "Orientation")]
    assert blocked(student_of({"Early": "A and B; by semester 2"}, PLAIN, "Z"), Draft(4)) == [("deadline", "Early")]
    barred = student_of(DUE, PLAIN, "A", start="Fall 2024")
    assert (blocked(barred), check(barred, Draft(8)).problems[0].kind) == ([("barred", "")], "barred")


def test_a_course_is_repeated_for_credit():
    context = student_of({"Ensemble": "8 credits from M"}, rows(PLAIN, "M,2,,8"), "M")
    draft, checked = planned(context)
    assert (draft.courses, draft.repeats, checked.loads) == ({"M": FALL25}, (("M", SPRING26), ("M", FALL26)), [2, 2, 2])
    assert repair(context, draft, seconds=SECONDS).draft == draft
    assert [one.kind for one in check(context, replace(draft, repeats=(("M", FALL25),))).problems] == ["twice"]
    assert planned(student_of({"Ensemble": "4 credits from M"}, rows(PLAIN, "M,2,,8"), "M:registered"))[0].repeats == (
        ("M", SPRING26),
    )


LONG = rows(PLAIN.replace("B,4", "B,4,L"), "L,12,,,2")


def test_a_course_over_two_terms_fills_both():
    draft, checked = planned(student_of({"Core": "L and B"}, LONG))
    assert (draft.courses, checked.loads) == ({"L": FALL25, "B": FALL26}, [6, 6, 4])


def test_a_course_that_goes_on_holds_up_what_needs_it():
    draft, checked = planned(student_of({"Core": "L and B"}, LONG, "L:in_progress"))
    assert (draft.courses, checked.loads) == ({"B": SPRING26}, [6, 4])


def test_courses_that_preclude_each_other_are_not_both_planned():
    courses = PLAIN.replace("A,4", "A,4,,,,B")
    assert blocked(student_of({"Core": "A and B"}, courses, "A")) == [("precluded", "B")]
    context = student_of({"Total": "12 credits in all from A, B, C, D"}, courses)
    assert {"C", "D"} < planned(context)[0].courses.keys()
    assert [one.kind for one in check(context, Draft(8, {"A": FALL25, "B": FALL25})).problems] == ["twice"]


def test_a_pair_that_cannot_be_finished_is_given_up():
    context = student_of({"Project": "(A and B) or (C and D)"}, PLAIN, "A B:2", institution={"max_attempts": 1})
    assert planned(context)[0].courses.keys() == {"C", "D"}


def test_a_course_that_counts_only_after_another_comes_after_it():
    rules = {"First": "B", "Second": "1 course from tagged late taken with or after B"}
    draft, _ = planned(student_of(rules, PLAIN.replace("B,4", "B,4,C").replace("A,4", "A,4,,,,,late")))
    assert draft.courses == {"C": FALL25, "B": SPRING26, "A": SPRING26}


def test_a_rule_that_no_course_would_meet_is_named():
    assert blocked(student_of({"Abroad": "1 course by transfer"}, PLAIN)) == [("rule_unmet", "Abroad")]


def test_avoided_courses_stay_out_unless_no_plan_does_without():
    context, liked = student_of({"Core": "A", "Electives": "2 of B, C, D"}, PLAIN), PlanPreferences({"B": 1})
    draft, _ = planned(context, Draft(12, avoided=frozenset("AB")), preferences=liked)
    assert (draft.courses.keys(), draft.courses["A"]) == ({"A", "C", "D"}, SPRING26)
    draft, _ = planned(context, Draft(12, avoided=frozenset("BC")))
    assert [term for course_id, term in draft.courses.items() if course_id in "BC"] == [SPRING26]
    before = Draft(12, dict.fromkeys("ABC", FALL25), avoided=frozenset("B"))
    assert repair(context, before, seconds=SECONDS).draft.courses.keys() == {"A", "C", "D"}


def test_a_plan_under_other_programmes():
    context = student_of({"Core": "A"}, PLAIN, minor={"Minor": "B and C"}, programmes="student_id,programme,from_term")
    assert planned(context)[0].courses.keys() == {"A"}
    curricula = [context.catalogue.curricula.of(name, FALL25) for name in "PM"]
    assert planned(context.following(curricula))[0].courses.keys() == {"A", "B", "C"}
    assert planned(context.following(curricula[1:]))[0].courses.keys() == {"B", "C"}


def test_many_mutual_equivalents_and_corequisites_are_planned():
    names = [f"E{number}" for number in range(40)]
    alike = (f"{name},4,{' OR '.join(other for other in names if other != name)}" for name in names)
    assert len(planned(student_of({"Core": "E0"}, rows("course_id,credits,equivalents", *alike)))[0].courses) == 1
    partners = (f"{name},4,{' OR '.join(other for other in names[:12] if other != name)}" for name in names[:12])
    assert len(planned(student_of({"Core": "E0"}, rows("course_id,credits,corequisites", *partners)))[0].courses) == 2


@settings(max_examples=40)
@given(
    random_rules(),
    st.dictionaries(st.sampled_from(list(CREDITS)), st.sampled_from([5, 8]), max_size=3),
    st.integers(4, 7),
)
def test_every_plan_completes_the_audit_and_none_is_shorter(rules, grades, limit):
    results = " ".join(f"{course_id}:{grade}" for course_id, grade in grades.items())
    context = student_of(courses=CATALOGUE, results=results, **rules.texts)
    solution, free = solve(context, Draft(limit), seconds=SECONDS), [c for c in CREDITS if not context.barred(c)]
    if solution.draft is None:
        assert context.audit_with((course_id, 0) for course_id in free).missing
        return
    checked = check(context, solution.draft)
    assert checked.graduates
    if len(after := grades | dict.fromkeys(solution.draft.courses, 10)) <= 4:
        assert least_missing(rules, after) == (0, 0)
    shorter = {
        frozenset(course_id for course_id, at in zip(free, places, strict=True) if at)
        for places in product(range(min(solution.terms, 4)), repeat=len(free))
        if all(sum(CREDITS[c] for c, at in zip(free, places, strict=True) if at == term) <= limit for term in (1, 2, 3))
    }
    for courses in (one for one in shorter if solution.terms and not any(one < other for other in shorter)):
        assert context.audit_with((course_id, 0) for course_id in courses).missing


@pytest.mark.parametrize(("example", "limit"), [("college", 16), ("german", 30), ("modular", 20)])
def test_students_of_the_examples_who_follow_their_plans_complete_their_degrees(example, limit, tmp_path):
    students, regulation = random_students(example, 14, terms=2, finished=False), REGULATIONS[example]
    tables = read_tables(write(example, students, tmp_path))
    history, followed = History.of(tables, table(example, "terms")[2]["term"]), 0
    for row, student_id in enumerate(history.students.ids):
        context, student = PlanContext(history.select(history.students.ids == student_id)), students[student_id]
        solution = solve(context, Draft(limit), seconds=SECONDS, polish=row % 4 == 0)
        if solution.draft is None:
            assert {one.kind for one in solution.blockers} <= {"barred", "deadline", "average_out_of_reach"}
            continue
        checked = check(context, solution.draft)
        assert (checked.graduates, solution.shortest) == (True, True)
        best = regulation.grades[0][0]
        ahead = [Result(2 + at, name, best, "passed", "1" * (name == "CS490")) for name, at in checked.planned]
        confirmed = (one.course_id for one in checked.suppositions if one.kind == "met_elsewhere")
        ahead += [Result(0, course_id, "", "transfer") for course_id in confirmed]
        audited = regulation.audit(Student([*student.results, *ahead], *student[1:]), 9)
        assert all(one.complete for one in audited.values()), (student, solution)
        followed += 1
    assert followed >= 10
