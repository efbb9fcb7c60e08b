from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import jwt
import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from lti import outgoing, platform_keys, tool_keys, upkeep
from lti.models import KeySet, Login, Refusal, ToolKey
from recommendations.demo.moodle.server import Reply
from tests.support.launches import launch, log_in, other_key

CERTS = "/mod/lti/certs.php"


@pytest.fixture
def fetches(moodle):
    seen, serve = [], moodle.routes[CERTS]
    moodle.routes[CERTS] = lambda request: (seen.append(request.headers["User-Agent"]), serve(request))[1]
    return seen


def age(**time):
    KeySet.objects.update(fetched_at=F("fetched_at") - timedelta(**time), rested_at=F("rested_at") - timedelta(**time))


def test_keys_are_cached_and_a_new_one_works_at_once(client, moodle, fetches):
    assert [launch(client, moodle.platform).status_code for _ in range(3)] == [303] * 3
    assert fetches == ["Courserec"]
    moodle.platform.key, moodle.platform.kid = other_key(), "B"
    assert launch(client, moodle.platform).status_code == 303
    assert len(fetches) == 2


def test_a_stream_of_unknown_key_ids_causes_few_fetches(client, moodle, fetches):
    for n in range(12):
        launch(
            client, moodle.platform, sign=lambda claims, n=n: jwt.encode(claims, other_key(), "RS256", {"kid": str(n)})
        )
    assert Refusal.objects.filter(cause="unknown_key").count() == 12
    assert len(fetches) == platform_keys.BURST
    assert launch(client, moodle.platform).status_code == 303
    age(seconds=10)
    moodle.platform.kid = "B"
    assert launch(client, moodle.platform).status_code == 303


@pytest.mark.django_db(transaction=True)
def test_a_crowd_with_cold_keys_shares_one_fetch(moodle, fetches):
    def key(_):
        try:
            return platform_keys.public_key(moodle.url + CERTS, moodle.platform.kid).key_id
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(key, range(8))) == {moodle.platform.kid}
    assert len(fetches) == 1


def test_a_withdrawn_key_stops_working(client, moodle):
    launch(client, moodle.platform)
    old = moodle.platform.kid
    moodle.platform.kid = "B"
    age(hours=1)
    launch(client, moodle.platform, sign=lambda claims: jwt.encode(claims, moodle.platform.key, "RS256", {"kid": old}))
    assert Refusal.objects.get().cause == "unknown_key"


def test_known_keys_bridge_an_outage_of_a_day(client, moodle):
    launch(client, moodle.platform)
    moodle.routes[CERTS] = lambda request: Reply("", 503)
    age(hours=23)
    assert launch(client, moodle.platform).status_code == 303
    age(hours=1)
    assert launch(client, moodle.platform).status_code == 400


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply(" " * 300_000), "larger than 256 kB"),
        (Reply("", 302, headers={"Location": "/course.css"}), "HTTP 302"),
        (Reply("<html>"), "not a JSON object"),
        (Reply("[" * 100_000), "not a JSON object"),
        (
            Reply('{"keys": [1, {}, {"kty": "RSA", "n": "AQAB", "e": "AQAB"}, {"kty": "oct", "n": 1, "e": 1}]}'),
            "no RSA",
        ),
    ],
)
def test_an_unusable_key_set_is_named_in_the_log(client, moodle, reply, problem):
    moodle.routes[CERTS] = lambda request: reply
    assert "could not fetch" in launch(client, moodle.platform).text
    assert problem in Refusal.objects.get().detail


def test_a_silent_platform_is_given_up(client, moodle, monkeypatch):
    done = Event()
    monkeypatch.setattr(outgoing, "TIMEOUT_SECONDS", 0.1)
    moodle.routes[CERTS] = lambda request: (done.wait(30), Reply(""))[1]
    launch(client, moodle.platform)
    done.set()
    assert "no full answer" in Refusal.objects.get().detail


def published(client):
    return {key["kid"] for key in client.get("/lti/jwks/").json()["keys"]}


def signer():
    return jwt.get_unverified_header(tool_keys.sign({}))["kid"]


def test_our_private_key_is_neither_published_nor_stored_in_the_clear(client, db):
    (key,) = client.get("/lti/jwks/").json()["keys"]
    assert set(key) == {"kty", "alg", "kid", "e", "n", "use"}
    assert jwt.decode(tool_keys.sign({"a": 1}), jwt.PyJWK(key), ["RS256"]) == {"a": 1}
    assert "PRIVATE" not in ToolKey.objects.get().encrypted_pem


def test_our_keys_rotate_with_an_overlap(client, db):
    def after(days):
        ToolKey.objects.update(signs_from=F("signs_from") - timedelta(days=days))
        upkeep.tidy()
        return signer(), published(client)

    old = signer()
    assert after(179) == (old, {old})
    signing, both = after(2)
    (new,) = both - {old}
    assert signing == old
    assert after(2) == (new, both)
    assert after(7) == (new, {new})


def test_an_administrator_can_rotate(admin_client):
    old = signer()
    page = admin_client.post("/admin/lti/toolkey/rotate/", follow=True).text
    assert "Published, signs soon" in page
    assert len(published(admin_client)) == 2
    assert signer() == old


def test_old_logins_and_log_lines_are_cleaned_up(client, moodle):
    log_in(client, moodle.platform)
    client.get("/lti/launch/")
    for model in (Login, Refusal):
        model.objects.update(created_at=timezone.now() - timedelta(days=31))
    state = log_in(client, moodle.platform)["state"]
    upkeep.tidy()
    assert (Login.objects.get().state, Refusal.objects.count()) == (state, 0)
