"""After any sequence of a student's and an advisor's actions, the set, what-if, the plan and the API agree."""

from contextlib import suppress

from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recommendations.advising.guidance import advisor_actions, choices, what_if
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.plans import editing, proposals
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from tests.support.college import ODD_ID, open_college

TERM = "2024.1"
COURSES = st.sampled_from(["M1", "M2", "P2", "P2X", "L2", "W1", "M3", "T3", "PHY", "LAB", "X9", ODD_ID])
TERMS = st.sampled_from([TERM, TERM, "2024.2", "2025.1"])
LOADS = st.sampled_from(["lighter", "usual", "fuller"])


def postpone(student, course_id):
    choices.dismiss(student, course_id, this_term_only=True)


def swap_first_for(student, course_id):
    for old in advice_for(student).course_ids[:1]:
        choices.swap(student, old, course_id)


def steer(student, load):
    choices.steer(student, load=load)


def take_scenario(student, load):
    """Choosing a load in what-if gives the credits and the graduation that it showed."""
    for scenario in what_if.compare_loads(student):
        if scenario.name == load and not scenario.is_current:
            choices.steer(student, load=load, use_in_plan=True)
            now = current_scenario(student)
            assert (now.credits, now.graduation.term) == (scenario.credits, scenario.graduation.term)


def accept(student):
    """Starting a plan keeps the set and the graduation that were shown."""
    before, had_plan = current_scenario(student), student.plans.exists()
    choices.accept(student)
    advice = advice_for(student)
    assert advice.offer is None
    assert had_plan or (advice.workload.credits, advice.plan.graduation) == (before.credits, before.graduation.term)


def build(student):
    proposals.fill(editing.create(student))


def take_proposal(plan, goal):
    if (proposal := proposals.propose(plan, goal)).board:
        editing.replace(plan, proposal.courses, proposal.version)
        assert advice_for(plan.student).plan.graduation == proposal.board.graduation


def delete(plan):
    editing.delete(plan, plan.version)


def switch_to_newest(plan):
    editing.make_main(plan.student.plans.latest("pk"))


def on_main_plan(student, edit, *arguments):
    edit(editing.main_plan(student) or editing.create(student), *arguments)


def as_advisor(student, decide, course_id):
    decide(student, course_id, "A reason.", "Ada")


def call(*parts):
    return st.tuples(*(part if isinstance(part, st.SearchStrategy) else st.just(part) for part in parts))


ACTIONS = st.one_of(
    call(st.sampled_from([choices.pin, choices.dismiss, choices.undo, postpone, swap_first_for]), COURSES),
    call(st.sampled_from([steer, take_scenario]), LOADS),
    call(st.sampled_from([accept, build])),
    call(on_main_plan, editing.place, COURSES, TERMS),
    call(on_main_plan, st.sampled_from([editing.remove, editing.pin]), COURSES),
    call(on_main_plan, editing.mark_off, TERMS, st.booleans()),
    call(on_main_plan, editing.set_limit, st.sampled_from([None, 10, 15])),
    call(on_main_plan, take_proposal, st.sampled_from(list(proposals.Goal))),
    call(on_main_plan, st.sampled_from([delete, switch_to_newest])),
    call(as_advisor, st.sampled_from([advisor_actions.recommend_course, advisor_actions.exclude_course]), COURSES),
    call(advisor_actions.withdraw_choice, COURSES),
)


def current_scenario(student):
    return next(scenario for scenario in what_if.compare_loads(student) if scenario.is_current)


def assert_agreement(student, api):
    own = f"students/{student.pk}/"
    page, advice = advice_for(student), api.get(own + "advice/")
    course_set, credits = set(page.course_ids), page.workload.credits
    assert (advice["course_ids"], advice["workload"]["credits"]) == (page.course_ids, credits)

    scenario = next(row for row in api.rows(own + "what-if/") if row["is_current"])
    assert ({course["course_id"] for course in scenario["courses"]}, scenario["credits"]) == (course_set, credits)

    excluded = {decision.course.course_id for decision in page.staff if decision.kind == "excluded"}
    assert course_set.isdisjoint(excluded | {item.course.course_id for item in page.set_aside})

    assert bool(page.plan) == student.plans.exists()
    if page.plan:
        board = api.get(f"plans/{page.plan.id}/")["board"]
        first = board["terms"][0]
        # The plan also lists, as a problem, a course that the student has passed already.
        assert {e["course_id"] for e in first["entries"] if not e["problems"]} <= course_set
        assert course_set <= {entry["course_id"] for entry in first["entries"]}
        assert (first["credits"], board["graduation"]) == (credits, page.plan.graduation)
        assert not board["graduates"] or scenario["graduation"]["term"] == board["graduation"]


def test_every_view_agrees_after_each_action(db, person):
    open_college()

    @settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(["steady", "failed", "finishing", "waiting"]), st.lists(ACTIONS, min_size=4, max_size=8))
    def play(student_id, actions):
        with transaction.atomic():
            student, api = Student.objects.get(pk=student_id), person(student_id)
            for action, *arguments in actions:
                with suppress(InputError):
                    action(student, *arguments)
                assert_agreement(student, api)
            transaction.set_rollback(True)

    play()
