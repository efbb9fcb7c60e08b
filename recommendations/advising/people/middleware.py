from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation

from recommendations.advising.people.access import Viewer
from recommendations.advising.people.automatic_links import relink
from recommendations.advising.people.models import Person
from recommendations.advising.people.sessions import launched_person


def viewer_of(request: HttpRequest) -> Viewer | None:
    return getattr(request, "viewer", None)


def use_form_secret(request: HttpRequest, person: Person) -> None:
    """Make and check CSRF tokens with the person's own secret instead of the browser's.

    An open form then survives their next launch, and is refused once someone else has launched in that browser.
    """
    request.COOKIES[settings.CSRF_COOKIE_NAME] = request.META["CSRF_COOKIE"] = person.form_secret


class ViewerMiddleware:
    """Sets `request.viewer` from the launch session, and answers in the launch's language."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        in_admin = request.path.startswith("/admin/")
        # A launch owes nothing to whoever used the browser before.
        person = None if in_admin or request.path.startswith("/lti/") else launched_person(request)
        had_cookie = settings.CSRF_COOKIE_NAME in request.COOKIES
        if person:
            relink([person])
            use_form_secret(request, person)
        vars(request)["viewer"] = Viewer.of(person) if person else None
        language = person.locale if person else "en" if in_admin else translation.get_language_from_request(request)
        with translation.override(language or "en"):
            response = self.get_response(request)
        if person and had_cookie:
            # The admin, open in another tab, may depend on the cookie that is there.
            request.META["CSRF_COOKIE_NEEDS_UPDATE"] = False
        return response
