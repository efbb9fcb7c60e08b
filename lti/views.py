"""The four addresses that Moodle is given."""

from django.conf import settings
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse, QueryDict
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_safe

from lti import deep_linking, logins, messages, registration, tool_keys
from lti.addresses import origin
from lti.causes import Cause, Refused
from lti.middleware import allow_framing
from lti.refusals import refusal_page


@csrf_exempt
@never_cache
def login(request: HttpRequest) -> HttpResponse:
    issuer = ""
    try:
        sent = _parameters(request)
        issuer = sent.get("iss", "")
        return logins.begin(request, sent)
    except Refused as refused:
        return _refuse(request, refused, "login", issuer)


@csrf_exempt
@never_cache
def launch(request: HttpRequest) -> HttpResponse:
    if request.method != "POST" and request.headers.get("User-Agent", "").lower().startswith("moodlebot/"):
        # When an activity is saved, Moodle's server looks for a cartridge file here. That is no attempt to launch.
        return HttpResponseNotAllowed(["POST"])
    issuer = ""
    try:
        if request.method != "POST":
            raise Refused(Cause.NOT_A_LAUNCH)
        sent = _parameters(request)
        begun = logins.find(sent.get("state", ""))
        issuer = begun.platform.issuer
        logins.check(request, begun)
        if "error" in sent:
            raise Refused(Cause.PLATFORM_ERROR, f"{sent['error']}: {sent.get('error_description', '')}")
        verified = messages.verify(sent.get("id_token", ""), begun)
        logins.spend(begun)
    except Refused as refused:
        return _refuse(request, refused, "launch", issuer)
    if verified.link_request:
        import_string(settings.LTI_END_SESSION)(request, verified)
        response = deep_linking.chooser(request, verified, verified.link_request)
    else:
        response = import_string(settings.LTI_OPEN_SESSION)(request, verified)
    logins.drop_cookie(response, begun)
    return response


@require_safe
def jwks(request: HttpRequest) -> HttpResponse:
    return JsonResponse(tool_keys.key_set())


@require_GET
@never_cache
def register(request: HttpRequest) -> HttpResponse:
    invite, url, token = (request.GET.get(n, "") for n in ("invite", "openid_configuration", "registration_token"))
    parent = registration.framing_origin(invite, url)
    try:
        platform = registration.register(invite, url, token)
        response = render(request, "lti/registered.html", {"platform": platform, "origin": parent})
    except Refused as refused:
        response = refusal_page(request, refused, "registration", origin(url))
    # Moodle shows this page in a frame before it is registered. The page holds no record and no form.
    allow_framing(response, [parent])
    return response


def _parameters(request: HttpRequest) -> QueryDict:
    size = request.headers.get("Content-Length", "")
    if size.isdecimal() and int(size) > 2 * messages.MAX_TOKEN:
        raise Refused(Cause.TOO_LARGE, f"The request has {size} bytes.")
    try:
        sent = request.POST if request.method == "POST" else request.GET
    except (BadRequest, SuspiciousOperation, MultiPartParserError):
        raise Refused(Cause.NOT_A_LAUNCH) from None
    if not sent:
        raise Refused(Cause.NOT_A_LAUNCH)
    return sent


def _refuse(request: HttpRequest, refused: Refused, step: str, issuer: str) -> HttpResponse:
    # Whoever sits at the browser now has not shown that they are the person whose session it holds.
    import_string(settings.LTI_END_SESSION)(request)
    return refusal_page(request, refused, step, issuer)
