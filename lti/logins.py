"""The OpenID Connect login that precedes a launch, and the state that ties the two to one browser.

https://www.imsglobal.org/spec/security/v1p0/#openid_connect_launch_flow
"""

import secrets
import time
from collections.abc import Mapping

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from lti import limits, moodle_urls
from lti.addresses import is_under, public_url, with_query
from lti.causes import Cause, Refused
from lti.models import Login
from lti.platforms import platform_for

_PARAMETERS = ("iss", "login_hint", "target_link_uri", "lti_message_hint", "client_id", "lti_deployment_id")
_MAX_PARAMETER = 2000
# Each open login has a cookie. Abandoned ones must not grow the Cookie header past what servers accept.
_MAX_OPEN = 12
# The user id that Moodle gives to someone who is not signed in.
_NOT_SIGNED_IN = "0"


def begin(request: HttpRequest, sent: Mapping[str, object]) -> HttpResponse:
    """Answer a login request with the redirect to the platform."""
    given = {name: str(sent[name]) for name in _PARAMETERS if sent.get(name)}
    for name in _PARAMETERS:
        value = given.get(name, "")
        if len(value) > _MAX_PARAMETER or "\0" in value or (not value and name in ("iss", "login_hint")):
            raise Refused(Cause.BAD_LOGIN, name=name)
    platform = platform_for(given["iss"], given.get("client_id", ""), given.get("lti_deployment_id", ""))
    if "target_link_uri" in given:
        check_target(given["target_link_uri"])

    activity_id = moodle_urls.activity_id_in(platform, given.get("lti_message_hint", ""))
    in_frame = request.headers.get("Sec-Fetch-Dest") == "iframe"
    if activity_id and given["login_hint"] == _NOT_SIGNED_IN:
        # Moodle would answer this login with an error page, whereas the activity's own page asks for a sign-in.
        if in_frame:
            raise Refused(Cause.PLATFORM_ERROR)
        return HttpResponseRedirect(moodle_urls.activity_url(platform.issuer, activity_id))

    again = with_query(reverse("lti:login"), **given)
    if in_frame and not _has_cookies(request):
        # Moodle honours a message hint once, so find out whether cookies work before it is spent.
        if "probed" in sent:
            raise Refused(Cause.NO_COOKIES, restart_url=again)
        probe = HttpResponseRedirect(with_query(again, probed="1"))
        probe.set_cookie(f"{settings.LTI_COOKIE_PREFIX}probe", "1", httponly=True)
        return probe

    address, caller = limits.address_of(request), limits.fingerprint(f"{platform.issuer} {given['login_hint']}")
    if limits.too_many_logins(address, caller):
        raise Refused(Cause.TOO_MANY)
    login = Login.objects.create(
        # It starts with the time, so that the cookies sort by age.
        state=f"{time.time_ns():016x}{secrets.token_hex(20)}",
        nonce=secrets.token_hex(20),
        platform=platform,
        restart_url=moodle_urls.launch_url(platform.issuer, activity_id) if activity_id else again,
        activity_id=activity_id,
        address=address,
        caller=caller,
    )
    response = HttpResponseRedirect(_authentication_url(login, given))
    for abandoned in sorted(name for name in request.COOKIES if name.startswith(_cookie_name("")))[:-_MAX_OPEN]:
        response.delete_cookie(abandoned)
    response.set_cookie(_cookie_name(login.state), _proof(login), max_age=Login.LIFETIME, httponly=True)
    return response


def check_target(url: str) -> None:
    if not is_under(url, settings.PUBLIC_URL):
        raise Refused(
            Cause.FOREIGN_TARGET, f"“{url.partition('?')[0]}” is not under PUBLIC_URL, {settings.PUBLIC_URL}."
        )


def find(state: str) -> Login:
    login = Login.objects.select_related("platform").filter(state=state).first() if state.isalnum() else None
    if login is None:
        raise Refused(Cause.UNKNOWN_STATE)
    return login


def check(request: HttpRequest, login: Login) -> None:
    """Refuse a login that is not open, or not this browser's."""
    if login.used:
        raise Refused(Cause.REPLAYED)
    if login.created_at < timezone.now() - Login.LIFETIME:
        raise Refused(Cause.STALE_LOGIN)
    if not login.platform.active:
        raise Refused(Cause.SWITCHED_OFF)
    if not constant_time_compare(request.COOKIES.get(_cookie_name(login.state), ""), _proof(login)):
        raise Refused(Cause.OTHER_BROWSER if _has_cookies(request) else Cause.NO_COOKIES, restart_url=login.restart_url)


def spend(login: Login) -> None:
    """Mark the login as used. Of several simultaneous calls only one succeeds, and the others are refused."""
    if not Login.objects.filter(state=login.state, used=False).update(used=True, restart_url=""):
        raise Refused(Cause.REPLAYED)


def drop_cookie(response: HttpResponse, login: Login) -> None:
    response.delete_cookie(_cookie_name(login.state))


def _authentication_url(login: Login, given: dict[str, str]) -> str:
    return with_query(
        login.platform.auth_url,
        scope="openid",
        response_type="id_token",
        response_mode="form_post",
        prompt="none",
        client_id=login.platform.client_id,
        redirect_uri=public_url("lti:launch"),
        state=login.state,
        nonce=login.nonce,
        **{name: given[name] for name in ("login_hint", "lti_message_hint") if name in given},
    )


def _has_cookies(request: HttpRequest) -> bool:
    return any(name.startswith(settings.LTI_COOKIE_PREFIX) for name in request.COOKIES)


def _cookie_name(state: str) -> str:
    return f"{settings.LTI_COOKIE_PREFIX}state_{state[:20]}"


def _proof(login: Login) -> str:
    """The cookie's value. It is a hash, because the state itself travels in addresses and so reaches logs."""
    return salted_hmac("lti.logins", login.state, algorithm="sha256").hexdigest()[:32]
