"""What a student says of their courses in progress, and what the pages may know of them."""

import re

import pytest
from django.urls import reverse

from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.guidance import choices, what_if
from recommendations.advising.guidance.advice import advice_for, show_advice
from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import board_of
from recommendations.demo.synthetic.university import simulate
from recommendations.engine.errors import InputError
from recommendations.records.changes import announce
from recommendations.records.models import RunningTotal, Student
from recommendations.runs import lifecycle, stored_advice
from recommendations.runs.models import Settings, StudentAdvice
from recommendations.runs.waiting import see_through
from tests.support.college import plan_with
from tests.support.people import launched
from tests.support.runs import publish
from tests.support.university import store

TERM, USUAL = "2024.1", {"M2", "P2", "L2"}


@pytest.fixture
def waiting(college):
    """Is taking the first semester's courses."""
    return Student.objects.get(pk="waiting")


def chosen(student):
    return set(advice_for(student).course_ids)


@pytest.mark.parametrize("with_plan", [False, True])
def test_the_students_word_takes_effect_at_once_and_can_be_taken_back(waiting, with_plan):
    client = launched("waiting")
    graduation = with_plan and board_of(choices.accept(waiting)).graduation
    show_advice(waiting)
    page = client.post("/advice/choose/", {"expect_retake": "M1"}, headers={"HX-Request": "true"})
    advice = advice_for(waiting)
    assert (set(advice.course_ids), advice.changes, advice.offer) == ({"M1", "P2", "L2"}, None, None)
    assert "Only if you need to retake it" in page.text
    assert "Once you pass it, you can go on to: Calculus II." in page.text
    if with_plan:
        assert (advice.plan.problems, editing.main_plan(waiting).content()["courses"]["M2"]) == ([], "2024.2")
    client.post("/advice/choose/", {"unsay": "M1"})
    advice = advice_for(waiting)
    assert (set(advice.course_ids), with_plan and advice.plan.graduation) == (USUAL, graduation)


def test_a_plan_made_by_hand_changes_only_by_the_retake_and_what_waits_for_it(waiting):
    plan_with(waiting, TERM, ["M2", "X9"])
    choices.expect(waiting, "M1", False)
    assert chosen(waiting) == {"M1", "X9"}
    choices.expect(waiting, "M1", True)
    assert "M1" not in editing.main_plan(waiting).content()["courses"]
    with pytest.raises(InputError, match="not taking Logic now"):
        choices.expect(waiting, "L2", True)


def test_the_api_takes_the_students_word(waiting):
    body = {"course_id": "P1", "expects_to_pass": False}
    advice = launched("waiting").post("/api/v1/students/waiting/expectations/", body, "application/json").json()
    assert [card["course_id"] for card in advice["chosen"] if card["if_retake"]] == ["P1"]
    assert {one["course_id"]: one["expects_to_pass"] for one in advice["current"]} == {
        "M1": None,
        "P1": False,
        "W1": None,
    }


@pytest.fixture
def mid_term(db):
    """A synthetic university whose totals tell. Returns the students for whom its run advises a retake."""
    store(simulate(250, programmes=2, courses=60, years=3, plain=False).tables())
    publish(method="popular", risk=False, run_after_changes=False)
    return [
        row.student
        for row in StudentAdvice.objects.order_by("student")
        if len(row.course_set) > 2
        and set(stored_advice.advice_of(row.student_id, row.run).student.get("likely_retakes", ()))
        & set(row.course_set)
    ]


def test_a_likely_retake_is_advised_until_the_student_expects_to_pass(mid_term):
    student = mid_term[0]
    advice = advice_for(student)
    assert set(advice.course_ids) == set(StudentAdvice.objects.get(student=student).course_set)
    retakes = {card.course.course_id for card in advice.chosen if card.if_retake}
    text = launched(student.pk).get("/advice/").text
    assert "Only if you need to retake it" in text
    assert not re.search(r"\d\s*%(?!\")|chance|likely to fail", text.split("<main")[1])

    current = next(scenario for scenario in what_if.compare_loads(student) if scenario.is_current)
    plan = choices.accept(student)
    assert (board_of(plan).problems, board_of(plan).graduation) == ([], current.graduation.term)
    for course_id in retakes:
        choices.expect(student, course_id, True)
    assert chosen(student).isdisjoint(retakes)
    assert board_of(editing.main_plan(student)).problems == []


def all_that_is_seen(student):
    """Each page, reply and download, without the times and tokens that differ from one request to the next."""
    client, plan, api = launched(student.pk), editing.main_plan(student).pk, f"/api/v1/students/{student.pk}/"
    course_id = student.records.filter(status="in_progress").earliest("course").course_id
    addresses = [
        *(f"/advice/{page}?grades=1&course={course_id}" for page in ("", "what-if/", "course/", "courses/", "week/")),
        *("/advice/advisor/", "/advice/about/", "/advice/week/calendar/", "/plans/", f"/plans/{plan}/fastest/"),
        *(reverse(name) for name in ("degrees:progress", "privacy:index", "privacy:download")),
        *(f"{api}{part}?grades=true" for part in ("", "advice/", "what-if/", "week/", "progress/", "download/")),
        *(f"{api}courses/{course_id}/?grades=true", f"/api/v1/plans/{plan}/"),
    ]
    varying = r'name="csrfmiddlewaretoken" value="\w+"|"via": "[^"]+"|\d{4}-?\d\d-?\d\dT[\d:.+Z]+|\d+:\d\d [ap]\.m\.'
    responses = {address: client.get(address) for address in addresses}
    assert {address for address, response in responses.items() if response.status_code != 200} == set()
    return {address: re.sub(varying, "", response.text) for address, response in responses.items()}


def test_nothing_that_a_student_sees_depends_on_a_hidden_total(mid_term):
    student = mid_term[0]
    own = RunningTotal.objects.filter(student=student).order_by("-as_of")
    RunningTotal.objects.filter(student=student, course=own[0].course_id).update(hidden=True)
    Settings.objects.update(risk=True)
    seen = []
    for grade in ("1", "9"):
        RunningTotal.objects.filter(hidden=True).update(grade=grade, missed=10 - int(grade))
        announce("import", None, False)
        see_through(run := lifecycle.start("test", local=True, retrain=True))
        if run.state != "published":
            lifecycle.publish(run)
        if not editing.main_plan(student):
            choices.accept(student)
        seen.append(all_that_is_seen(student))
    for address in seen[0]:
        assert seen[0][address] == seen[1][address], address


def test_a_course_stays_in_progress_when_the_plan_allows_for_its_retake(waiting):
    before = progress_of(waiting).credits_in_progress
    choices.accept(waiting)
    choices.expect(waiting, "M1", False)
    assert progress_of(waiting).credits_in_progress == before > 0
