import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from lti import registration
from lti.addresses import is_under, origin
from lti.models import Invitation, Platform
from recommendations.advising.people.models import Site
from recommendations.demo.moodle.server import Reply, StandInMoodle
from tests.support.launches import TINA, launch
from tests.support.manage_tools import ManageTools, link_request

REGISTER = "/mod/lti/openid-registration.php"


@pytest.fixture
def tools(db, settings):
    with StandInMoodle(settings.PUBLIC_URL) as moodle:
        yield ManageTools(moodle)


@pytest.fixture
def pasted(tools):
    return tools.pasted(registration.issue(Invitation(site=tools.moodle.url + "/")))


def test_an_invitation_registers_both_sides_once(client, tools, pasted):
    response = client.get(pasted)
    assert "Courserec is registered" in response.text
    assert f"frame-ancestors {tools.moodle.url}" in response["Content-Security-Policy"]
    assert tools.registered["redirect_uris"] == ["http://localhost:8000/lti/launch/"]
    assert launch(client, tools.moodle.platform).status_code == 303
    assert "unknown, used or expired" in client.get(pasted).text
    assert tools.calls == ["configuration", "registration"]


def test_without_a_valid_invitation_nothing_is_fetched_or_stored(client, tools, pasted):
    elsewhere = registration.issue(Invitation(site="https://moodle.example.edu"))
    assert "another Moodle address" in client.get(tools.pasted(elsewhere)).text
    assert client.get(tools.pasted("/lti/register/?")).status_code == 400
    assert client.get(tools.pasted("/lti/register/?invite=guess")).status_code == 400
    Invitation.objects.update(expires_at=timezone.now())
    assert client.get(pasted).status_code == 400
    assert not tools.calls
    assert not Platform.objects.exists()


def test_a_preview_of_the_link_does_not_spend_the_invitation(client, tools, pasted):
    assert client.get(pasted.partition("&")[0]).status_code == 400
    assert client.get(pasted).status_code == 200


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply("token_already_used", 401), "HTTP 401 (token_already_used)"),
        (Reply("<html>"), "not a JSON object"),
        (Reply('{"client_id": "a"}'), "no deployment ID"),
        (
            Reply(json.dumps({"client_id": "a", registration.TOOL_CONFIGURATION: {"deployment_id": ""}})),
            "deployment_id",
        ),
    ],
)
def test_a_failed_request_names_the_step_and_the_manual_route_and_leaves_nothing(client, tools, pasted, reply, problem):
    working, tools.moodle.routes[REGISTER] = tools.moodle.routes[REGISTER], lambda request: reply
    page = client.get(pasted).text
    assert all(words in page for words in ["registration request", problem, "manual route", "/admin/lti/platform/add/"])
    assert not Platform.objects.exists()
    assert not Site.objects.exists()
    tools.moodle.routes[REGISTER] = working
    assert client.get(pasted).status_code == 200


@pytest.mark.parametrize("name", ["issuer", "jwks_uri", "registration_endpoint", "authorization_endpoint"])
def test_a_configuration_cannot_point_at_another_site(client, tools, pasted, name):
    with StandInMoodle("") as other:
        bystander = ManageTools(other)
        tools.configuration[name] = bystander.configuration[name]
        assert f"“{name}” is not an address on the invited site" in client.get(pasted).text
    assert (tools.calls, bystander.calls) == (["configuration"], [])


def test_moodles_recorded_answers_register_it(client, db, shared, monkeypatch):
    configuration, recorded = (
        json.loads((shared / f"moodle/recordings/lti_{name}.json").read_text())
        for name in ("openid_configuration", "dynamic_registration")
    )
    sent = []
    monkeypatch.setattr(
        registration,
        "fetch_json",
        lambda url, body=None, token="": (sent.append(body), recorded["reply"] if body else configuration)[1],
    )
    invite = registration.issue(Invitation(site=configuration["issuer"])).partition("=")[2]
    assert client.get("/lti/register/", recorded["initiation"]["query"] | {"invite": invite}).status_code == 200
    platform = Platform.objects.get()
    assert (platform.client_id, str(platform.deployments.get())) == (recorded["reply"]["client_id"], "1")
    assert sent[1].keys() == recorded["request"].keys() | {"logo_uri"}
    assert client.get(sent[1]["logo_uri"])["Content-Type"] == "image/svg+xml"


def test_the_manual_page_lists_moodles_fields_and_fills_in_its_endpoints(admin_client):
    page = admin_client.get("/admin/lti/platform/add/").text
    assert all(label in page for label in ["Initiate login URL", "Redirection URI(s)", "Platform ID", "/lti/jwks/"])
    form = {"issuer": "https://example.edu/moodle/", "client_id": "a", "active": "on"}
    form |= {"deployments-TOTAL_FORMS": 1, "deployments-INITIAL_FORMS": 0}
    assert admin_client.post("/admin/lti/platform/add/", form).status_code == 200
    admin_client.post("/admin/lti/platform/add/", form | {"deployments-0-deployment_id": "1"})
    assert Platform.objects.get().jwks_url == "https://example.edu/moodle/mod/lti/certs.php"


def test_add_platform_can_be_repeated(db):
    for _ in range(2):
        call_command("add_platform", "--issuer=https://moodle.example.edu/", "--client-id=a", "--deployment-id=1")
    platform = Platform.objects.get()
    assert (platform.auth_url, platform.deployments.count()) == ("https://moodle.example.edu/mod/lti/auth.php", 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--issuer=http://moodle.example.edu", "^--issuer: .*loopback only.$"),
        ("--issuer=moodle.example.edu", "^--issuer: Give a whole address"),
        ("--issuer=https://moodle.example.edu/login/index.php", "^--issuer: .*not of a page"),
        ("--jwks-url=http://moodle.example.edu/keys", "^--jwks-url: .*loopback only"),
        ("--deployment-id= ", "^--deployment-id: "),
    ],
)
def test_add_platform_names_a_bad_value_and_stores_nothing(db, option, message):
    with pytest.raises(CommandError, match=message):
        call_command(
            "add_platform", "--issuer=https://moodle.example.edu", "--client-id=a", "--deployment-id=1", option
        )
    assert not Platform.objects.exists()


@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("https://EXAMPLE.edu:443/moodle/mod/x.php?a=/../", True),
        ("https://example.edu/moodle", True),
        ("https://example.edu/moodle2/", False),
        ("https://example.edu/moodle/../other", False),
        ("https://example.edu/moodle/%2E%2e/other", False),
        ("https://example.edu.other.example/moodle/", False),
        ("https://example.edu\\@other.example/moodle/", False),
        ("https://example.edu:8443/moodle/", False),
        ("http://example.edu/moodle/", False),
    ],
)
def test_what_belongs_to_a_site(url, inside):
    assert is_under(url, "https://example.edu/moodle") == inside


@given(st.text("ab.:/@[]1 ;*'\\\n#?"))
def test_an_origin_is_safe_in_a_header(text):
    found = origin(f"https://{text}")
    assert not set(found) & set(" ;*'\\\n@")
    assert origin(found) == found


def test_a_platform_whose_school_has_a_host_of_its_own_registers_frames_and_takes_an_activity(client, tools):
    school = tools.moodle
    with StandInMoodle(school.platform.tool_url) as cloud:
        tools.configuration |= {"issuer": cloud.url, "jwks_uri": f"{cloud.url}/mod/lti/certs.php"}
        tools.configuration["authorization_endpoint"] = f"{cloud.url}/api/lti/authorize_redirect"
        refusal = client.get(tools.pasted(registration.issue(Invitation(site=school.url))))
        assert f"If {cloud.url} is part of your platform" in refusal.text

        response = client.get(tools.pasted(registration.issue(Invitation(site=school.url, other_addresses=cloud.url))))
        assert "Courserec is registered" in response.text
        assert launch(client, cloud.platform).status_code == 303
        ancestors = re.search("frame-ancestors ([^;]*)", client.get("/")["Content-Security-Policy"])[1]
        assert school.url in ancestors.split()
        chooser = launch(client, cloud.platform, TINA, link_request(school))
        assert f'action="{school.url}/' in chooser.text
        assert school.url in re.search("form-action ([^;]*)", chooser["Content-Security-Policy"])[1].split()


def test_add_platform_takes_the_schools_address(db):
    ids = ["--issuer=https://lms.example.com", "--client-id=a", "--deployment-id=1"]
    call_command("add_platform", *ids, "--auth-url=https://sso.example.com/go", "--school-url=https://lms.example.edu")
    assert Platform.objects.get().origins == {
        f"https://{host}" for host in ("lms.example.com", "sso.example.com", "lms.example.edu")
    }
