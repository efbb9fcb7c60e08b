from dataclasses import replace

import pytest

from recommendations.engine.history import History
from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.costs import PlanPreferences
from recommendations.engine.planner.degree import DegreeNeeds
from recommendations.engine.planner.program import PlanProgram
from recommendations.engine.planner.solver import repair, solve
from recommendations.engine.planner.task import Task
from recommendations.records.files import read_tables
from tests.support.plans import COURSES, FALL25, FALL26, RECORDS, SPRING26, SPRING27, context_of, degree, rows

# Generous, so that a busy machine does not change an answer.
SECONDS = 30
FREE = Draft(18)


def planned(student_id, draft=FREE, tables=None, **options):
    context = context_of(student_id, tables)
    solution = solve(context, draft, seconds=SECONDS, **options)
    assert check(context, solution.draft).graduates
    return solution


def blocked(student_id, draft=FREE, **changes):
    solution = solve(context_of(student_id, degree(**changes)), draft, seconds=SECONDS)
    assert solution.draft is None
    return [(problem.kind, problem.course_id or problem.name or problem.others) for problem in solution.blockers]


def pinned(limit=18, **courses):
    return Draft(limit, courses, frozenset(courses))


@pytest.mark.parametrize(("student_id", "terms"), [("new", 3), ("failed", 3), ("busy", 2), ("nearly", 1)])
def test_the_fewest_terms(student_id, terms):
    solution = planned(student_id)
    assert (solution.terms, solution.shortest) == (terms, True)


@pytest.mark.parametrize(("terms", "is_possible"), [(3, False), (4, True)])
def test_fractions_of_courses_do_not_fill_a_term(terms, is_possible):
    """A term of 11 credits holds one of these four courses, although three such terms have the credits for all."""
    curriculum = rows("programme,group,course_id", *(f"Science,core,{c}" for c in ("ART", "CS1", "MUS", "MAT1")))
    tables = degree(curriculum=curriculum, requirements=rows("programme,group,credits", "Science,core,all"))
    task = Task(DegreeNeeds(context_of("new", tables)), Draft(11), {})
    values, settled = PlanProgram(task, terms, task.options).model.solve(SECONDS, fractions=True)
    assert (values is not None, settled) == (is_possible, True)


def test_pins_terms_off_and_a_lighter_load_hold():
    solution = planned("new", replace(pinned(12, CS1=FALL26), off=frozenset([SPRING26])))
    assert (solution.draft.courses["CS1"], solution.terms) == (FALL26, 5)


def test_an_elective_is_not_chosen_with_a_corequisite_that_counts_for_nothing():
    courses = rows(COURSES.replace("ART,Drawing,6,,,", "ART,Drawing,6,,LAB,"), "LAB,Studio,1,,,")
    tables = degree(
        courses=courses, offerings="term,course_id", requirements="programme,group,credits\nScience,electives,6"
    )
    assert (
        "LAB" not in planned("new", tables=tables, preferences=PlanPreferences({"ART": 1}), polish=False).draft.courses
    )


def test_a_closed_first_term_holds_its_pins_alone():
    solution = planned("new", pinned(ART=FALL25), first_term_closed=True)
    assert [c for c, term in solution.draft.courses.items() if term == FALL25] == ["ART"]
    assert solution.terms == 4


@pytest.mark.parametrize("liked", ["MUS", "ART"])
def test_well_ranked_courses_are_preferred(liked):
    tables = degree(requirements=rows("programme,group,credits", "Science,core,all", "Science,electives,6"))
    assert planned("new", tables=tables, preferences=PlanPreferences({liked: 1})).draft.courses.keys() & {
        "MUS",
        "ART",
    } == {liked}


@pytest.mark.parametrize("hard", [("ART", "CS1"), ("ART", "MUS"), ("ART", "MAT1")])
def test_hard_courses_are_spread(hard):
    curriculum = rows("programme,group,course_id", *(f"Science,core,{c}" for c in ("ART", "CS1", "MUS", "MAT1")))
    tables = degree(curriculum=curriculum, requirements=rows("programme,group,credits", "Science,core,all"))
    solution = planned("new", Draft(12), tables, preferences=PlanPreferences(difficulty=dict.fromkeys(hard, 0.5)))
    assert {solution.draft.courses[course] for course in hard} == {FALL25, SPRING26}


def test_a_course_outside_the_catalogue_is_counted_on_only_if_nothing_else_would_do():
    either = planned(
        "new", tables=degree(courses=COURSES.replace("6,CS1,", "6,CS1 OR X9,").replace(" AND 30 credits", ""))
    )
    assert either.draft.courses["CS2"] == SPRING26
    assert planned("new", tables=degree(courses=COURSES.replace("6,CS1,", "6,X9,"))).terms == 3


def test_a_truncated_history_orders_what_is_still_due():
    context, courses = context_of("truncated"), planned("truncated").draft.courses
    assert "MAT1" not in courses
    assert context.place[courses["CS1"]] < context.place[courses["CS2"]] < context.place[courses["THE"]]


def test_a_course_with_no_attempts_left_is_replaced_by_those_that_stand_in():
    tables = degree(
        courses=COURSES.replace("Programming,6,,,", "Programming,6,,,MUS AND PHY2"),
        records=rows(RECORDS, "failed,Spring 2025,CS1,1,failed"),
    )
    assert {"MUS", "AST"} <= planned("failed", tables=tables).draft.courses.keys()


def test_with_no_time_the_greedy_plan_is_returned():
    context = context_of("new")
    assert check(context, solve(context, FREE, seconds=0).draft).graduates


def test_the_way_to_a_course_takes_nothing_else():
    solution = solve(context_of("new"), FREE, target="AST", seconds=SECONDS)
    assert (solution.draft.courses.keys(), solution.last_term) == ({"MAT1", "MAT2", "PHY2", "AST"}, SPRING27)


def test_the_way_to_an_amount_of_credits():
    solution = solve(context_of("new"), FREE, target="THE", seconds=SECONDS)
    assert (len(solution.draft.courses), solution.last_term) == (6, FALL26)


def test_blockers():
    spent = rows(RECORDS, "failed,Spring 2025,CS1,1,failed")
    assert blocked("failed", records=spent)[:2] == [("no_attempts", "CS1"), ("out_of_reach", "CS2")]
    assert blocked("guest") == [("no_curriculum", ())]
    assert blocked("nearly", Draft(5)) == [("too_large", "THE")]
    assert blocked("new", pinned(CS2=FALL25))[0] == ("pinned_too_early", "CS2")
    assert blocked("new", pinned(AST=FALL26))[0] == ("out_of_season", "AST")
    assert blocked("new", pinned(6, ART=FALL25, MUS=FALL25)) == [("overload", ("ART", "MUS"))]
    assert blocked("new", pinned(6, MAT2=SPRING26, ART=FALL25)) == [("pins", ("ART", "MAT2"))]
    many = rows("programme,group,credits", "Science,electives,24")
    assert blocked("new", requirements=many) == [("too_few_credits", "electives")]
    shared = {
        "curriculum": rows("programme,group,course_id", "Science,a,ART", "Science,b,ART"),
        "requirements": rows("programme,group,credits", "Science,a,6", "Science,b,6"),
    }
    assert blocked("new", **shared) == [("too_few_credits", "a + b")]
    assert ("loop", "CS1") in blocked("new", courses=COURSES.replace("Programming,6,", "Programming,6,CS2"))
    stopped = rows("term,course_id", "Spring 2022,THE", "Spring 2023,ART", "Spring 2025,ART", "Fall 2025,ART")
    assert blocked("nearly", offerings=stopped) == [("never_offered", "THE")]


def test_a_repair_changes_as_little_as_it_can():
    courses = {"MAT2": FALL25, "CS2": FALL25, "ART": SPRING26, "PHY2": FALL26, "MUS": FALL26, "THE": SPRING27}
    draft = Draft(18, courses, frozenset(["MAT2", "ART"]))
    assert repair(context_of("busy"), draft, seconds=SECONDS).draft == draft
    context = context_of("busy", degree(records=RECORDS.replace("MAT1,,in_progress", "MAT1,2,failed")))
    repaired = repair(context, draft, seconds=SECONDS).draft
    assert check(context, repaired).graduates
    assert {c for c, term in repaired.courses.items() if courses.get(c) != term} == {"MAT1", "MAT2"}
    assert repaired.pins == {"ART"}


def test_real_students_get_plans_that_graduate(shared):
    history = History.of(read_tables(shared / "data/ufrn"), "2016.2")
    for student in history.current.nonzero()[0][::70]:
        context = PlanContext(history.select(student[None]))
        solution = solve(context, Draft(24), polish=student % 5 == 0, seconds=SECONDS)
        assert solution.shortest
        assert check(context, solution.draft).graduates


def test_a_postponed_course_stays_out_of_the_first_term():
    solution = planned("new", replace(FREE, postponed=frozenset(["MAT1", "CS1"])))
    assert FALL25 not in (solution.draft.courses["MAT1"], solution.draft.courses["CS1"])


def test_a_repair_around_a_closed_first_term_above_the_limit():
    draft = Draft(
        12, {"MAT1": FALL25, "CS1": FALL25, "ART": FALL25, "THE": "Fall 2030"}, frozenset(["MAT1", "CS1", "ART"])
    )
    solution = repair(context_of("new"), draft, seconds=SECONDS, first_term_closed=True, shorten=True)
    assert {c for c, term in solution.draft.courses.items() if term == FALL25} == draft.pins
    assert solution.terms == 4


def test_a_registration_in_a_term_off_is_a_problem_that_does_not_block_the_solver():
    context = context_of("new", degree(records=rows(RECORDS, "new,Fall 2025,CS1,,registered")))
    solution = solve(context, replace(pinned(ART=SPRING26), off=frozenset([FALL25])), seconds=SECONDS)
    assert [(p.kind, p.course_id) for p in check(context, solution.draft).problems] == [("term_off", "CS1")]


def test_the_way_to_a_course_takes_the_known_alternative():
    tables = degree(courses=COURSES.replace("6,CS1,", "6,CS1 OR X9,"))
    assert solve(context_of("new", tables), FREE, target="CS2", seconds=SECONDS).draft.courses.keys() == {"CS1", "CS2"}
