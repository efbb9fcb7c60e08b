"""Launches that we did not write: a real Moodle's, and those of the lti1p3platform package."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from django.core.management import call_command
from django.test import Client
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration

from lti.models import Platform
from recommendations.demo.moodle.server import Reply
from tests.support.launches import fresh_claims, log_in, student_id, viewer

pytestmark = pytest.mark.usefixtures("campus")

# The student, whether they are an advisor, and where they land.
RECORDED = {
    "student": ("S1001", False, "/advice/"),
    "student_sharing_off": ("S1001", False, "/advice/"),
    "site_home": ("S1001", False, "/advice/"),
    "manager_logged_in_as_student": ("S1001", False, "/advice/"),
    "teacher_custom_parameters": ("S1001", False, "/advice/"),
    "student_after_editing_own_idnumber": ("S1002", False, "/advice/"),
    "student_blank_idnumber": ("S1002", False, "/advice/"),
    "editing_teacher": (None, True, "/advising/"),
    "teacher_switched_to_student": (None, True, "/advising/"),
    "non_editing_teacher": (None, False, "/"),
    "manager": (None, False, "/"),
    "site_admin": (None, False, "/"),
}


@pytest.fixture
def replay(moodle, settings):
    """Posts recorded claims, with a new nonce, times and signature."""
    platform = moodle.platform
    settings.PUBLIC_URL = platform.tool_url = "https://courserec.example.edu"
    platform.issuer, platform.client_id = "https://moodle.example.edu", "lIrJvXq256lAuIB"
    Platform.objects.all().delete()
    call_command(*platform.registration(), f"--jwks-url={moodle.url}/mod/lti/certs.php")

    def post(client, claims):
        query = log_in(client, platform)
        fresh = {name: fresh_claims(platform, query)[name] for name in ("nonce", "iat", "exp")}
        return client.post("/lti/launch/", {"state": query["state"], "id_token": platform.sign(claims | fresh)})

    return post


def test_every_recorded_launch_gives_the_right_person_and_rights(replay, shared):
    found = {}
    for path in (shared / "moodle/recordings").glob("lti_launch_*.json"):
        client = Client()
        landing = replay(client, json.loads(path.read_text())["id_token_claims"]).url
        found[path.stem.removeprefix("lti_launch_")] = (student_id(client), bool(viewer(client).advisor), landing)
        assert client.get("/admin/").status_code == 302
    assert found == RECORDED


def test_the_recorded_deep_linking_request_is_answered(client, replay, shared):
    recorded = json.loads((shared / "moodle/recordings/lti_deep_linking.json").read_text())
    page = replay(client, recorded["request_id_token_claims"]).text
    assert 'action="https://moodle.example.edu/mod/lti/contentitem_return.php?course=2&amp;id=1' in page


class Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, platform):
        public = platform.key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        private = platform.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self._registration = (
            Registration()
            .set_iss(platform.issuer)
            .set_client_id(platform.client_id)
            .set_deployment_id(platform.deployment_id)
            .set_oidc_login_url(platform.login_url)
            .set_launch_url(platform.launch_url)
            .set_deeplink_launch_url(platform.launch_url)
            .set_platform_public_key(public.decode())
            .set_platform_private_key(private.decode())
        )

    def get_registration_by_params(self, **parameters):
        return self._registration


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self):
        self._lti_message_hint = "hint"

    def get_redirect(self, url):
        return url


class Message(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


@pytest.mark.parametrize("deep_link", [False, True])
def test_launches_from_lti1p3platform_work(client, moodle, deep_link):
    configuration = Configuration(platform=moodle.platform)
    moodle.routes["/mod/lti/certs.php"] = lambda request: Reply(json.dumps(configuration.get_jwks()))
    login = Login(None, configuration)
    login.set_lti_message_hint()
    query = dict(parse_qsl(urlsplit(client.get(login.initiate_login("3")).url).query))
    message = Message(SimpleNamespace(get_data=query), configuration)
    message.set_user_data("3", [])
    message.set_resource_link_claim("link")
    if deep_link:
        message.set_dl(f"{moodle.url}/return")
    form = message.lti_launch()
    response = client.post(form.pop("launch_url"), form)
    assert "Add an activity" in response.text if deep_link else student_id(client) == "S1001"
