import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import jwt
import pytest
from django.core import serializers
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone
from django.utils.html import escape
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lti import limits, logins
from lti.causes import Cause
from lti.models import Login, Platform, Refusal
from recommendations.advising.people.models import Person, Visit
from recommendations.demo.moodle.platform import LTI, User
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.launches import ADA, BEN, fresh_claims, has_session, launch, log_in, other_key, student_id, viewer

pytestmark = pytest.mark.usefixtures("campus")


def assert_refused(response, client, cause):
    line = Refusal.objects.latest("pk")
    assert line.cause == cause.name.lower()
    assert response.status_code in (400, 413, 429)
    assert escape(line.message) in response.text
    assert line.reference in response.text
    assert not has_session(client)
    return line


def test_every_cause_has_its_own_message():
    assert len(Cause) == len(Cause.__members__)


@pytest.mark.parametrize("method", ["get", "post"])
def test_the_login_redirects_to_the_platform_with_the_hints_unchanged(client, moodle, method):
    form = moodle.platform.begin(moodle.platform.claims(ADA))
    response = getattr(client, method)("/lti/login/", form)
    assert response.url.startswith(f"{moodle.url}/mod/lti/auth.php?")
    assert "lti_message_hint=%7B%22cmid%22%3A+2" in response.url


def test_a_launch_opens_the_students_session(client, moodle):
    response = moodle.platform.launch(client, moodle.platform.claims(ADA))
    assert (response.status_code, response.url) == (303, "/advice/")
    assert student_id(client) == "S1001"


BAD_CLAIMS = {
    "expired": ({"iat": 1000, "exp": 1060}, Cause.EXPIRED),
    "issuer": ({"iss": "https://other.example.edu"}, Cause.ISSUER),
    "audience": ({"aud": "other"}, Cause.AUDIENCE),
    "audience that contains ours": ({"aud": "courserec-stand-in-2"}, Cause.AUDIENCE),
    "azp": ({"azp": "other"}, Cause.AUTHORISED_PARTY),
    "two audiences and no azp": ({"aud": ["courserec-stand-in", "other"]}, Cause.AUTHORISED_PARTY),
    "nonce": ({"nonce": "other"}, Cause.NONCE),
    "deployment": ({LTI + "deployment_id": "2"}, Cause.DEPLOYMENT),
    "version": ({LTI + "version": "1.1.0"}, Cause.VERSION),
    "message type": ({LTI + "message_type": "LtiSubmissionReviewRequest"}, Cause.MESSAGE_TYPE),
    "foreign target": ({LTI + "target_link_uri": "https://other.example.edu/"}, Cause.FOREIGN_TARGET),
    "target that starts like ours": (
        {LTI + "target_link_uri": "http://localhost:8000@x.example/"},
        Cause.FOREIGN_TARGET,
    ),
    "large token": ({"padding": "x" * 60_000}, Cause.TOO_LARGE),
    "huge token": ({"padding": "x" * 3_000_000}, Cause.TOO_LARGE),
    "blank sub": ({"sub": " "}, Cause.MISSING_CLAIM),
    "expiry that is no number": ({"exp": float("nan")}, Cause.MISSING_CLAIM),
    "not yet valid": ({"nbf": 2**40}, Cause.CLOCK),
}


@pytest.mark.parametrize("name", BAD_CLAIMS)
def test_a_bad_claim_is_refused(client, moodle, name):
    changes, cause = BAD_CLAIMS[name]
    assert_refused(launch(client, moodle.platform, changes=changes), client, cause)


def test_each_missing_claim_is_named(client, moodle):
    own = ["version", "deployment_id", "message_type", "target_link_uri", "resource_link", "roles"]
    for name in ["iss", "aud", "sub", "iat", "exp", "nonce", *own]:
        response = launch(client, moodle.platform, changes={LTI * (name in own) + name: None})
        assert f"“{name}”" in assert_refused(response, client, Cause.MISSING_CLAIM).message


SIGNERS = {
    Cause.UNSIGNED: lambda claims, kid: jwt.encode(claims, None, "none", {"kid": kid}),
    Cause.ALGORITHM: lambda claims, kid: jwt.encode(claims, "s" * 32, "HS256", {"kid": kid}),
    Cause.SIGNATURE: lambda claims, kid: jwt.encode(claims, other_key(), "RS256", {"kid": kid}),
    Cause.MALFORMED: lambda claims, kid: "not.a.token",
}


@pytest.mark.parametrize("cause", SIGNERS)
def test_a_bad_signature_is_refused(client, moodle, cause):
    response = launch(client, moodle.platform, sign=lambda claims: SIGNERS[cause](claims, moodle.platform.kid))
    assert_refused(response, client, cause)


def test_another_registered_platforms_key_is_refused(client, moodle, settings):
    with StandInMoodle(settings.PUBLIC_URL) as other:
        call_command(*other.platform.registration())
        assert launch(Client(), other.platform).status_code == 303
        assert_refused(launch(client, moodle.platform, sign=other.platform.sign), client, Cause.UNKNOWN_KEY)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None)) | st.just("a\0b"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "locale", "view"]), inner),
    max_leaves=3,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), value=JSON)
def test_no_value_of_a_claim_breaks_the_launch(moodle, data, value):
    name = data.draw(st.sampled_from([*fresh_claims(moodle.platform, {"nonce": ""}), "azp", "nbf", "email"]))

    def sign(claims):
        return jwt.PyJWS().encode(json.dumps(claims).encode(), moodle.platform.key, "RS256")

    assert launch(Client(), moodle.platform, changes={name: value}, sign=sign).status_code in (303, 400)


def test_a_small_clock_lead_works_and_a_large_one_is_named(client, moodle):
    now = int(time.time())
    assert launch(client, moodle.platform, changes={"iat": now + 3, "exp": now + 63}).status_code == 303
    response = launch(client, moodle.platform, changes={"iat": now + 600, "exp": now + 660})
    assert "clock is about 10 min" in assert_refused(response, client, Cause.CLOCK).message


def test_two_audiences_work_with_azp(client, moodle):
    ours = moodle.platform.client_id
    assert launch(client, moodle.platform, changes={"aud": ["other", ours], "azp": ours}).status_code == 303


def test_a_replayed_launch_is_refused_and_its_token_is_not_logged(client, moodle, caplog):
    form = moodle.platform.authenticate(log_in(client, moodle.platform))
    assert client.post("/lti/launch/", form).status_code == 303
    assert_refused(client.post("/lti/launch/", form), client, Cause.REPLAYED)
    state = log_in(client, moodle.platform)["state"]
    assert_refused(client.post("/lti/launch/", form | {"state": state}), client, Cause.NONCE)
    assert form["id_token"][-40:] not in caplog.text + serializers.serialize("json", Refusal.objects.all())


def test_another_browsers_state_is_refused_and_still_serves_its_owner(client, moodle):
    form, other = moodle.platform.authenticate(log_in(client, moodle.platform)), Client()
    log_in(other, moodle.platform, BEN)
    assert_refused(other.post("/lti/launch/", form), other, Cause.OTHER_BROWSER)
    assert client.post("/lti/launch/", form).status_code == 303


def test_a_launch_without_cookies_offers_a_new_window_with_an_unspent_hint(client, moodle):
    form, bare = moodle.platform.authenticate(log_in(client, moodle.platform)), Client()
    response = bare.post("/lti/launch/", form)
    assert_refused(response, bare, Cause.NO_COOKIES)
    assert f'href="{moodle.url}/mod/lti/launch.php?id=2" target="_blank"' in " ".join(response.text.split())


def test_for_other_platforms_the_new_window_repeats_the_login(client, moodle):
    state = log_in(client, moodle.platform, lti_message_hint="opaque")["state"]
    restart_url = Client().post("/lti/launch/", {"state": state}).context["refused"].restart_url
    assert "lti_message_hint=opaque" in Client().get(restart_url).url


def test_unknown_late_and_failed_logins_are_refused(client, moodle):
    assert_refused(client.get("/lti/launch/"), client, Cause.NOT_A_LAUNCH)
    assert_refused(client.post("/lti/launch/", {"state": "a\0"}), client, Cause.UNKNOWN_STATE)
    state = log_in(client, moodle.platform)["state"]
    response = client.post("/lti/launch/", {"state": state, "error": "login_required"})
    assert "login_required" in assert_refused(response, client, Cause.PLATFORM_ERROR).detail
    Login.objects.update(created_at=timezone.now() - timedelta(minutes=11))
    assert_refused(client.post("/lti/launch/", {"state": state}), client, Cause.STALE_LOGIN)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"iss": "https://other.example.edu"}, Cause.UNKNOWN_SITE),
        ({"iss": "a\0"}, Cause.BAD_LOGIN),
        ({"login_hint": ""}, Cause.BAD_LOGIN),
        ({"client_id": "other"}, Cause.UNKNOWN_CLIENT),
        ({"target_link_uri": "https://other.example.edu/"}, Cause.FOREIGN_TARGET),
    ],
)
def test_a_bad_login_is_refused(client, moodle, changes, cause):
    form = moodle.platform.begin(moodle.platform.claims(ADA)) | changes
    assert_refused(client.post("/lti/login/", form), client, cause)
    assert not Login.objects.exists()


def test_registrations_and_deployments_of_one_site_coexist(client, moodle):
    platform = moodle.platform
    platform.client_id, platform.deployment_id = "second", "7"
    call_command(*platform.registration(), "--deployment-id=8")
    assert log_in(client, platform, client_id="")["client_id"] == "second"
    assert launch(client, platform, changes={LTI + "deployment_id": "8"}).status_code == 303
    assert student_id(client) == "S1001"
    assert_refused(launch(client, platform, changes={LTI + "deployment_id": "1"}), client, Cause.DEPLOYMENT)


def test_switching_a_site_off_ends_its_sessions(client, moodle):
    launch(client, moodle.platform)
    Platform.objects.update(active=False)
    assert viewer(client) is None
    form = moodle.platform.begin(moodle.platform.claims(ADA))
    assert_refused(client.post("/lti/login/", form), client, Cause.SWITCHED_OFF)


def test_overlapping_logins_both_complete_and_abandoned_ones_do_not_pile_up(client, moodle):
    queries = [log_in(client, moodle.platform) for _ in range(20)]
    assert sum(bool(c.value) and "_state_" in n and "plain" not in n for n, c in client.cookies.items()) <= 13
    for query in queries[-2:]:
        assert client.post("/lti/launch/", moodle.platform.authenticate(query)).status_code == 303


@pytest.mark.django_db(transaction=True)
def test_two_simultaneous_posts_give_one_session(client, moodle, monkeypatch):
    form, both_verified, spend = moodle.platform.authenticate(log_in(client, moodle.platform)), Barrier(2), logins.spend
    monkeypatch.setattr(logins, "spend", lambda login: (both_verified.wait(30), spend(login)))

    def post(_):
        twin = Client()
        twin.cookies.update(client.cookies)
        try:
            return twin.post("/lti/launch/", form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(post, range(2))) == [303, 400]
    assert Visit.objects.count() == Person.objects.count() == 1


def test_one_user_is_limited_and_the_campus_behind_the_same_address_is_not(client, moodle, monkeypatch):
    monkeypatch.setattr(limits, "LOGINS_PER_USER", 3)
    monkeypatch.setattr(limits, "REFUSALS_PER_ADDRESS", 2)
    form = moodle.platform.begin(moodle.platform.claims(ADA))
    assert [client.post("/lti/login/", form).status_code for _ in range(4)] == [302, 302, 302, 429]
    assert [client.post("/lti/launch/", {"state": "x"}).status_code for _ in range(3)] == [400, 429, 429]
    assert Refusal.objects.count() == 2
    assert {launch(Client(), moodle.platform, User(str(n))).status_code for n in range(100, 110)} == {303}
