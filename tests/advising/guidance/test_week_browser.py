"""A student who works by day goes from their advice to a calendar file, in Chromium."""

from pathlib import Path

import pytest
from icalendar import Calendar
from playwright.sync_api import expect

from tests.support.browser import LAPTOP_FRAME, PHONE_FRAME, assert_accessible, broken_words
from tests.support.college_sections import fill, open_college_with_sections


@pytest.mark.parametrize("frame", [PHONE_FRAME, LAPTOP_FRAME], ids=["phone", "laptop"])
def test_a_night_student_goes_from_advice_to_a_calendar_file(page_as, frame):
    open_college_with_sections()
    fill("L2", "A", 9)
    page = page_as("steady", viewport=frame, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/advice/")
    expect(page.get_by_text("It is likely to fill")).to_be_visible()
    page.get_by_role("link", name="My week").click()
    expect(page.get_by_role("heading", name="Friday")).to_be_in_viewport()
    expect(page.get_by_label("I prefer").locator(":checked")).to_have_text("Evenings, as so far")

    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"):
        page.get_by_role("checkbox", name=day).check()
    page.get_by_label("Until").fill("18:00")
    page.get_by_role("button", name="Block these hours").click()
    expect(page.get_by_text("Logic has no open section outside your blocked hours")).to_be_visible()
    expect(page.locator(".days")).not_to_contain_text("Logic")

    page.get_by_role("button", name="Copy the codes").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert sorted(page.evaluate("navigator.clipboard.readText()").splitlines()) == ["ART/1 b S", "M2 N", "P2 N L2"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the calendar file").click()
    events = Calendar.from_ical(Path(download.value.path()).read_bytes()).walk("VEVENT")
    assert sorted(event.start.hour for event in events) == [19] * 5 + [22]
    assert_accessible(page, "week-blocked")


def test_a_student_steps_through_the_options_and_keeps_one_without_scripts(page_as):
    open_college_with_sections()
    page = page_as("steady", viewport=PHONE_FRAME, java_script_enabled=False)
    page.goto("/advice/week/")
    page.get_by_role("link", name="Next", exact=True).click()
    expect(page.get_by_text("Option 2 of 6")).to_be_visible()
    second = page.locator(".days").inner_text()
    page.get_by_role("button", name="Keep this week").click()
    expect(page.get_by_role("button", name="Unpin all sections")).to_be_visible()
    assert page.locator(".days").inner_text() == second

    page.get_by_role("button", name="Unpin all sections").click()
    page.locator("summary", has_text="Calculus II").click()
    page.get_by_role("button", name="Pin Calculus II A").click()
    expect(page.locator(".day").first).to_contain_text("09:00–10:30 Calculus II")


def test_the_week_is_accessible_and_breaks_no_word_in_german(page_as):
    open_college_with_sections()
    page = page_as("steady", locale="de", viewport=PHONE_FRAME)
    page.goto("/advice/week/")
    expect(page.get_by_role("heading", name="Donnerstag")).to_be_visible()
    page.locator("summary").first.click()
    assert broken_words(page) == []
    assert_accessible(page, "week-de")
