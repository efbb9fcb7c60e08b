"""The page where a student lands says what has changed, and what their advisor has done."""

from recommendations.advising.guidance import advisor_actions, choices, questions
from recommendations.advising.guidance.advice import show_advice
from recommendations.advising.plans import services
from recommendations.records.models import Student
from tests.support.college import record
from tests.support.people import appoint, launched
from tests.support.runs import publish


def told(student):
    changes = show_advice(student).changes
    return changes and (
        changes.cause.code,
        *({c.course.course_id: c.why[0].text for c in side} for side in (changes.joined, changes.left)),
    )


def test_a_new_result_is_named_with_what_it_changed_until_it_is_noted(college):
    student, client = Student.objects.get(pk="waiting"), launched("waiting")
    assert "Your set has changed" not in client.get("/advice/").text
    record("waiting", "2023.2", "M1", "failed")
    publish("2024.1")
    cause, _, left = told(student)
    assert (cause, left["M2"]) == ("records", "You first need: Calculus I.")
    assert "No longer suggested: Calculus II." in client.get("/advice/").text
    client.post("/advice/choose/", {"noted": 1})
    assert told(student) is None


def test_an_advisors_choice_is_news_and_the_students_own_is_not(student):
    show_advice(student)
    choices.dismiss(student, "L2")
    assert told(student) is None
    advisor_actions.recommend_course(student, "L2", "You need it.", "Ada")
    cause, joined, _ = told(student)
    assert (cause, joined) == ("advisor", {"L2": "Your advisor recommends it."})


def test_an_answer_a_review_and_a_recommendation_show_until_they_are_read(student):
    client, plan = launched("steady"), choices.accept(student)
    questions.answer(student, questions.ask(student, "Why?").pk, "Because.", "Ada")
    services.send(plan)
    services.review(plan, appoint("Ada", programme="CS"), False, "Too heavy.", plan.version)
    advisor_actions.recommend_course(student, "X9", "Try it.", "Ada")
    page = client.get("/advice/")
    assert [item.text for item in page.context["news"]] == ["Try it.", "Too heavy.", "Because."]

    questions.answer(student, questions.ask(student, "And then?").pk, "We will see.", "Ada")
    client.post("/advice/choose/", {"read": page.text.split('name="read" value="')[1].split('"')[0]})
    assert [item.text for item in client.get("/advice/").context["news"]] == ["We will see."]
