"""Verifies a launch's token, and keeps the little of it that is needed.

https://www.imsglobal.org/spec/lti/v1p3/#required-message-claims
"""

import re
import time
from dataclasses import dataclass, field
from typing import Any

import jwt
from django.conf import settings

from lti.addresses import origin
from lti.causes import Cause, Refused
from lti.logins import check_target
from lti.models import Login, Platform
from lti.platform_keys import public_key

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
VERSION = "1.3.0"
_INSTRUCTOR = "http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor"
MAX_TOKEN = 64_000
# Seconds by which the platform's clock may be ahead of ours, and by which a token may be overdue.
CLOCK_LEAD, GRACE = 60, 5

Claims = dict[str, Any]


@dataclass(frozen=True)
class LinkRequest:
    """A teacher is adding an activity. `return_url` holds a Moodle session key: it must not be stored or logged."""

    return_url: str = field(repr=False)
    data: Any


@dataclass(frozen=True)
class Launch:
    """Who the platform says is there."""

    platform: Platform
    deployment_id: str
    sub: str
    # Moodle's own claim, which neither the user nor a teacher can set. It is sent only with name sharing on.
    username: str
    # By default users can edit these three, and any editing teacher the custom values.
    id_number: str
    name: str
    email: str
    custom: Claims
    # One of `settings.LANGUAGES`.
    language: str
    link_request: LinkRequest | None
    # They may manage this activity. Teachers hand out that role themselves, so it must never grant anything.
    is_teacher: bool
    # Moodle's course module id of the activity. Other platforms give none.
    activity_id: int | None


def verify(token: str, login: Login) -> Launch:
    """The launch in the token, if it answers this login in every respect. Otherwise raises `Refused`."""
    platform = login.platform
    claims = _signed_claims(token, platform)
    _check_parties(claims, platform)
    _check_times(claims)
    if _required(claims, "nonce") != login.nonce:
        raise Refused(Cause.NONCE)
    if (version := _required(claims, LTI + "version")) != VERSION:
        raise Refused(Cause.VERSION, f"Version “{version}”.")
    deployment_id = _required(claims, LTI + "deployment_id")
    if not platform.deployments.filter(deployment_id=deployment_id).exists():
        raise Refused(Cause.DEPLOYMENT, f"Client ID “{platform.client_id}”, deployment ID “{deployment_id}”.")
    return Launch(
        link_request=_check_message(claims, platform),
        platform=platform,
        deployment_id=deployment_id,
        sub=_required(claims, "sub"),
        username=_text(_part(claims, LTI + "ext"), "user_username"),
        id_number=_text(_part(claims, LTI + "lis"), "person_sourcedid"),
        name=_text(claims, "name") or f"{_text(claims, 'given_name')} {_text(claims, 'family_name')}".strip()[:255],
        email=_text(claims, "email"),
        custom=_part(claims, LTI + "custom"),
        language=_language(claims),
        is_teacher=isinstance(roles := claims.get(LTI + "roles"), list) and _INSTRUCTOR in roles,
        activity_id=login.activity_id,
    )


def _signed_claims(token: str, platform: Platform) -> Claims:
    if len(token) > MAX_TOKEN:
        raise Refused(Cause.TOO_LARGE, f"The token has {len(token)} characters; the limit is {MAX_TOKEN}.")
    try:
        unverified = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.PyJWTError, RecursionError):
        raise Refused(Cause.MALFORMED) from None
    algorithm = unverified["header"].get("alg")
    if algorithm != "RS256":
        raise Refused(Cause.UNSIGNED if str(algorithm).lower() == "none" else Cause.ALGORITHM, f"alg “{algorithm}”.")
    try:
        jwt.PyJWS().decode(token, public_key(platform.jwks_url, unverified["header"].get("kid")), ["RS256"])
    except jwt.PyJWTError:
        raise Refused(Cause.SIGNATURE) from None
    return unverified["payload"]


def _check_parties(claims: Claims, platform: Platform) -> None:
    if (issuer := _required(claims, "iss")).rstrip("/") != platform.issuer:
        raise Refused(Cause.ISSUER, f"The token's issuer is “{issuer}”.")
    audiences = claims["aud"] if isinstance(claims.get("aud"), list) else [_required(claims, "aud")]
    if platform.client_id not in audiences:
        raise Refused(Cause.AUDIENCE, f"Expected “{platform.client_id}”, got {audiences}.")
    if ("azp" in claims or len(audiences) > 1) and claims.get("azp") != platform.client_id:
        raise Refused(Cause.AUTHORISED_PARTY, f"Expected “{platform.client_id}”, got “{claims.get('azp', '')}”.")


def _check_times(claims: Claims) -> None:
    now = time.time()
    times: Claims = {"nbf": 0} | claims
    for name in ("iat", "exp", "nbf"):
        # The range also keeps out NaN, which passes every later comparison.
        if type(times.get(name)) not in (int, float) or not 0 <= times[name] < 2**53:
            raise Refused(Cause.MISSING_CLAIM, name=name)
    if (lead := max(times["iat"], times["nbf"]) - now) > CLOCK_LEAD:
        raise Refused(Cause.CLOCK, minutes=round(lead / 60), seconds=round(lead))
    if (overdue := now - times["exp"]) > GRACE:
        raise Refused(Cause.EXPIRED, f"It expired {overdue:.0f} seconds before it arrived.")


def _check_message(claims: Claims, platform: Platform) -> LinkRequest | None:
    """What each message type requires, and the request that a deep-linking message carries."""
    kind = _required(claims, LTI + "message_type")
    if kind not in ("LtiResourceLinkRequest", "LtiDeepLinkingRequest"):
        raise Refused(Cause.MESSAGE_TYPE, f"Message type “{kind}”.")
    if kind == "LtiResourceLinkRequest" or LTI + "target_link_uri" in claims:
        check_target(_required(claims, LTI + "target_link_uri", 2000))
    if kind == "LtiResourceLinkRequest":
        if _part(claims, LTI + "resource_link").get("id") in (None, ""):
            raise Refused(Cause.MISSING_CLAIM, name="resource_link")
        if not isinstance(claims.get(LTI + "roles"), list):
            raise Refused(Cause.MISSING_CLAIM, name="roles")
        return None
    wishes = _part(claims, DEEP_LINKING + "deep_linking_settings")
    return_url = _required(wishes, "deep_link_return_url", 4000)
    if origin(return_url) not in platform.origins:
        raise Refused(Cause.FOREIGN_RETURN, f"It is on “{origin(return_url)}”.")
    if not isinstance(wishes.get("accept_types"), list) or "ltiResourceLink" not in wishes["accept_types"]:
        raise Refused(Cause.NO_LINKS_ACCEPTED)
    return LinkRequest(return_url, wishes.get("data"))


def _language(claims: Claims) -> str:
    """Moodle's locales are its language packs, such as `de`, `de_du` or `en_us`."""
    locale = _text(_part(claims, LTI + "launch_presentation"), "locale") or _text(claims, "locale")
    language = re.split("[_-]", locale.lower())[0]
    return language if language in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE


def _required(claims: Claims, name: str, length: int = 255) -> str:
    value = claims.get(name)
    if not isinstance(value, str) or not value.strip() or len(value) > length or not value.isprintable():
        raise Refused(Cause.MISSING_CLAIM, name=name.rpartition("/")[2])
    return value


def _text(claims: Claims, name: str) -> str:
    """An optional claim. One that cannot be stored whole is blank: cut short, it might name someone else."""
    value = claims.get(name)
    storable = (
        isinstance(value, str) and len(value) <= 255 and not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value)
    )
    return str(value).strip() if storable else ""


def _part(claims: Claims, name: str) -> Claims:
    return claims[name] if isinstance(claims.get(name), dict) else {}
