"""Decorators that admit a launched student, advisor or teacher to a view, and the answer to someone who has no session."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from lti.moodle_urls import activity_url, launch_url
from recommendations.advising.people import drafts, relaunching, sessions
from recommendations.advising.people.access import Viewer, visible_to
from recommendations.advising.people.middleware import viewer_of, visit_of
from recommendations.advising.people.models import Draft

View = Callable[..., HttpResponseBase]


def student_page(view: View) -> View:
    """Calls `view(request, student, …)` with the launched student."""
    return _admit(view, "student", lambda viewer: viewer.student)


def advisor_page(view: View) -> View:
    """Calls `view(request, viewer, …)` with a viewer who is an advisor."""
    return _admit(view, "advisor", lambda viewer: viewer if viewer.advisor else None)


def teacher_page(view: View) -> View:
    """Calls `view(request, viewer, …)` with a viewer who is a teacher."""
    return _admit(view, "teacher", lambda viewer: viewer if viewer.sees_teachers_page else None)


def session_ended(request: HttpRequest) -> HttpResponse:
    """Where the expired session tells who it was, the page offers a new launch that leads back."""
    context: dict[str, Any] = {}
    if visit := visit_of(request):
        person = visit.person
        relaunching.remember(
            person, relaunching.page_asked_for(request) if request.method == "GET" else _page_shown(request)
        )
        context["has_draft"] = Draft.objects.filter(person=person, interrupted=True).exists()
        if person.activity_id:
            # A frame cannot launch itself again: browsers withhold Moodle's cookie when our page navigates it.
            address = launch_url if request.headers.get("Sec-Fetch-Dest") == "document" else activity_url
            context["continue_url"] = address(person.issuer, person.activity_id)
    return render(request, "people/expired.html", context, status=403)


def _admit(view: View, role: str, subject_of: Callable[[Viewer], object]) -> View:
    @never_cache
    @wraps(view)
    def admitted(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "GET" and (detour := _detour(request, role)):
            return detour
        if (viewer := viewer_of(request)) is None:
            if request.method == "POST":
                _keep_form(request, kwargs.get("student_id"))
            return session_ended(request)
        if (subject := subject_of(viewer)) is None:
            raise Http404
        response = view(request, subject, *args, **kwargs)
        if request.method == "POST" and _was_saved(request, response):
            drafts.drop(viewer.person, request.path, request.POST.keys())
        return response

    return admitted


def _detour(request: HttpRequest, role: str) -> HttpResponse | None:
    """The redirect that a link from a new tab or an e-mail needs before its page can be shown."""
    viewer, named = viewer_of(request), relaunching.person_named_by(request)
    if named and viewer and viewer.person == named:
        return HttpResponseRedirect(relaunching.page_asked_for(request))
    if named and request.headers.get("Sec-Fetch-Dest") != "iframe":
        # A session that the browser holds is somebody else's, so it must not answer this link.
        return relaunching.relaunch(request, named, role) or render(request, "people/home.html", status=403)
    # A browser that still has the cookie has timed out or signed out, and is not let back in without being asked.
    if sessions.COOKIE not in request.COOKIES and request.headers.get("Sec-Fetch-Dest") == "document":
        return relaunching.relaunch(request, None, role) or render(request, "people/home.html", status=403)
    return None


def _keep_form(request: HttpRequest, student_id: str | None) -> None:
    if visit := visit_of(request):
        student = visible_to(Viewer.of(visit.person)).filter(pk=student_id).first() if student_id else None
        if student or not student_id:
            drafts.keep_refused(visit.person, _page_shown(request), request.path, request.POST.dict(), student)


def _page_shown(request: HttpRequest) -> str:
    """The path and query of our page from which a form was sent. Blank if the browser does not say."""
    referrer = request.headers.get("Referer", "")
    if not referrer.startswith((f"{settings.PUBLIC_URL}/", request.build_absolute_uri("/"))):
        return ""
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()


def _was_saved(request: HttpRequest, response: HttpResponseBase) -> bool:
    """A view refuses a form by showing it again, or by adding an error message."""
    refused = getattr(messages.get_messages(request), "has_error", False)
    accepted = range(200, 400) if request.headers.get("HX-Request") else range(300, 400)
    return response.status_code in accepted and not refused
