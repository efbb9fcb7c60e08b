"""Logs each admin page that shows a student, whichever app it belongs to."""

from collections.abc import Iterable
from typing import Any

from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from recommendations.advising.audit import log


def record_access(request: HttpRequest, response: HttpResponseBase) -> None:
    context = getattr(response, "context_data", None) or {}
    subject = context["opts"].verbose_name if "opts" in context else "student"
    if student_ids := context.get("student_ids"):
        # A page that shows students who are no rows of its model, as an upload's preview does, names them itself.
        log.record(request.user, f"admin: {subject} page", student_ids)
        return
    if "cl" in context:
        _record(request, f"{subject} list", context["cl"].result_list)
        return
    inline = [form.instance for each in context.get("inline_admin_formsets", ()) for form in each.formset.initial_forms]
    shown = [context.get("original"), context.get("object"), *context.get("queryset", ()), *inline]
    _record(request, f"{subject} page", shown)


class AuditedAutocomplete(AutocompleteJsonView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        _record(self.request, "student search", context["object_list"])
        return context


def _record(request: HttpRequest, what: str, rows: Iterable[object]) -> None:
    if student_ids := {student_id for row in rows if (student_id := getattr(row, "student_id", None))}:
        log.record(request.user, f"admin: {what}", student_ids)
