from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation

from recommendations.advising.people import authorship, sessions
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.automatic_links import relink
from recommendations.advising.people.models import Person, Visit


def viewer_of(request: HttpRequest) -> Viewer | None:
    return getattr(request, "viewer", None)


def visit_of(request: HttpRequest) -> Visit | None:
    """The browser's session, even if it has expired."""
    return getattr(request, "visit", None)


def use_form_secret(request: HttpRequest, person: Person) -> None:
    """Make and check CSRF tokens with the person's own secret instead of the browser's.

    An open form then survives their next launch, and is refused once someone else has launched in that browser.
    """
    request.COOKIES[settings.CSRF_COOKIE_NAME] = request.META["CSRF_COOKIE"] = person.form_secret


class ViewerMiddleware:
    """Sets `request.visit` and `request.viewer` from the launch session, and answers in the launch's language."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        in_admin = request.path.startswith("/admin/")
        # A launch must not depend on the session of whoever used the browser before.
        visit = None if in_admin or request.path.startswith("/lti/") else sessions.find_visit(request)
        had_cookie = settings.CSRF_COOKIE_NAME in request.COOKIES
        viewer = None
        if visit:
            use_form_secret(request, visit.person)
        if visit and not visit.has_expired:
            sessions.extend(visit)
            relink([visit.person])
            viewer = Viewer.of(visit.person)
        vars(request).update(visit=visit, viewer=viewer)

        language = (
            visit.person.locale if visit else "en" if in_admin else translation.get_language_from_request(request)
        )
        author = viewer.person if viewer and request.method not in ("GET", "HEAD") else None
        with translation.override(language or "en"), authorship.recording(author):
            response = self.get_response(request)
        if visit and had_cookie:
            # The admin, open in another tab, may depend on the cookie that is there.
            request.META["CSRF_COOKIE_NEEDS_UPDATE"] = False
        return response
