from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.people.middleware import viewer_of
from recommendations.advising.people.pages import student_page
from recommendations.advising.privacy import downloads, rights
from recommendations.records.models import Student


@student_page
@require_safe
def index(request: HttpRequest, student: Student) -> HttpResponse:
    released = rights.released_file(student)
    context = {"student": student, "waiting": rights.open_request(student), "released": released}
    return render(request, "privacy/index.html", context)


@student_page
@require_safe
def download(request: HttpRequest, student: Student) -> HttpResponse:
    return downloads.own_data(viewer_of(request) or "", student)


@student_page
@require_safe
def download_full(request: HttpRequest, student: Student) -> HttpResponse:
    return downloads.released_file(viewer_of(request) or "", student)


@student_page
@require_POST
def request_full(request: HttpRequest, student: Student) -> HttpResponse:
    rights.request_full_file(student)
    return redirect("privacy:index")


@student_page
@require_POST
def choose(request: HttpRequest, student: Student) -> HttpResponse:
    rights.set_opt_outs(student, no_risk="no_estimates" in request.POST, no_training="no_training" in request.POST)
    messages.success(request, _("Your choices are saved."))
    return redirect("privacy:index")
