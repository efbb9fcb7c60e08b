"""What the frame around every page shows of the session."""

from typing import Any

from django import template
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.encoding import escape_uri_path

from lti.moodle_urls import activity_url
from recommendations.advising.people import drafts, relaunching
from recommendations.advising.people.middleware import visit_of
from recommendations.records.models import Student

register = template.Library()


@register.inclusion_tag("parts/session.html", takes_context=True)
def session_controls(context: template.Context) -> dict[str, Any]:
    """The way to a full window or back to Moodle, "Sign out", and the data that the page's scripts need."""
    request = context["request"]
    viewer, visit = request.viewer, visit_of(request)
    person = viewer.person
    student = context["student"] if isinstance(context.get("student"), Student) else None
    controls: dict[str, Any] = {}
    if request.headers.get("Sec-Fetch-Dest") == "iframe":
        if person.activity_id and (viewer.student or viewer.advisor):
            page = relaunching.page_asked_for(request) if request.method == "GET" else ""
            controls["full_window_url"] = page and relaunching.link_for(person, page)
    elif person.activity_id:
        controls["moodle_url"] = activity_url(person.issuer, person.activity_id)
    elif visit and visit.platform:
        controls["moodle_url"] = visit.platform.school_url or visit.platform.issuer
    return controls | {
        "csrf_token": get_token(request),
        "session": {
            "via": relaunching.token_for(person),
            "draftsUrl": reverse("people:save_draft"),
            "student": student.pk if student else "",
            "drafts": drafts.for_page(person, escape_uri_path(request.path), student),
        },
    }
