"""The real pages in the stand-in's frame, in Chromium with third-party cookies blocked, and once in Firefox."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.models import Note
from recommendations.advising.people.models import Draft, Person, Visit
from recommendations.advising.people.relaunching import link_for
from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from recommendations.records.models import Advisor, Course, Student
from tests.conftest import need
from tests.support.browser import LAPTOP_FRAME, PHONE_FRAME, assert_accessible, broken_words
from tests.support.casework import open_university, viewer_for
from tests.support.launches import ADA, TINA, block_third_party_cookies
from tests.support.people import appoint
from tests.support.runs import publish

TEACHER = User("20", "Theo Brandt", "theo", teacher=True)
expect.set_options(timeout=30_000)


@pytest.fixture
def moodle(live_server, settings):
    """Ada is a student, and Tina advises her programme."""
    settings.PUBLIC_URL = live_server.url
    open_university(["S1001"])
    Student.objects.filter(pk="S1001").update(name=ADA.name, moodle_user_id=ADA.id)
    Advisor.objects.filter(pk=appoint(TINA.name, programme="CS").pk).update(moodle_user_id=TINA.id)
    publish(method="popular")
    with StandInMoodle(live_server.url, [ADA, TINA, TEACHER]) as server:
        call_command(*server.platform.registration())
        yield server


@pytest.fixture
def open_as(moodle, new_page):
    def open_frame(user, language="en"):
        page = new_page()
        block_third_party_cookies(page)
        page.goto(f"{moodle.url}/?user={user.id}&lang={language}")
        expect(page.frame_locator("iframe").locator("h1")).to_be_visible()
        return page, page.frame_locator("iframe")

    return open_frame


def find_ada(frame):
    frame.get_by_role("link", name="Students", exact=True).click()
    frame.locator("[name=q]").fill("Lindqvist")
    frame.locator("[name=q]").press("Enter")
    expect(frame.locator("tbody tr")).to_have_count(1)
    return frame.get_by_role("link", name=ADA.name)


def note_form(frame):
    return frame.locator("form[action$='/note/']")


def test_a_new_tab_and_a_link_in_an_email_lead_to_their_page(open_as):
    page, frame = open_as(TINA)
    link = find_ada(frame)
    with page.context.expect_page() as opened:
        link.click(modifiers=["ControlOrMeta"])
    expect(opened.value.locator("h1")).to_contain_text(ADA.name)
    page.context.clear_cookies(domain="localhost")
    opened.value.goto(link_for(Person.objects.get(sub=TINA.id), "/advising/students/"), wait_until="commit")
    expect(opened.value.locator("[aria-current=page]")).to_have_text("Students")


def test_a_full_window_shows_the_same_page_and_leads_back_to_moodle(open_as):
    page, frame = open_as(ADA)
    frame.get_by_role("link", name="Progress", exact=True).click()
    expect(frame.locator("[aria-current=page]")).to_have_text("Progress")
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a full window").click()
    window = opened.value
    expect(window.locator("[aria-current=page]")).to_have_text("Progress")
    window.get_by_role("link", name="Back to Moodle").click()
    window.frame_locator("iframe").get_by_role("button", name="Sign out").click()
    expect(window.frame_locator("iframe").locator("h1")).to_have_text("You have signed out")
    assert not Visit.objects.exists()


def test_a_teacher_is_shown_what_the_activity_does(moodle, open_as):
    page, frame = open_as(TEACHER)
    expect(frame.locator("h1")).to_have_text("What this activity does")
    assert not Person.objects.waiting().exists()
    page.goto(f"{moodle.url}/mod/lti/launch.php?id=2", wait_until="commit")
    expect(page.locator("h1")).to_have_text("What this activity does")
    page.wait_for_load_state()
    assert_accessible(page, "launch-teacher")


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_first_screen_shows_a_whole_suggested_course_at_both_frame_sizes(open_as, language):
    page, frame = open_as(ADA, language)
    for size in (LAPTOP_FRAME, PHONE_FRAME):
        style = "position: fixed; inset: 0; border: 0; width: {width}px; height: {height}px".format(**size)
        page.locator("iframe").evaluate("(frame, style) => frame.style = style", style)
        if folder := os.environ.get("SCREENSHOTS"):
            page.locator("iframe").screenshot(path=Path(folder, f"frame-{language}-{size['width']}.png"))
        assert frame.locator(".bar").bounding_box()["height"] <= 44
        assert frame.locator("html").evaluate("html => html.scrollWidth") <= size["width"]
        course = frame.locator("#set .course").first.bounding_box()
        assert course["y"] + course["height"] <= size["height"]


def test_a_typed_note_outlives_another_form_and_an_ended_session(open_as):
    raise_flag(viewer_for(Advisor.objects.get(moodle_user_id=TINA.id)), "S1001", "Missed two labs")
    _page, frame = open_as(TINA)
    find_ada(frame).click()
    text, day = note_form(frame).locator("textarea"), note_form(frame).locator("[type=date]")
    text.fill("Wants to drop\nstatistics")
    day.fill(follow_up := f"{timezone.localdate():%Y-%m-%d}")
    frame.locator("form[action*='/flags/']").first.evaluate(
        "form => { form.querySelector('[type=radio]')?.click(); form.requestSubmit(form.querySelector('button')) }"
    )
    expect(note_form(frame).locator(".restored")).to_be_visible()
    expect(text).to_have_value("Wants to drop\nstatistics")
    expect(day).to_have_value(follow_up)

    Visit.objects.update(expires_at=timezone.now())
    text.fill("Stays in statistics")
    note_form(frame).locator("button:not([type=button])").click()
    frame.get_by_role("link", name="Continue where you were").click()
    expect(text).to_have_value("Stays in statistics")
    note_form(frame).evaluate("form => [1, 2, 3, 4].forEach((n) => setTimeout(() => form.requestSubmit(), n * 5))")
    expect(text).to_have_value("")
    assert [(note.text, str(note.follow_up_on)) for note in Note.objects.all()] == [("Stays in statistics", follow_up)]
    assert not Draft.objects.exists()


def test_a_draft_waits_after_a_visit_to_another_page_until_it_is_discarded(open_as):
    page, frame = open_as(TINA)
    find_ada(frame).click()
    note_form(frame).locator("textarea").fill("Half a thought")
    find_ada(frame).click()
    expect(note_form(frame).locator("textarea")).to_have_value("Half a thought")
    with page.expect_response("**/drafts/*"):
        frame.get_by_role("button", name="Discard").click()
    expect(note_form(frame).locator("textarea")).to_have_value("")
    assert not Draft.objects.exists()


def test_no_german_word_is_broken_across_lines(moodle, page_as):
    student, advisor = Student.objects.get(pk="S1001"), Advisor.objects.get(moodle_user_id=TINA.id)
    Student.objects.filter(pk=student.pk).update(name="Annegret Müller-Lüdenscheidt")
    Course.objects.update(title="Wahrscheinlichkeitstheorie und Statistik")
    raise_flag(viewer_for(advisor), student.pk, "Prüfungsanmeldung versäumt")
    plan = student.plans.create(name="Studienverlaufsplan", is_main=True)
    advising = ["", "students/", "students/?flag=any", f"students/{student.pk}/", "programme/"]
    own = ["/advice/", reverse("guidance:catalogue"), reverse("degrees:progress"), reverse("plans:index")]
    own.append(reverse("plans:add", args=[plan.pk]) + "?term=2026.2")
    broken = {}
    for page, paths in [
        (page_as(advisor=advisor, locale="de"), [f"/advising/{path}" for path in advising]),
        (page_as(student.pk, locale="de"), own),
    ]:
        for path in paths:
            assert page.goto(path).ok, path
            for size in (LAPTOP_FRAME, PHONE_FRAME):
                page.set_viewport_size(size)
                broken[path, size["width"]] = broken_words(page)
    assert not {place: words for place, words in broken.items() if words}


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so the installed one is driven by Marionette."""
    from marionette_driver.marionette import Marionette

    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});\n')
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            browser = Marionette("127.0.0.1", port, startup_timeout=120)
            browser.raise_for_port(120)
            browser.start_session()
            browser.timeout.implicit = 60
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def test_firefox_launches_into_the_frame_and_keeps_the_session(moodle, firefox):
    firefox.navigate(f"{moodle.url}/?user={ADA.id}")
    firefox.switch_to_frame(firefox.find_element("id", "contentframe"))
    firefox.find_element("link text", "Progress").click()
    assert firefox.find_element("css selector", "[aria-current=page][href*=progress]").text == "Progress"
    assert firefox.find_element("css selector", "[title='Open in a full window']")
