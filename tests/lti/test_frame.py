import re
from datetime import timedelta

import pytest
import requests
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from recommendations.advising.people import sessions
from recommendations.advising.people.models import Visit
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.launches import ADA, BEN, has_session, launch, log_in, student_id

pytestmark = [pytest.mark.usefixtures("campus"), pytest.mark.urls("tests.lti.note_page")]


@pytest.fixture
def client():
    return Client(enforce_csrf_checks=True)


def open_form(client, url="/advice/"):
    return {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get(url).text)[1]}


def test_pages_are_framed_by_registered_sites_alone_and_the_admin_by_nobody(client, moodle):
    for url in ("/", "/advice/", "/lti/launch/", "/no-such-page/"):
        response = client.get(url)
        assert f"frame-ancestors {moodle.url}" in response["Content-Security-Policy"].split("; ")
        assert "X-Frame-Options" not in response
    response = client.get("/admin/login/")
    assert "frame-ancestors 'none'" in response["Content-Security-Policy"]
    assert response["X-Frame-Options"] == "DENY"


def test_under_https_every_cookie_of_a_launch_is_secure_and_partitioned(client, moodle, settings):
    settings.PUBLIC_URL = moodle.platform.tool_url = "https://courserec.example.edu"
    launch(client, moodle.platform)
    client.post("/advice/", open_form(client))
    lines = {name: cookie.OutputString() for name, cookie in client.cookies.items()}
    assert "SameSite=Lax" in lines.pop("sessionid")
    assert {sessions.COOKIE, "csrftoken", "messages"} < lines.keys()
    assert all(line.endswith("SameSite=None; Partitioned; Secure") for line in lines.values())
    assert "HttpOnly" in lines[sessions.COOKIE]
    client.cookies[sessions.COOKIE + "_plain"] = client.cookies.pop(sessions.COOKIE).value
    assert not has_session(client)
    assert client.get("/advice/").status_code == 403


def test_a_plain_http_client_can_launch_and_post_on_loopback(live_server, settings):
    settings.PUBLIC_URL = live_server.url
    with StandInMoodle(live_server.url) as moodle, requests.Session() as client:
        call_command(*moodle.platform.registration())
        client.trust_env, page = False, f"{live_server.url}/advice/"
        moodle.platform.launch(client, moodle.platform.claims(ADA), allow_redirects=False)
        assert "Saved for S1001" in client.post(page, open_form(client, page)).text
        assert "Saved" not in client.get(page).text
        assert client.post(page, headers={"X-CSRFToken": client.cookies["csrftoken"]}).status_code == 200


def test_an_open_form_survives_the_same_persons_next_launch(client, moodle):
    launch(client, moodle.platform)
    form = open_form(client)
    launch(client, moodle.platform)
    assert client.post("/advice/", form).status_code == 302
    assert client.post("/advice/").status_code == 403


def test_someone_elses_launch_refuses_the_form_and_ends_the_old_session_and_its_messages(client, moodle):
    launch(client, moodle.platform)
    form, stolen = open_form(client), Client()
    stolen.cookies[sessions.COOKIE] = client.cookies[sessions.COOKIE].value
    client.post("/advice/", form)
    launch(client, moodle.platform, BEN)
    assert "S1001" not in client.get("/advice/").text
    assert "Nothing was saved" in client.post("/advice/", form).text
    assert student_id(client) == "S1002"
    assert not has_session(stolen)


def test_a_refused_launch_ends_the_previous_session_but_a_login_does_not(client, moodle):
    launch(client, moodle.platform)
    log_in(client, moodle.platform)
    assert has_session(client)
    assert ADA.name not in launch(client, moodle.platform, BEN, {"aud": "other"}).text
    assert not has_session(client)


def test_a_launch_signs_the_browser_out_of_the_admin(admin_client, moodle):
    assert admin_client.get("/admin/lti/platform/").status_code == 200
    launch(admin_client, moodle.platform)
    assert admin_client.get("/admin/lti/platform/").status_code == 302


def test_pages_leave_the_csrf_cookie_of_an_open_admin_form_alone(client, moodle):
    launch(client, moodle.platform)
    client.cookies["csrftoken"] = "a" * 32
    assert client.post("/advice/", open_form(client)).status_code == 302
    assert client.cookies["csrftoken"].value == "a" * 32


def test_an_expired_session_says_how_to_get_back_in(client, moodle):
    launch(client, moodle.platform)
    form = open_form(client)
    Visit.objects.update(expires_at=F("expires_at") - sessions.IDLE - timedelta(seconds=1))
    for response in (client.get("/advice/"), client.post("/advice/", form), client.post("/advice/")):
        assert response.status_code == 403
        assert "Reload the Moodle page" in response.text
