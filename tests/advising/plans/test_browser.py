"""Four students walk through the progress and plan pages in Chromium."""

from playwright.sync_api import expect

from recommendations.advising.plans import editing
from recommendations.records.models import Record
from tests.support.browser import assert_accessible
from tests.support.plans import FALL25, FALL26, SPRING26


def course(page, title):
    return page.locator("summary.entry", has=page.get_by_text(title, exact=True))


def test_a_newcomer_builds_a_plan_and_moves_a_course_by_keyboard(page_as, advised):
    page = page_as(student_id="new")
    page.goto("/plans/progress/")
    expect(page.get_by_text("You have no credits yet.")).to_be_visible()
    page.get_by_role("link", name="Plan to graduation").click()
    assert_accessible(page, "plans-start")
    page.get_by_role("button", name="Build my plan").click()
    expect(page.locator("#status")).to_contain_text(FALL26)
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    page.evaluate("window.sameDocument = true")

    course(page, "Programming").focus()
    for key in ("Enter", "Tab", "ArrowDown", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#messages")).to_have_text("Programming is now in Fall 2026.")
    expect(page.locator("#status")).to_contain_text("Algorithms needs Programming before")
    expect(course(page, "Programming")).to_be_focused()
    assert page.evaluate("window.sameDocument")
    course(page, "Algorithms").click()
    assert_accessible(page, "plans-problem")

    page.get_by_role("group", name=SPRING26).get_by_role("button", name="Take this term off").click()
    expect(page.get_by_role("group", name=SPRING26)).to_be_focused()
    page.get_by_role("link", name="Suggest a repair").click()
    assert_accessible(page, "plans-repair")
    page.get_by_role("button", name="Accept the changes").click()
    expect(page.locator("#status")).to_contain_text("This plan meets your requirements")


def test_one_who_failed_two_courses_is_warned_and_then_told_what_blocks(page_as, advised):
    page = page_as(student_id="failed")
    page.goto("/plans/")
    page.get_by_role("button", name="Build my plan").click()
    expect(page.get_by_text("This would be your last attempt at Programming.")).to_be_visible()
    Record.objects.create(student_id="failed", term_id="Spring 2025", course_id="CS1", grade="1", status="failed")
    page.reload()
    expect(page.get_by_text("Your records have changed")).to_be_visible()
    page.get_by_role("link", name="Suggest a repair").click()
    expect(page.get_by_text("You have no attempts left for Programming.")).to_be_visible()
    assert_accessible(page, "plans-blocked")


def test_one_about_to_graduate_plans_by_hand_without_javascript(page_as, advised):
    page = page_as(student_id="nearly", java_script_enabled=False)
    page.goto("/plans/")
    page.get_by_role("button", name="Start with an empty plan").click()
    expect(page.get_by_role("button", name="Print")).to_be_hidden()
    page.get_by_role("group", name=SPRING26).get_by_role("link", name="Add a course").click()
    page.get_by_label("Search the catalogue").fill("thes")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=thes")
    page.get_by_role("button", name="Add").click()
    course(page, "Thesis").click()
    page.get_by_label("Move to").select_option(FALL25)
    page.get_by_role("button", name="Move").first.click()
    expect(page.locator("#status")).to_contain_text(FALL25)
    page.get_by_role("button", name="Send to my advisor").click()
    expect(page.get_by_text("Waiting for review")).to_be_visible()


def test_a_truncated_history_is_said_to_be_so(page_as, advised):
    plan = editing.create(advised["truncated"])
    editing.place(plan, "CS2", FALL25)
    page = page_as(student_id="truncated")
    page.goto("/plans/progress/")
    expect(page.get_by_text("You began before our records do")).to_be_visible()
    expect(page.locator("li", has_text="MAT1")).to_contain_text("To be confirmed")
    assert_accessible(page, "plans-progress")
    page.get_by_role("link", name="Open my plan").click()
    expect(page.get_by_text("Our records cannot tell whether you meet that.")).to_be_visible()
    page.get_by_role("link", name="Add a course").first.click()
    assert_accessible(page, "plans-add")
