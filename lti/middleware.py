from collections.abc import Callable, Iterable
from contextlib import suppress

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from lti import cookies
from lti.platforms import framing_origins


def allow_framing(response: HttpResponse, origins: Iterable[str]) -> None:
    """Let these sites, and no others, show the response in a frame."""
    if allowed := sorted(filter(None, origins)):
        vars(response).setdefault("_csp_replace", {})["frame-ancestors"] = allowed
        vars(response)["xframe_options_exempt"] = True


class FrameMiddleware:
    """Makes pages and their cookies work in the frames of registered sites. The admin is never framed."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        cookies.read_twins(request)
        response = self.get_response(request)
        cookies.partition(response)
        shown = response.get("Content-Type", "").startswith("text/html") or "Content-Disposition" in response
        decided = getattr(response, "xframe_options_exempt", False)
        if shown and not decided and not f"{request.path}/".startswith("/admin/"):
            # The error page must still go out when the database is what failed.
            with suppress(DatabaseError):
                allow_framing(response, framing_origins())
        return response
