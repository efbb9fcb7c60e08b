"""Cookies that work inside another site's frame, also where third-party cookies are blocked."""

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from courserec_common.loopback import is_loopback

# A partitioned cookie must be `Secure`. Chromium and Firefox send those to http://localhost, but Safari and plain
# HTTP clients do not. So on loopback HTTP, and nowhere else, each such cookie has a twin without those attributes.
_TWIN = "_plain"


def read_twins(request: HttpRequest) -> None:
    if _has_twins():
        for twin in [name for name in request.COOKIES if name.endswith(_TWIN) and _is_framed(name.removesuffix(_TWIN))]:
            request.COOKIES.setdefault(twin.removesuffix(_TWIN), request.COOKIES.pop(twin))


def partition(response: HttpResponseBase) -> None:
    for name, cookie in list(response.cookies.items()):
        if not _is_framed(name):
            continue
        if _has_twins():
            twin = response.cookies[name + _TWIN] = cookie.copy()
            twin.set(name + _TWIN, cookie.value, cookie.coded_value)
            twin.update({"secure": "", "samesite": ""})
        # Python's cookie class knows no Partitioned attribute before 3.14, and writes this value as it is.
        cookie["secure"], cookie["samesite"] = True, "None; Partitioned"


def _is_framed(name: str) -> bool:
    """The admin's session cookie is not among these."""
    return name.startswith(settings.LTI_COOKIE_PREFIX) or name in (settings.CSRF_COOKIE_NAME, CookieStorage.cookie_name)


def _has_twins() -> bool:
    return settings.PUBLIC_URL.startswith("http://") and is_loopback(settings.PUBLIC_URL)
