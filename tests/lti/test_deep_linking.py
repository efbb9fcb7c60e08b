import jwt
from django.apps import apps
from django.core import serializers

from lti.messages import DEEP_LINKING, LTI
from lti.models import Refusal
from tests.support.launches import TINA, has_session, launch
from tests.support.manage_tools import link_request


def test_each_choice_is_a_signed_answer(client, moodle):
    response = launch(client, moodle.platform, TINA, link_request(moodle, data="opaque"))
    key = jwt.PyJWK(client.get("/lti/jwks/").json()["keys"][0])
    answers = [
        jwt.decode(answer, key, ["RS256"], audience=moodle.url, issuer=moodle.platform.client_id)
        for _, answer in response.context["choices"]
    ]
    items = [item for answer in answers for item in answer[DEEP_LINKING + "content_items"]]
    assert {i["title"]: i["custom"]["view"] for i in items} == {"My next semester": "student", "Advising": "advisor"}
    assert {(a[DEEP_LINKING + "data"], a[LTI + "deployment_id"]) for a in answers} == {("opaque", "1")}
    assert f"form-action {moodle.url}" in response["Content-Security-Policy"]


def test_moodles_session_key_is_stored_nowhere(client, moodle):
    presentation = {LTI + "launch_presentation": {"return_url": f"{moodle.url}/mod/lti/return.php?sesskey=SESSKEY"}}
    assert launch(client, moodle.platform, TINA, presentation).status_code == 303
    assert launch(client, moodle.platform, TINA, link_request(moodle)).status_code == 200
    launch(client, moodle.platform, TINA, link_request(moodle, deep_link_return_url="https://other.example/?s=SESSKEY"))
    assert Refusal.objects.get().cause == "foreign_return"
    rows = [row for app in ("lti", "people") for m in apps.get_app_config(app).get_models() for row in m.objects.all()]
    assert "SESSKEY" not in serializers.serialize("json", rows)


def test_choosing_ends_someone_elses_session_but_not_ones_own(client, moodle):
    launch(client, moodle.platform, TINA)
    launch(client, moodle.platform, TINA, link_request(moodle))
    assert has_session(client)
    launch(client, moodle.platform)
    launch(client, moodle.platform, TINA, link_request(moodle))
    assert not has_session(client)


def test_a_place_that_takes_no_links_is_refused(client, moodle):
    assert "does not accept" in launch(client, moodle.platform, TINA, link_request(moodle, accept_types=["file"])).text


def test_moodles_look_for_a_cartridge_on_saving_an_activity_is_no_refused_launch(client, moodle):
    response = client.get("/lti/launch/", headers={"User-Agent": f"MoodleBot/4.5 (+{moodle.url})"})
    assert (response.status_code, response.content) == (405, b"")
    assert not Refusal.objects.exists()
