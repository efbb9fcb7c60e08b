"""What the solver finds and proves without the integer program, which is too slow for most pages."""

from collections import Counter
from dataclasses import replace

import pytest

from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import Draft
from recommendations.engine.planner.costs import Costs, PlanPreferences
from recommendations.engine.planner.degree import DegreeNeeds
from recommendations.engine.planner.packing import terms_for_sizes
from recommendations.engine.planner.program import PlanProgram
from recommendations.engine.planner.rearranging import Rearrangement
from recommendations.engine.planner.shortlists import without_spares
from recommendations.engine.planner.solver import repair, solve
from recommendations.engine.planner.task import Task
from tests.support.rules import student_of

# Generous, so that a busy machine does not change an answer.
SECONDS = 30


def student(rules, *courses):
    header = "course_id,credits,prerequisites,corequisites,equivalents"
    return student_of(rules, "\n".join([header, *(row + "," * (4 - row.count(",")) for row in courses)]), "")


@pytest.fixture
def no_program(monkeypatch):
    monkeypatch.setattr(PlanProgram, "__init__", lambda *_, **__: pytest.fail("The integer program was needed"))


def shortest(context, limit):
    solution = solve(context, Draft(limit), polish=False, seconds=SECONDS)
    assert solution.shortest
    assert check(context, solution.draft).graduates
    return solution


@pytest.mark.parametrize(
    ("certain", "optional", "credits", "terms"),
    [({4: 9}, {}, 0, 5), ({}, {4: 20, 2: 20}, 36, 5), ({}, {4: 20, 5: 4}, 36, 4), ({6: 3}, {3: 9}, 9, 3)],
)
def test_terms_of_nine_credits_hold_only_whole_courses(certain, optional, credits, terms):
    assert terms_for_sizes([9] * 10, Counter(certain), Counter(optional), credits) == terms


def test_room_that_no_course_can_use_does_not_count(no_program):
    context = student({"All": "36 credits in all"}, *(f"E{number},4" for number in range(12)))
    assert shortest(context, 9).terms == 5


def test_a_required_course_with_an_equivalent_takes_room(no_program):
    rules = {"Core": "A", "Electives": "8 credits from E1, E2, E3"}
    assert shortest(student(rules, "A,4,,,B", "B,4,,,A", "E1,4", "E2,4", "E3,4"), 8).terms == 2


def test_a_required_course_with_an_equivalent_still_counts_for_the_total():
    rules = {"Core": "A", "All": "8 credits in all"}
    assert shortest(student(rules, "A,4,,,B", "B,4,,,A", "E1,4"), 8).terms == 1


def test_the_last_term_is_filled_exactly(no_program):
    context = student({"All": "12 credits in all"}, "E1,7", "E2,4", "E3,4", "E4,4")
    assert set(shortest(context, 12).draft.courses) == {"E2", "E3", "E4"}


def test_gaps_are_closed_to_save_a_term(no_program):
    context = student({"Core": "all of A, B, C, D"}, "A,4", "B,4", "C,6", "D,6")
    assert shortest(context, 10).terms == 2


def test_corequisites_that_overfill_a_term_give_way_to_their_equivalents():
    courses = ["A,4,,B,C", "B,4,,A,D", "C,4,,,A", "D,4,,,B"]
    assert set(shortest(student({"Core": "all of A, B"}, *courses), 7).draft.courses) >= {"C"}


def test_a_repair_moves_only_the_courses_of_a_term_off(no_program):
    context = student({"Core": "all of A, B, C"}, "A,4", "B,4", "C,4")
    terms = context.terms
    draft = Draft(4, {"C": terms[0], "B": terms[1], "A": terms[2]})
    repaired = repair(context, replace(draft, off=frozenset([terms[1]])), seconds=SECONDS)
    assert repaired.draft.courses == {"C": terms[0], "A": terms[2], "B": terms[3]}


def test_rearranging_keeps_prerequisites_drops_surplus_and_takes_the_liked_elective():
    rules = {"Core": "all of A, B", "Electives": "4 credits from E1, E2, E3"}
    context = student(rules, "A,4", "B,4,A", "E1,4", "E2,4", "E3,4")
    task, costs = Task(DegreeNeeds(context), Draft(8), {}), Costs(context, PlanPreferences({"B": 1, "E3": 1}), {}, ())
    start = {"A": 0, "E1": 0, "B": 1, "E2": 1}
    assert Rearrangement(task, start, 2, ["E3"], costs.of).improved() == {"A": 0, "E3": 0, "B": 1}


@pytest.mark.parametrize(("terms", "expected"), [(1, {"E1", "E2", "BIG"}), (2, {"E1", "E2", "E3", "LATE", "BIG"})])
def test_electives_are_spare_only_once_plainer_ones_of_their_kind_could_fill_the_plan(terms, expected):
    context = student({"All": "8 credits in all"}, "LATE,4,E1", "E1,4", "E2,4", "E3,4", "BIG,8")
    assert without_spares(Task(DegreeNeeds(context), Draft(8), {}), terms) == expected


def test_a_narrow_sample_of_electives_gives_the_same_length():
    """The sample has only courses that wait for one another, which would take three terms."""
    chain = [f"C{number},4,{f'C{number - 1}' if number else ''}" for number in range(9)]
    context = student({"All": "12 credits in all"}, *chain, "D1,4,C0", "D2,4,C0")
    assert shortest(context, 12).terms == 2


def test_rearranging_keeps_a_deadline():
    context = student({"Early": "A; by semester 2", "Core": "B"}, "A,4", "B,4")
    task, costs = Task(DegreeNeeds(context), Draft(4), {}), Costs(context, PlanPreferences({"B": 1}), {}, ())
    assert Rearrangement(task, {"A": 0, "B": 1}, 2, [], costs.of).improved() == {"A": 0, "B": 1}


def test_a_required_course_that_has_no_rank_yet_comes_before_an_unlikely_elective():
    context = student({"Core": "all of A, B", "Electives": "4 credits from E"}, "A,4", "B,4,A", "E,4")
    plan = solve(context, Draft(4), PlanPreferences({"A": 0.6, "E": 0.1})).draft
    assert [plan.courses[name] for name in "ABE"] == list(context.terms[:3])
