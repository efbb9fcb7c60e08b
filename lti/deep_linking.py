"""Lets a teacher choose which activity to add. Each choice is signed in advance, so nothing has to be remembered.

https://www.imsglobal.org/spec/lti-dl/v2p0#deep-linking-response-message
"""

import secrets
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.module_loading import import_string

from lti import tool_keys
from lti.addresses import public_url
from lti.messages import DEEP_LINKING, LTI, VERSION, Launch, LinkRequest

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

_SECONDS_TO_CHOOSE = 1800


@dataclass(frozen=True)
class Activity:
    title: "StrOrPromise"
    description: "StrOrPromise"
    # Comes back with each launch, but a teacher can edit it on the way.
    custom: dict[str, str]


def chooser(request: HttpRequest, launch: Launch, asked: LinkRequest) -> HttpResponse:
    with translation.override(launch.language):
        activities = import_string(settings.LTI_ACTIVITIES)
        choices = [(activity, _answer(launch, asked, activity)) for activity in activities]
        response = render(request, "lti/choose.html", {"choices": choices, "return_url": asked.return_url})
    vars(response)["_csp_replace"] = {"form-action": sorted(launch.platform.origins)}
    return response


def _answer(launch: Launch, asked: LinkRequest, activity: Activity) -> str:
    now = int(time.time())
    item = {
        "type": "ltiResourceLink",
        "title": str(activity.title),
        "url": public_url("lti:launch"),
        "custom": activity.custom,
    }
    claims: dict[str, Any] = {
        "iss": launch.platform.client_id,
        "aud": launch.platform.issuer,
        # Moodle refuses a token that is at all ahead of its own clock.
        "iat": now - 60,
        "exp": now + _SECONDS_TO_CHOOSE,
        "nonce": secrets.token_hex(16),
        LTI + "deployment_id": launch.deployment_id,
        LTI + "message_type": "LtiDeepLinkingResponse",
        LTI + "version": VERSION,
        DEEP_LINKING + "content_items": [item],
    }
    if asked.data is not None:
        claims[DEEP_LINKING + "data"] = asked.data
    return tool_keys.sign(claims)
