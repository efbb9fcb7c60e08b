"""The catalogue, and one course in it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from recommendations.advising.guidance import choices, lookup
from recommendations.advising.guidance.inputs import MAX_TEXT
from recommendations.advising.guidance.views.next_semester import asks_for_grades
from recommendations.advising.people.pages import student_page
from recommendations.advising.throttling.pages import throttled
from recommendations.engine.errors import InputError
from recommendations.records.models import Student


@student_page
@require_safe
def catalogue(request: HttpRequest, student: Student) -> HttpResponse:
    query = request.GET.get("q", "")[: lookup.MAX_QUERY]
    found = lookup.search(student, query, request.GET.get("page", 1))
    return render(request, "guidance/catalogue.html", {"tab": "catalogue", "query": query, "found": found})


@student_page
@require_http_methods(["GET", "HEAD", "POST"])
@throttled(2)
def course(request: HttpRequest, student: Student) -> HttpResponse:
    """A POST is feedback on the recommendation."""
    course_id, error = request.GET.get("course", ""), ""
    if request.method == "POST":
        try:
            if (helpful := request.POST.get("helpful")) not in ("yes", "no"):
                raise InputError(_("Choose whether the suggestion is helpful."))
            choices.give_feedback(student, course_id, helpful == "yes", request.POST.get("comment", ""))
            messages.success(request, _("Thank you. Your feedback helps your university to improve the advice."))
            return redirect(request.get_full_path())
        except InputError as refusal:
            error = str(refusal)
    if (detail := lookup.course_for(student, course_id, asks_for_grades(request))) is None:
        raise Http404
    context = {
        "tab": "catalogue",
        "detail": detail,
        "grades": asks_for_grades(request) and detail.grades_allowed,
        "error": error,
        "max_text": MAX_TEXT,
    }
    return render(request, "guidance/course.html", context, status=400 if error else 200)
