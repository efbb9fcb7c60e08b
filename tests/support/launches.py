"""Real launches from the stand-in Moodle, through Django's test client or a browser."""

import time
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.management import call_command

from recommendations.advising.people import sessions
from recommendations.advising.people.access import Viewer
from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from recommendations.records.models import Advisor, Appointment, Student

ADA, BEN = User("3", "Ada Lindqvist", "ada"), User("4", "Ben Okafor", "ben")
TINA = User("12", "Tina Marsh", "tina", teacher=True)


@cache
def other_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def moodle(db, settings):
    """A registered stand-in Moodle. Import this fixture where it is needed."""
    with StandInMoodle(settings.PUBLIC_URL, [ADA, BEN, TINA]) as server:
        call_command(*server.platform.registration())
        yield server


@pytest.fixture
def campus(db):
    """Ada and Ben are students, and Tina advises Ada."""
    Student.objects.create(student_id="S1001", name=ADA.name, moodle_user_id=ADA.id)
    Student.objects.create(student_id="S1002", name=BEN.name, moodle_user_id=BEN.id)
    advisor = Advisor.objects.create(moodle_user_id=TINA.id, name=TINA.name)
    Appointment.objects.create(advisor=advisor, student_id="S1001")


def log_in(client, platform, user=ADA, **changes):
    """The query that the tool sends to the platform."""
    response = client.post("/lti/login/", platform.begin(platform.claims(user)) | changes)
    assert response.status_code == 302, response.text
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def fresh_claims(platform, query, user=ADA):
    now = int(time.time())
    return platform.claims(user) | {"nonce": query["nonce"], "iat": now, "exp": now + 60}


def launch(client, platform, user=ADA, changes=None, sign=None):
    """A launch with some claims changed. None removes a claim."""
    query = log_in(client, platform, user)
    claims = {k: v for k, v in (fresh_claims(platform, query, user) | (changes or {})).items() if v is not None}
    return client.post("/lti/launch/", {"state": query["state"], "id_token": (sign or platform.sign)(claims)})


def viewer(client) -> Viewer | None:
    """Whom the client's next request is taken for."""
    return client.get("/healthz").wsgi_request.viewer


def student_id(client):
    student = viewer(client).student
    return student and student.pk


def has_session(client):
    return sessions.COOKIE in client.cookies and viewer(client) is not None


def block_third_party_cookies(page, blocked=True):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    exceptions = {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
    devtools.send("Network.setCookieControls", {"enableThirdPartyCookieRestriction": blocked, **exceptions})
