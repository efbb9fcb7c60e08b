"""Dynamic registration, behind an invitation, and the same values for registering by hand.

https://www.imsglobal.org/spec/lti-dr/v1p0
"""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.templatetags.static import static
from django.utils import timezone

from lti.addresses import is_under, origin, public_url, with_query
from lti.causes import Cause, Refused
from lti.models import Invitation, Platform
from lti.outgoing import PlatformError, fetch_json
from lti.platforms import add_platform

TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"


def issue(invitation: Invitation) -> str:
    """Store a new invitation. The address that is returned cannot be shown again."""
    token = secrets.token_urlsafe(24)
    invitation.token_hash, invitation.expires_at = _hashed(token), timezone.now() + Invitation.LIFETIME
    invitation.save()
    return with_query(public_url("lti:register"), invite=token)


def register(invite: str, configuration_url: str, registration_token: str) -> Platform:
    """Register both sides. A failure stores no platform, and leaves the invitation open for another try."""
    own = Invitation.objects.filter(token_hash=_hashed(invite))
    still_open = own.filter(used_at=None, expires_at__gt=timezone.now())
    if (invitation := still_open.first()) is None:
        raise Refused(Cause.INVITATION)
    if not configuration_url:
        raise Refused(Cause.NOT_A_LAUNCH)
    if not invitation.covers(configuration_url):
        raise Refused(Cause.NOT_INVITED, f"It is for {invitation.site}.")
    if not still_open.update(used_at=timezone.now()):
        raise Refused(Cause.INVITATION)
    try:
        configuration = _read_configuration(configuration_url, registration_token, invitation)
        return _send_registration(configuration, registration_token, invitation)
    except Refused:
        own.update(used_at=None)
        raise


def framing_origin(invite: str, configuration_url: str) -> str:
    """The site that shows the registration in its frame. A platform's configuration may be on another of its hosts."""
    invitation = Invitation.objects.filter(token_hash=_hashed(invite)).first()
    return origin(invitation.site if invitation and invitation.covers(configuration_url) else configuration_url)


def manual_values() -> list[tuple[str, str]]:
    """What to enter in Moodle's form "External tool configuration", under its labels and in its order."""
    launch = public_url("lti:launch")
    return [
        ("Tool name", "Courserec"),
        ("Tool URL", launch),
        ("LTI version", "LTI 1.3"),
        ("Public key type", "Keyset URL"),
        ("Public keyset", public_url("lti:jwks")),
        ("Initiate login URL", public_url("lti:login")),
        ("Redirection URI(s)", launch),
        ("Tool configuration usage", "Show in activity chooser and as a preconfigured tool"),
        ("Default launch container", "Embed, without blocks"),
        ("Supports Deep Linking (Content-Item Message)", "Ticked"),
        ("Content Selection URL", launch),
        ("Icon URL", _icon_url()),
        ("Share launcher's name with tool", "Always"),
        ("Share launcher's email with tool", "Always"),
        ("Accept grades from the tool", "Never"),
    ]


def _read_configuration(url: str, token: str, invitation: Invitation) -> dict[str, Any]:
    try:
        configuration = fetch_json(url, token=token)
        for name in ("issuer", "authorization_endpoint", "jwks_uri", "registration_endpoint"):
            if not isinstance(address := configuration.get(name), str) or not origin(address):
                raise PlatformError(f"its “{name}” is not an address.")
            if not invitation.covers(address):
                raise PlatformError(
                    f"its “{name}” is not an address on the invited site. If {origin(address)} is part of your "
                    "platform, list it under “Other addresses” in a new invitation."
                )
        if not invitation.other_addresses and not is_under(url, configuration["issuer"]):
            raise PlatformError("it belongs to another issuer than the one it names.")
    except PlatformError as error:
        raise Refused(Cause.CONFIGURATION, problem=error) from None
    return configuration


def _send_registration(configuration: dict[str, Any], token: str, invitation: Invitation) -> Platform:
    try:
        reply = fetch_json(configuration["registration_endpoint"], _tool_description(), token)
        tool = reply.get(TOOL_CONFIGURATION)
        ids = [reply.get("client_id"), tool.get("deployment_id") if isinstance(tool, dict) else None]
        if not all(type(value) in (str, int) and str(value).isprintable() for value in ids):
            raise PlatformError("the answer has no client ID or no deployment ID.")
        endpoints = {"auth_url": configuration["authorization_endpoint"], "jwks_url": configuration["jwks_uri"]}
        if origin(invitation.site) != origin(configuration["issuer"]):
            endpoints["school_url"] = invitation.site
        return add_platform(configuration["issuer"], str(ids[0]), [str(ids[1])], **endpoints)
    except PlatformError as error:
        raise Refused(Cause.REGISTRATION, problem=error) from None
    except ValidationError as error:
        raise Refused(Cause.REGISTRATION, problem=f"the answer has no usable {', '.join(error.error_dict)}.") from None


def _tool_description() -> dict[str, Any]:
    launch = public_url("lti:launch")
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "initiate_login_uri": public_url("lti:login"),
        "redirect_uris": [launch],
        "client_name": "Courserec",
        "logo_uri": _icon_url(),
        "jwks_uri": public_url("lti:jwks"),
        "token_endpoint_auth_method": "private_key_jwt",
        # No LTI service is used.
        "scope": "",
        TOOL_CONFIGURATION: {
            # Moodle wants the port here too.
            "domain": origin(settings.PUBLIC_URL).partition("://")[2],
            "target_link_uri": launch,
            "description": "Course advice for students, and early warning for their advisors.",
            "claims": ["iss", "sub", "name", "email"],
            "messages": [
                {"type": "LtiResourceLinkRequest"},
                {"type": "LtiDeepLinkingRequest", "target_link_uri": launch},
            ],
        },
    }


def _icon_url() -> str:
    return settings.PUBLIC_URL + static("courserec/icon.svg")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
