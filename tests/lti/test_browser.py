"""Chromium, with the tool on `localhost` in a frame of the stand-in on `127.0.0.1`: two different sites."""

from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from lti import cookies
from recommendations.demo.moodle.server import Reply, StandInMoodle
from tests.support.browser import assert_accessible
from tests.support.launches import ADA, BEN, TINA, block_third_party_cookies
from tests.support.manage_tools import ManageTools, add_activity_chooser

pytestmark = [pytest.mark.usefixtures("campus"), pytest.mark.urls("tests.lti.note_page")]
expect.set_options(timeout=30_000)


@pytest.fixture
def unregistered(live_server, settings):
    settings.PUBLIC_URL = live_server.url
    with StandInMoodle(live_server.url, [ADA, BEN, TINA]) as moodle:
        yield moodle


@pytest.fixture
def moodle(unregistered):
    call_command(*unregistered.platform.registration())
    return unregistered


def unpartitioned(response):
    for cookie in response.cookies.values():
        cookie.update({"secure": True, "samesite": "None"})


@pytest.mark.parametrize("blocked", [False, True])
def test_launch_form_and_message_work_in_the_frame(moodle, new_page, blocked):
    page = new_page()
    block_third_party_cookies(page, blocked)
    page.goto(f"{moodle.url}/?user={ADA.id}")
    frame = page.frame_locator("iframe")
    frame.get_by_role("button", name="Save").click()
    expect(frame.get_by_role("status")).to_have_text("Saved for S1001")
    page.get_by_role("link", name=BEN.name).click()
    expect(frame.get_by_role("heading")).to_have_text(BEN.name)
    expect(frame.get_by_role("status")).to_be_empty()


def test_a_form_is_saved_after_a_launch_in_a_second_tab_unless_it_was_someone_elses(moodle, new_page):
    for second, answer in [(ADA, "Saved for S1001"), (BEN, "Nothing was saved")]:
        first = new_page()
        for tab, user in [(first, ADA), (first.context.new_page(), second)]:
            tab.goto(f"{moodle.url}/?user={user.id}")
            expect(tab.frame_locator("iframe").get_by_role("heading")).to_have_text(user.name)
        first.bring_to_front()
        first.frame_locator("iframe").get_by_role("button", name="Save").press("Enter")
        expect(first.frame_locator("iframe").get_by_role("main")).to_contain_text(answer)


@pytest.mark.parametrize("lost", ["from the start", "on the way"])
def test_a_frame_without_cookies_goes_on_in_a_new_window(moodle, new_page, monkeypatch, lost):
    page = new_page()
    if lost == "from the start":
        # As in a browser that blocks third-party cookies and knows no partitioned ones.
        monkeypatch.setattr(cookies, "partition", unpartitioned)
        block_third_party_cookies(page)
    else:
        held, authenticate = [], moodle.routes["/mod/lti/auth.php"]
        moodle.routes["/mod/lti/auth.php"] = lambda request: (held.append(authenticate(request)), Reply("held"))[1]
        moodle.routes["/held"] = lambda request: held[0]
    page.goto(f"{moodle.url}/?user={ADA.id}")
    if lost == "on the way":
        expect(page.frame_locator("iframe").locator("body")).to_have_text("held")
        moodle.routes["/mod/lti/auth.php"] = authenticate
        page.context.clear_cookies(domain="localhost")
        page.evaluate("document.querySelector('iframe').src = '/held'")
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="new window").click()
    opened.value.get_by_role("button", name="Save").click()
    expect(opened.value.get_by_role("status")).to_have_text("Saved for S1001")


def test_an_administrator_registers_by_pasting_one_address(unregistered, admin_page):
    ManageTools(unregistered)
    admin_page.goto("/admin/lti/platform/")
    admin_page.get_by_role("link", name="Invite a Moodle site").click()
    admin_page.get_by_label("Moodle's address").fill(unregistered.url)
    admin_page.get_by_role("button", name="Save", exact=True).click()
    invitation = admin_page.locator("code").inner_text()
    admin_page.goto(f"{unregistered.url}/mod/lti/toolconfigure.php?{urlencode({'url': invitation})}")
    admin_page.frame_locator("iframe").get_by_role("button", name="Back to Moodle").click()
    expect(admin_page).to_have_title("closed")
    admin_page.goto(f"{unregistered.url}/?user={ADA.id}")
    expect(admin_page.frame_locator("iframe").get_by_role("heading")).to_have_text(ADA.name)


def test_a_teacher_adds_an_activity(moodle, new_page):
    add_activity_chooser(moodle)
    page = new_page()
    block_third_party_cookies(page)
    page.goto(f"{moodle.url}/course/modedit.php")
    page.frame_locator("iframe").get_by_role("button", name="Add “Advising”").click()
    expect(page.frame_locator("iframe").locator("output")).to_have_text("Advising: view=advisor")


def test_the_pages_around_a_launch_are_accessible(moodle, new_page):
    add_activity_chooser(moodle)
    page, tool = new_page(), moodle.platform.tool_url
    for name, url, heading in [
        ("home", tool, "opens from Moodle"),
        ("refused", f"{tool}/lti/launch/", "could not open"),
        ("not-registered", f"{tool}/lti/register/", "not registered"),
        ("choose", f"{moodle.url}/mod/lti/contentitem.php", "Add an activity"),
    ]:
        page.goto(url, wait_until="commit")
        expect(page.locator("h1")).to_contain_text(heading)
        page.wait_for_load_state()
        assert_accessible(page, f"launch-{name}")
