from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import translation

from recommendations.advising.people.access import Viewer
from recommendations.advising.people.sessions import launched_person


def viewer_of(request: HttpRequest) -> Viewer | None:
    return getattr(request, "viewer", None)


class ViewerMiddleware:
    """Sets `request.viewer` from the launch session, and answers in the launch's language."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        person = None if request.path.startswith("/admin/") else launched_person(request)
        vars(request)["viewer"] = Viewer.of(person) if person else None
        with translation.override(person.locale if person and person.locale else "en"):
            return self.get_response(request)
