"""Plans under rules that go beyond passing each course once."""

from dataclasses import replace

from django.template.loader import render_to_string

from recommendations.advising.guidance import choices
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.shapes import Statement
from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.models import Plan
from recommendations.records.models import Student
from tests.support.people import launched
from tests.support.plans import FALL25, FALL26, SPRING26, rows
from tests.support.rules import degree_with
from tests.support.runs import publish
from tests.support.university import store

COURSES = rows("course_id,credits,repeat_credits,spans_terms", "A,4", "B,4", "C,4", "D,4", "M,2,8", "L,8,,2")


def advised(rules, results):
    store(degree_with(rules, COURSES, results))
    publish(FALL25, method="popular", risk=False)
    return Student.objects.get(pk="s")


def terms_of(course_id):
    return [
        e.term for column in board_of(Plan.objects.get()).columns for e in column.entries if e.course_id == course_id
    ]


def test_a_repeated_course_is_planned_removed_and_proposed_again(db):
    plan, client = choices.accept(advised({"Ensemble": "8 credits from M"}, "M")), launched("s")
    assert terms_of("M") == [FALL25, SPRING26, FALL26]
    assert client.get("/plans/").text.count("Again, for more credit") == 2

    client.post(f"/plans/{plan.pk}/edit/", {"action": "remove", "course": "M", "term": SPRING26})
    assert (terms_of("M"), board_of(Plan.objects.get()).graduates) == ([FALL25, FALL26], False)
    proposal = client.get(f"/api/v1/plans/{plan.pk}/proposal/").json()
    body = {name: proposal[name] for name in ("courses", "repeats", "version")}
    assert client.put(f"/api/v1/plans/{plan.pk}/", body, "application/json").json()["board"]["graduation"] == FALL26
    editing.remove(plan, "M")
    assert terms_of("M") == [SPRING26, FALL26]


def test_a_plan_says_which_average_it_supposes(db):
    choices.accept(advised({"Total": "16 credits in all", "Average": "average of at least 7"}, "A:5 B:6"))
    assert "You average 8.5 or better in the courses ahead" in launched("s").get("/plans/").text


def test_a_course_over_two_terms_counts_the_same_in_the_set_and_the_plan(db):
    student = advised({"Project": "L"}, "A")
    board = board_of(choices.accept(student))
    assert (advice_for(student).workload.credits, [column.credits for column in board.columns]) == (4, [4, 4])


def test_a_plan_names_what_each_course_is_for_and_takes_an_average_for_no_gap(db):
    rules = {"Total": "10 credits in all", "Average": "average of at least 8", "Core": "A and B"}
    plan = choices.accept(advised(rules, "M:7"))
    board = board_of(plan)
    assert {entry.requirement for column in board.columns for entry in column.entries} == {"Core"}
    assert (board.graduates, board.gaps) == (True, [])
    assert "Complete this plan" not in launched("s").get("/plans/").text


def test_the_course_that_cannot_wait_is_shown_first(db):
    advice = advice_for(advised({"Core": "A and B"}, "M"))
    card = advice.chosen[0]
    urgent = replace(card, reasons=[Statement("costs_terms", "It cannot wait.")])
    calm = replace(card, reasons=[Statement("taken", "It can wait.")])
    page = render_to_string("guidance/_advice.html", {"advice": replace(advice, chosen=[calm, urgent])})
    assert page.index("It cannot wait.") < page.index("It can wait.")


def test_a_deadline_is_told_above_the_set(db):
    advised({"Orientation": "A and B; by semester 2"}, "A")
    page = launched("s").get("/advice/").text
    assert page.index("must be passed by the end of") < page.index("set-head")


def test_the_set_leaves_room_for_a_course_that_runs_on(db):
    store(degree_with({"Core": "all of A, B, C, L"}, COURSES, "M L:in_progress", institution={"max_credits": 8}))
    publish(FALL25, method="popular", risk=False)
    student = Student.objects.get(pk="s")
    choices.steer(student, load="fuller")
    assert advice_for(student).workload.credits == 8
    assert board_of(choices.accept(student)).problems == []
