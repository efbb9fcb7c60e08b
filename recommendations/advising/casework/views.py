from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from recommendations.advising.audit import log
from recommendations.advising.casework.models import Flag
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page


@advisor_page
@require_safe
def queue(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    flags = Flag.objects.visible_to(viewer).waiting(timezone.localdate()).select_related("student")[:50]
    log.record(viewer, "queue", [flag.student_id for flag in flags])
    return render(request, "casework/queue.html", {"flags": flags})


@advisor_page
@require_safe
def student(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    advisee = advisee_or_404(viewer, student_id)
    log.record(viewer, "student page", [student_id])
    return render(request, "casework/student.html", {"student": advisee})
