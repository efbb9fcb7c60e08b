"""How long a session lasts, and how links and typed text get past its end."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.people import sessions
from recommendations.advising.people.models import Draft, Person, Visit, WantedPage
from recommendations.advising.people.relaunching import link_for
from recommendations.advising.people.tasks import tidy_launches
from tests.support.launches import ADA, BEN, TINA, has_session, launch

pytestmark = pytest.mark.usefixtures("campus")
PAGE, NOTE = "/advising/students/S1001/", "/advising/students/S1001/note/"
WINDOW = {"Sec-Fetch-Dest": "document"}


def let_pass(time):
    Visit.objects.update(expires_at=F("expires_at") - time, ends_by=F("ends_by") - time)


@pytest.fixture
def tina(client, moodle):
    launch(client, moodle.platform, TINA)
    return client


def type_note(client, text="Half a thought", student="S1001"):
    return client.post(f"{reverse('people:save_draft')}?page={PAGE}&action={NOTE}&student={student}", {"text": text})


def test_a_session_is_extended_by_use_and_ends_without(tina):
    for _ in range(15):
        let_pass(timedelta(minutes=25))
        assert has_session(tina)
    let_pass(timedelta(minutes=31))
    assert not has_session(tina)


def test_use_does_not_extend_a_session_for_ever_or_after_the_next_launch(tina, moodle):
    replaced = Client()
    replaced.cookies[sessions.COOKIE] = tina.cookies[sessions.COOKIE].value
    launch(tina, moodle.platform, TINA)
    assert has_session(replaced)
    let_pass(timedelta(seconds=11))
    assert not has_session(replaced)
    Visit.objects.update(ends_by=timezone.now() + sessions.IDLE)
    for alive in (True, False):
        let_pass(timedelta(minutes=25))
        assert has_session(tina) == alive


def test_signing_out_ends_the_frames_session_and_the_windows(tina, moodle):
    launch(window := Client(), moodle.platform, TINA)
    assert "You have signed out" in tina.post(reverse("people:sign_out"), follow=True).text
    assert not has_session(window)
    assert tina.get(PAGE, headers=WINDOW).status_code == 403


def test_links_opened_together_each_lead_to_a_page_of_theirs_once(tina, moodle):
    pages = {PAGE, "/advising/students/?q=Ada"}
    for page in pages:
        assert Client().get(link_for(Person.objects.get(), page)).url == f"{moodle.url}/mod/lti/launch.php?id=2"
    assert launch(Client(), moodle.platform, BEN).url == "/advice/"
    assert {launch(Client(), moodle.platform, TINA).url for _ in pages} == pages
    assert launch(Client(), moodle.platform, TINA).url == "/advising/"


def test_a_link_needs_no_launch_in_its_owners_session_and_is_not_answered_in_anothers(tina, moodle):
    link = link_for(Person.objects.get(), "/advice/?a=1")
    assert tina.get(link).url == "/advice/?a=1"
    launch(other := Client(), moodle.platform, ADA)
    assert other.get(link).url.startswith(moodle.url)
    assert Client().get(link[:-1]).status_code == 403


def test_a_bookmark_leads_to_its_page_through_the_activity_that_colleagues_use(tina, moodle):
    browser = Client()
    assert browser.get(PAGE, headers=WINDOW).url == f"{moodle.url}/mod/lti/launch.php?id=2"
    assert launch(browser, moodle.platform, TINA).url == PAGE
    assert launch(browser, moodle.platform, TINA).url == "/advising/"
    assert "opens from Moodle" in Client().get("/advice/", headers=WINDOW).text


def test_someone_logged_out_of_moodle_is_sent_to_its_sign_in(client, moodle):
    login = moodle.platform.begin(moodle.platform.claims(TINA)) | {"login_hint": "0"}
    assert client.post("/lti/login/", login).url == f"{moodle.url}/mod/lti/view.php?id=2"
    assert "logged out there" in client.post("/lti/login/", login, headers={"Sec-Fetch-Dest": "iframe"}).text


def test_a_note_sent_after_the_session_has_ended_survives_the_next_launch(tina, moodle):
    let_pass(timedelta(hours=4))
    response = tina.post(NOTE, {"text": "Spoke about retakes"}, headers={"Referer": f"http://testserver{PAGE}"})
    assert (response.status_code, response.context["has_draft"]) == (403, True)
    assert launch(tina, moodle.platform, TINA).url == PAGE
    assert "Spoke about retakes" in tina.get(PAGE).text
    tina.post(NOTE, {"text": "Spoke about retakes"})
    assert not Draft.objects.exists()


def test_a_draft_stays_while_its_form_is_refused(tina):
    type_note(tina)
    tina.post(NOTE, {"text": "Half a thought", "follow_up_on": "soon"})
    assert Draft.objects.get().value == "Half a thought"


def test_a_draft_is_its_authors_alone_and_only_about_their_students(tina, moodle):
    type_note(tina)
    assert type_note(tina, student="S1002").status_code == 404
    assert type_note(Client()).status_code == 404
    launch(ada := Client(), moodle.platform, ADA)
    assert "Half a thought" not in ada.get(reverse("guidance:advisor")).text
    assert "Half a thought" not in tina.get("/advising/").text


def test_old_drafts_and_wanted_pages_are_removed(tina):
    type_note(tina)
    Client().get(link_for(Person.objects.get(), PAGE))
    tidy_launches()
    assert (Draft.objects.count(), WantedPage.objects.count()) == (1, 1)
    Draft.objects.update(saved_at=F("saved_at") - Draft.LIFETIME)
    WantedPage.objects.update(asked_at=F("asked_at") - WantedPage.LIFETIME)
    tidy_launches()
    assert (Draft.objects.count(), WantedPage.objects.count()) == (0, 0)
