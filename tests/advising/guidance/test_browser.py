"""Four students walk through their pages in Chromium."""

import pytest
from playwright.sync_api import expect

from recommendations.advising.guidance import advisor_actions, choices, questions
from recommendations.advising.people.models import Visit
from recommendations.records.models import Student
from tests.support.browser import LAPTOP_FRAME, PHONE_FRAME, assert_accessible
from tests.support.college import ODD_ID, open_college
from tests.support.people import appoint


@pytest.fixture
def visit(page_as):
    open_college()
    appoint("Ada Advisor", programme="CS")

    def open_advice(student_id, **options):
        page = page_as(student_id, **options)
        page.goto("/advice/")
        return page

    return open_advice


def titles(page):
    return page.locator("#set .course h3")


def control(page, course, name, role="button"):
    return page.get_by_role("group", name=course, exact=True).get_by_role(role, name=name, exact=True)


def press(page, locator, key="Enter"):
    """By keyboard, and until htmx has readied what it swapped in."""
    page.evaluate("settled = false; addEventListener('htmx:afterSettle', () => { settled = true }, {once: true})")
    locator.press(key)
    page.wait_for_function("() => settled")


def test_a_newcomer_steers_by_keyboard_and_accepts_the_set(visit):
    page = visit("new")
    expect(page.get_by_text("Welcome!")).to_be_visible()
    assert_accessible(page, "newcomer")

    press(page, control(page, "Calculus I", "Pin"))
    expect(control(page, "Calculus I", "Unpin")).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("Calculus I is pinned")
    press(page, control(page, "Programming I", "Dismiss"))
    expect(titles(page).filter(has_text="Programming I")).to_have_count(0)
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert_accessible(page, "dismissed")
    press(page, page.get_by_role("button", name="Undo"))
    expect(titles(page).filter(has_text="Programming I")).to_have_count(1)

    press(page, page.get_by_label("Usual", exact=True), "ArrowLeft")
    expect(titles(page)).to_have_count(2)
    expect(page.get_by_label("Lighter")).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("2 courses")
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_label("Usual", exact=True)).to_be_checked()
    press(page, page.get_by_role("button", name="Add to my plan"))
    expect(page.get_by_role("link", name="In your plan")).to_be_focused()

    page.get_by_role("link", name="How this works").click()
    assert_accessible(page, "about")


def test_a_student_who_failed_two_courses_weighs_a_retake_and_asks(visit):
    student = Student.objects.get(pk="failed")
    advisor_actions.recommend_course(student, "M1", "Take it with the Tuesday tutorial.", "Ada Advisor")
    advisor_actions.exclude_course(student, "PHY", "Leave this until you have passed Calculus I.", "Ada Advisor")
    page = visit("failed")
    expect(page.get_by_text("This would be your last attempt.")).to_be_visible()
    page.get_by_role("link", name="Show expected grades").click()
    expect(page.get_by_text("Estimated grade").first).to_be_visible()
    assert_accessible(page, "failed")

    page.get_by_role("listitem").filter(has_text="Tuesday").get_by_role("link", name="Retake now or later?").click()
    page.get_by_role("link", name="Show expected credits passed").click()
    assert_accessible(page, "retake")
    page.get_by_role("link", name="Ask my advisor").click()
    page.get_by_label("Your question about Calculus I").fill("What happens if I fail again?")
    page.get_by_role("button", name="Send question").click()
    expect(page.get_by_text("Waiting for an answer")).to_be_visible()
    questions.answer(student, student.questions.get().pk, "Come and see me on Monday.", "Ada Advisor")
    page.reload()
    expect(page.get_by_text("Come and see me on Monday.")).to_be_visible()
    assert_accessible(page, "advisor")


def test_a_student_about_to_graduate_sees_what_a_lighter_load_costs(visit):
    page = visit("finishing")
    control(page, "Thesis", "Why this?", "link").click()
    page.get_by_text("Give feedback").click()
    assert_accessible(page, "course")
    page.get_by_role("link", name="Back to your next semester").click()
    page.get_by_role("link", name="What if").click()
    expect(page.locator(".scenarios > li").filter(has_text="Lighter")).to_contain_text("2024.2")
    assert_accessible(page, "loads")
    page.get_by_role("button", name="Use this load").first.click()
    expect(titles(page)).to_have_count(1)


def test_a_student_with_a_truncated_history_looks_up_a_course(visit):
    page = visit("truncated")
    expect(page.get_by_text("You began before our records do")).to_be_visible()
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.get_by_text("It is unknown whether you meet its prerequisites").first).to_be_visible()
    assert_accessible(page, "truncated")
    page.get_by_role("link", name="Courses", exact=True).click()
    assert_accessible(page, "catalogue")
    page.get_by_role("searchbox").fill("field")
    expect(page.locator("#count")).to_have_text("1 course")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("link", name="How to get there").click()
    expect(page.locator(".route")).to_contain_text("2024.2")
    assert_accessible(page, "route")
    page.goto("/advice/swap/?course=" + visit("truncated").locator("[name=shown]").first.input_value())
    assert_accessible(page, "swap")


def test_everything_works_without_javascript(visit):
    page = visit("steady", java_script_enabled=False)
    control(page, "Logic", "Swap", "link").click()
    page.locator(f'button[value="{ODD_ID}"]').click()
    expect(titles(page).filter(has_text="HISTÓRIA")).to_have_count(1)
    control(page, "Logic", "Bring back").click()
    page.get_by_label("Lighter").check()
    page.get_by_role("button", name="Apply").click()
    expect(titles(page)).to_have_count(2)


def test_a_refusal_a_lost_connection_and_an_ended_session_are_shown(visit):
    page = visit("steady")
    page.get_by_text("Show more choices").click()
    press(page, control(page, "Internship", "Add"))
    expect(page.get_by_role("status")).to_contain_text("limit of 25 credits")
    expect(page.get_by_role("status")).to_be_in_viewport()
    page.context.set_offline(True)
    control(page, "Logic", "Pin").click()
    expect(page.get_by_role("status")).to_contain_text("Check your connection")
    page.context.set_offline(False)
    Visit.objects.all().delete()
    control(page, "Logic", "Pin").click()
    expect(page.get_by_role("heading", level=1)).not_to_have_text("Your next semester")


@pytest.mark.parametrize("frame", [LAPTOP_FRAME, PHONE_FRAME], ids=["laptop", "phone"])
def test_the_set_comes_first_in_moodles_frame_even_with_news(visit, frame):
    page = visit("failed", viewport=frame)
    advisor_actions.recommend_course(Student.objects.get(pk="failed"), "X9", "Try it.", "Ada Advisor")
    expect(page.locator("#set .course").first).to_be_in_viewport(ratio=1)
    page.reload()
    for part in ("#news", "#changes", "#glance", "#set .course h3"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)


def test_a_student_takes_new_advice_into_their_plan(visit):
    student = Student.objects.get(pk="steady")
    choices.accept(student)
    advisor_actions.recommend_course(student, "X9", "Try it.", "Ada Advisor")
    page = visit("steady")
    page.get_by_text("Your advisor recommends it.").first.click()
    page.get_by_text("There is new advice for your plan").click()
    assert_accessible(page, "offer")
    press(page, page.locator("#news").get_by_role("button", name="Got it"))
    expect(page.locator("#news")).to_have_count(0)
    press(page, page.locator("#offer").get_by_role("button", name="Use this in my plan"))
    expect(titles(page).filter(has_text="X9")).to_have_count(1)
    expect(page.locator("#offer, #changes")).to_have_count(0)
    page.get_by_role("link", name="In your plan").click()
    expect(page.get_by_role("group", name="2024.1")).to_contain_text("X9")
