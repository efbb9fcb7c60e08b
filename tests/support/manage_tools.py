"""The parts of Moodle that only tests need: "Manage tools", which registers, and the activity chooser."""

import json
from html import escape
from urllib.parse import parse_qsl, urlencode

import httpx
import jwt

from lti.messages import DEEP_LINKING
from lti.registration import TOOL_CONFIGURATION
from recommendations.demo.moodle.platform import LTI
from recommendations.demo.moodle.server import Reply
from tests.support.launches import TINA

_LISTENER = (
    "<script>onmessage = e => { if (e.data.subject === 'org.imsglobal.lti.close') document.title = 'closed' }</script>"
)
_REQUIRED = ["response_types", "initiate_login_uri", "redirect_uris", "client_name", "jwks_uri"]


def _framing(url):
    return Reply(f'<title>open</title>{_LISTENER}<iframe width="900" height="500" src="{escape(url)}"></iframe>')


class ManageTools:
    def __init__(self, moodle):
        self.moodle, self.calls, self.registered = moodle, [], None
        self.configuration = {
            "issuer": moodle.url,
            "authorization_endpoint": f"{moodle.url}/mod/lti/auth.php",
            "jwks_uri": f"{moodle.url}/mod/lti/certs.php",
            "registration_endpoint": f"{moodle.url}/mod/lti/openid-registration.php",
        }
        moodle.routes["/mod/lti/toolconfigure.php"] = lambda request: _framing(self.pasted(request.query["url"]))
        moodle.routes["/mod/lti/openid-configuration.php"] = self._configuration
        moodle.routes["/mod/lti/openid-registration.php"] = self._register

    def pasted(self, url):
        configuration = f"{self.moodle.url}/mod/lti/openid-configuration.php"
        return f"{url}&{urlencode({'openid_configuration': configuration, 'registration_token': 'one-hour'})}"

    def _configuration(self, request):
        self.calls.append("configuration")
        return Reply(json.dumps(self.configuration))

    def _register(self, request):
        self.calls.append("registration")
        sent = json.loads(request.body)
        tool = sent[TOOL_CONFIGURATION]
        if request.headers["Authorization"] != "Bearer one-hour" or self.registered:
            return Reply("token_already_used", 401)
        if tool["domain"] != tool["target_link_uri"].split("/")[2] or not all(map(sent.get, _REQUIRED)):
            return Reply("domain_targetlinkuri_mismatch", 400)
        self.registered = sent
        ids = {"client_id": self.moodle.platform.client_id, TOOL_CONFIGURATION: tool | {"deployment_id": "1"}}
        return Reply(json.dumps(sent | ids))


def link_request(moodle, **wishes):
    """The claims that make a launch a deep-linking request. None marks those that it does not have."""
    usual = {
        "accept_types": ["ltiResourceLink"],
        "deep_link_return_url": f"{moodle.url}/mod/lti/contentitem_return.php?course=2&sesskey=SESSKEY",
    }
    return {
        LTI + "message_type": "LtiDeepLinkingRequest",
        LTI + "resource_link": None,
        DEEP_LINKING + "deep_linking_settings": usual | wishes,
    }


def add_activity_chooser(moodle):
    """`/course/modedit.php` then frames the tool's choice, and shows what Moodle would put into the activity's form."""
    platform = moodle.platform

    def returned(request):
        token = dict(parse_qsl(request.body.decode()))["JWT"]
        keys = jwt.PyJWKSet.from_dict(httpx.get(f"{platform.tool_url}/lti/jwks/", trust_env=False).json())
        key = keys[jwt.get_unverified_header(token)["kid"]]
        claims = jwt.decode(token, key, ["RS256"], audience=moodle.url, issuer=platform.client_id)
        (item,) = claims[DEEP_LINKING + "content_items"]
        return Reply(f"<output>{item['title']}: view={item['custom']['view']}</output>")

    moodle.routes["/course/modedit.php"] = lambda request: _framing("/mod/lti/contentitem.php")
    moodle.routes["/mod/lti/contentitem.php"] = lambda request: moodle.post_from_browser(
        platform.login_url, platform.begin(platform.claims(TINA) | link_request(moodle))
    )
    moodle.routes["/mod/lti/contentitem_return.php"] = returned
