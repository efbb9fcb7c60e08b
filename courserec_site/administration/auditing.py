"""Logs each admin page that shows a student, whichever app it belongs to."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from recommendations.advising.audit import log


def record_access(request: HttpRequest, response: HttpResponseBase) -> None:
    context = getattr(response, "context_data", None) or {}
    listed = "cl" in context
    shown = (
        context["cl"].result_list
        if listed
        else [context.get("original"), context.get("object"), *context.get("queryset", ())]
    )
    if student_ids := {student_id for row in shown if (student_id := getattr(row, "student_id", None))}:
        subject = context["opts"].verbose_name if "opts" in context else "student"
        log.record(request.user, f"admin: {subject} {'list' if listed else 'page'}", student_ids)
