"""The set and the main plan are one thing, seen from two pages."""

import pytest

from recommendations.advising.guidance import advisor_actions, choices, what_if
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.plans import editing, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.models import Plan
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from tests.support.college import ODD_ID, plan_with, record
from tests.support.people import launched

TERM, USUAL = "2024.1", {"M2", "P2", "L2"}


def chosen(student):
    return set(advice_for(student).course_ids)


def board(student):
    return board_of(editing.main_plan(student))


def first_term(student):
    return {entry.course_id for entry in board(student).columns[0].entries}


def build(student):
    launched(student.pk).post("/plans/new/", {"start": "fastest"})


def test_accepting_the_set_starts_a_plan_that_graduates(student):
    (usual,) = [scenario for scenario in what_if.compare_loads(student) if scenario.is_current]
    choices.accept(student, USUAL)
    assert (first_term(student), board(student).graduation) == (USUAL, usual.graduation.term)
    assert "Add to my plan" not in launched("steady").get("/advice/").text


def test_the_plan_follows_a_lighter_load_and_back(student):
    choices.accept(student)
    before = board(student).graduation
    lighter = what_if.compare_loads(student)[0]
    choices.steer(student, load="lighter")
    assert first_term(student) == chosen(student) == {course.course_id for course in lighter.courses} < USUAL
    assert (board(student).columns[0].credits, board(student).graduation) == (lighter.credits, lighter.graduation.term)
    choices.steer(student)
    assert (first_term(student), board(student).graduation) == (USUAL, before)


@pytest.mark.parametrize("plan_first", [False, True])
def test_a_retake_left_for_later_gives_the_plan_that_what_if_showed(college, plan_first):
    student = Student.objects.get(pk="failed")
    if plan_first:
        build(student)
    later = what_if.compare_retake(student, "M1")[1]
    choices.dismiss(student, "M1", this_term_only=True)
    if not plan_first:
        build(student)
    assert "M1" not in first_term(student)
    assert (board(student).columns[0].credits, board(student).graduation) == (later.credits, later.graduation.term)


@pytest.mark.parametrize("start", [build, choices.accept])
@pytest.mark.parametrize(
    "turn_down",
    [
        lambda student: choices.swap(student, "M2", "X9"),
        lambda student: choices.dismiss(student, "M2"),
        lambda student: choices.dismiss(student, "M2", this_term_only=True),
        lambda student: advisor_actions.exclude_course(student, "M2", "Not now.", "Ada"),
    ],
    ids=["swapped", "dismissed", "postponed", "excluded"],
)
def test_a_course_that_was_turned_down_stays_out_of_the_term(student, turn_down, start):
    turn_down(student)
    start(student)
    assert "M2" not in first_term(student)
    assert board(student).graduates
    for goal in proposals.Goal:
        assert proposals.propose(editing.main_plan(student), goal).courses["M2"] != TERM


def test_an_edit_of_the_plan_shows_in_the_set_and_overrules_a_dismissal(student):
    choices.dismiss(student, "X9")
    plan = choices.accept(student)
    editing.remove(plan, "L2")
    editing.place(plan, "X9", TERM)
    advice = advice_for(student)
    assert (set(advice.course_ids), advice.set_aside) == ({"M2", "P2", "X9"}, [])
    assert [course.course_id for course in advice.offer.joining] == ["L2"]


def test_new_advice_is_offered_to_a_plan_and_not_forced_on_it(student):
    plan = choices.accept(student)
    content = plan.content()
    advisor_actions.recommend_course(student, "X9", "Try it.", "Ada")
    advisor_actions.exclude_course(student, "L2", "Not now.", "Ada")
    assert (plan.content(), chosen(student)) == (content, {"M2", "P2"})
    assert [problem.text for problem in board(student).problems] == ["Your advisor has taken Logic out of 2024.1."]
    assert "There is new advice for your plan" in launched("steady").get("/advice/").text
    choices.accept(student, advice_for(student).offer.course_ids)
    assert ("X9" in first_term(student), board(student).graduates, advice_for(student).offer) == (True, True, None)


def test_steering_only_makes_an_offer_to_a_plan_made_by_hand(student):
    plan_with(student, TERM, ["X9"])
    choices.steer(student, load="lighter")
    assert chosen(student) == {"X9"}
    choices.steer(student, load="lighter", use_in_plan=True)
    assert chosen(student) > {"X9"}


def test_a_plan_spread_out_by_hand_is_not_shortened(student):
    plan = choices.accept(student)
    editing.place(plan, "T3", "2026.1")
    choices.pin(student, "X9")
    assert board(student).graduation == "2026.1"


def test_a_term_off_is_given_up_only_when_asked(student):
    editing.mark_off(editing.create(student), TERM)
    client = launched("steady")
    assert "Do you want to study in it after all?" in client.post("/advice/choose/", {"accept": 1, "shown": USUAL}).text
    with pytest.raises(InputError, match="is a term off"):
        choices.pin(student, "M2")
    assert Plan.objects.get().terms_off == [TERM]
    client.post("/advice/choose/", {"accept": 1, "shown": USUAL, "end_term_off": 1})
    assert (Plan.objects.get().terms_off, first_term(student)) == ([], USUAL)


def test_a_registered_course_in_a_term_off_is_a_problem(student):
    record("steady", TERM, "M2", "registered")
    editing.mark_off(editing.create(student), TERM)
    (entry,) = board(student).columns[0].entries
    assert entry.problems == [problem.text for problem in board(student).problems] != []


@pytest.mark.parametrize("plan", ["none", "accepted", "edited"])
def test_each_undo_brings_back_the_set_before_it(student, plan):
    if plan != "none":
        choices.accept(student)
    if plan == "edited":
        editing.remove(editing.main_plan(student), "P2")
    steps = [
        ("X9", lambda: choices.swap(student, "L2", "X9")),
        (ODD_ID, lambda: choices.swap(student, "X9", ODD_ID)),
        (ODD_ID, lambda: choices.dismiss(student, ODD_ID)),
        ("PHY", lambda: choices.pin(student, "PHY")),
        ("LAB", lambda: choices.dismiss(student, "LAB")),
    ]
    sets = []
    for _, step in steps:
        sets.append(chosen(student))
        step()
    for course_id, _ in reversed(steps):
        choices.undo(student, course_id)
        assert chosen(student) == sets.pop()
