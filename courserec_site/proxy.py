"""Restores what the TLS proxy hides, so that nothing else needs to know of it."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def behind_proxy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        # A proxy that does not name the scheme serves the public address. Assuming HTTP would redirect for ever.
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", settings.PUBLIC_URL.partition(":")[0])
        if settings.PROXY_COUNT:
            # Counted from the right: whatever stands further left is the client's own claim.
            with suppress(IndexError, ValueError):
                hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
                request.META["REMOTE_ADDR"] = str(ip_address(hops[-settings.PROXY_COUNT].strip()))
        return get_response(request)

    return middleware
