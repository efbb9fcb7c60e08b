from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.audit import log
from recommendations.advising.people.middleware import viewer_of
from recommendations.advising.people.pages import student_page
from recommendations.advising.privacy import files, rights
from recommendations.records.models import Student


def as_download(content: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.json"'}
    return HttpResponse(content, content_type="application/json; charset=utf-8", headers=headers)


@student_page
@require_safe
def index(request: HttpRequest, student: Student) -> HttpResponse:
    released = rights.released_file(student)
    context = {"student": student, "waiting": rights.open_request(student), "released": released}
    until = released and released.released_at and released.released_at + released.AVAILABLE_FOR
    return render(request, "privacy/index.html", context | {"until": until})


@student_page
@require_safe
def download(request: HttpRequest, student: Student) -> HttpResponse:
    log.record(viewer_of(request) or "", "own data download", [student.pk])
    return as_download(files.own_file(student), "my-data")


@student_page
@require_safe
def download_full(request: HttpRequest, student: Student) -> HttpResponse:
    if (released := rights.released_file(student)) is None:
        raise Http404
    log.record(viewer_of(request) or "", "full file download", [student.pk])
    return as_download(released.content, "my-full-file")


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
