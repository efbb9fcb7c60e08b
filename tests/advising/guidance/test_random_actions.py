"""Whatever a student and their advisor do, in any order, the set, what-if, the plan, the week and the API agree."""

from contextlib import suppress
from datetime import time

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recommendations.advising.guidance import advisor_actions, choices, what_if
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.week import choices as week_choices
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.advising.plans import editing, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from tests.support.college import ODD_ID, open_college
from tests.support.college_sections import TERM, open_college_with_sections
from tests.support.people import launched

EXAMPLES = 12
COURSES = st.sampled_from(["M1", "P1", "M2", "P2", "L2", "W1", "X9", "PHY", "LAB", "P2X", ODD_ID])
TERMS = st.sampled_from([TERM, "2024.2", "2025.1"])


def in_plan(edit):
    return lambda student, *values: edit(editing.main_plan(student) or editing.create(student), *values)


def take_proposal(plan, goal):
    proposal = proposals.propose(plan, goal)
    if proposal.board:
        assert proposal.board.problems == []
        editing.replace(plan, proposal.courses, proposal.version, proposal.repeats)
        assert board_of(plan).graduation == proposal.board.graduation


def take_scenario(student, position):
    """Choosing one gives the courses, credits and graduation that what-if showed."""
    scenarios = [one for one in what_if.compare_loads(student) if one.name != "plan" and not one.is_current]
    if not scenarios:
        return
    scenario = scenarios[position % len(scenarios)]
    choices.steer(student, load=scenario.name, use_in_plan=True)
    if editing.main_plan(student) is None:
        choices.accept(student)
    advice = advice_for(student)
    assert set(advice.course_ids) == {course.course_id for course in scenario.courses}
    assert (advice.workload.credits, advice.plan.graduation) == (scenario.credits, scenario.graduation.term)


def swap(student, position, course_id):
    if course_ids := advice_for(student).course_ids:
        choices.swap(student, course_ids[position % len(course_ids)], course_id)


ACTIONS = {
    "pin": (choices.pin, COURSES),
    "dismiss": (choices.dismiss, COURSES, st.booleans()),
    "swap": (swap, st.integers(0, 3), COURSES),
    "undo": (choices.undo, COURSES),
    "steer": (lambda student, load: choices.steer(student, load=load), st.sampled_from(["lighter", "usual", "fuller"])),
    "accept": (lambda student, ends: choices.accept(student, end_term_off=ends), st.booleans()),
    "what-if": (take_scenario, st.integers(0, 2)),
    "expect": (choices.expect, st.sampled_from(["M1", "P1", "W1"]), st.sampled_from([False, True, None])),
    "place": (in_plan(editing.place), COURSES, TERMS),
    "remove": (in_plan(editing.remove), COURSES),
    "term off": (in_plan(editing.mark_off), TERMS, st.booleans()),
    "proposal": (in_plan(take_proposal), st.sampled_from(proposals.Goal)),
    "recommend": (lambda student, c: advisor_actions.recommend_course(student, c, "Why not.", "Ada"), COURSES),
    "exclude": (lambda student, c: advisor_actions.exclude_course(student, c, "Not now.", "Ada"), COURSES),
    "withdraw": (advisor_actions.withdraw_choice, COURSES),
    "block": (lambda student, day: week_choices.block_hours(student, [day], time(8), time(17)), st.integers(0, 3)),
}
STEPS = st.one_of([st.tuples(st.just(name), *arguments) for name, (_, *arguments) in ACTIONS.items()])


def assert_agreement(student, client):
    advice, plan = advice_for(student), editing.main_plan(student)
    course_ids, credits = set(advice.course_ids), advice.workload.credits
    api = client.get(f"/api/v1/students/{student.pk}/advice/").json()
    assert (set(api["course_ids"]), api["workload"]["credits"]) == (course_ids, credits)
    kept_out = {item.course.course_id for item in advice.set_aside}
    assert course_ids.isdisjoint(kept_out | {word.course.course_id for word in advice.staff if word.kind == "excluded"})

    current = next(scenario for scenario in what_if.compare_loads(student) if scenario.is_current)
    assert ({course.course_id for course in current.courses}, current.credits) == (course_ids, credits)
    if week := week_for(student):
        clashing = {item.course.course_id for item in week.left_out if item.planned}
        assert {item.course.course_id for item in week.courses} == course_ids - clashing
        assert not clashing or advice.plan.problems
    if plan is None:
        assert credits <= advice.workload.limit
        return
    board = board_of(plan)
    first = board.columns[0]
    assert ({entry.course_id for entry in first.entries}, first.credits) == (course_ids, credits)
    assert board.graduation == api["plan"]["graduation"]
    assert board.graduation == client.get(f"/api/v1/plans/{plan.pk}/").json()["board"]["graduation"]
    assert not board.graduation or board.graduation == current.graduation.term


@pytest.mark.parametrize("open_it", [open_college, open_college_with_sections])
def test_all_views_agree_after_each_action(db, open_it):
    open_it()

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["steady", "waiting", "failed", "new"]), st.booleans(), st.lists(STEPS, min_size=4, max_size=8)
    )
    def play(student_id, starts_with_plan, steps):
        with transaction.atomic():
            student, client = Student.objects.get(pk=student_id), launched(student_id)
            for name, *arguments in [("accept", False)] * starts_with_plan + steps:
                with suppress(InputError):
                    ACTIONS[name][0](student, *arguments)
                assert_agreement(student, client)
            transaction.set_rollback(True)

    play()
