"""Degree rules and approvals in the admin. They replace the records' plain pages, because they need the audit.

Django loads this module at start-up, so what needs pandas is imported inside the functions.
"""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from recommendations.records.admin.base import CheckedForm, reported
from recommendations.records.admin.people import ApprovalAdmin
from recommendations.records.models import Approval, Rule

admin.site.unregister([Approval, Rule])


@admin.register(Rule)
class RuleAdmin(admin.ModelAdmin):
    """A programme's rules name each other, so they are edited, and removed, together on one page."""

    change_list_template = "admin/degrees/rule_list.html"
    list_display = ["requirement", "programme", "from_term", "rule"]
    list_filter = ["programme", "from_term"]
    search_fields = ["programme", "requirement", "rule"]
    ordering = ["programme", "from_term", "position", "requirement"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.plain_words)
        return [path("plain-words/", view, name="records_rule_plain_words"), *super().get_urls()]

    def plain_words(self, request: HttpRequest) -> HttpResponse:
        from recommendations.advising.degrees import rule_pages

        if not self.has_view_permission(request):
            raise PermissionDenied
        return rule_pages.plain_words(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """With `programme` and `from_term` in the query, the new rules begin as a copy of those."""
        from recommendations.advising.degrees import rule_editing, rule_pages

        if not self.has_add_permission(request):
            raise PermissionDenied
        key = (request.GET.get(name, "").replace("\0", "") for name in ("programme", "from_term"))
        return rule_pages.editor(request, None, rule_editing.stored_rule_set(*key))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        from recommendations.advising.degrees import rule_editing, rule_pages

        if not self.has_change_permission(request):
            if request.method == "POST" or not self.has_view_permission(request):
                raise PermissionDenied
            return redirect("admin:records_rule_plain_words")
        # The row may have been removed since the form was opened, and what was typed must not be lost with it.
        if "stored_programme" in request.POST:
            key = [request.POST.get(f"stored_{name}", "").replace("\0", "") for name in ("programme", "from_term")]
        elif rule := self.get_object(request, object_id):
            key = [rule.programme, rule.from_term]
        else:
            raise Http404
        return rule_pages.editor(request, rule_editing.stored_rule_set(*key))


class ApprovalForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        """An approval of a misspelt requirement would be stored and have no effect."""
        from recommendations.advising.degrees.approvals import find_approvable

        data = super().clean()
        if not self.errors:
            student = data.get("student") or self.instance.student
            with reported(self, "requirement"):
                found = find_approvable(student, data["programme"], data["requirement"])
                data["requirement"] = (found.approval or found).requirement
                if found.approval and found.approval != self.instance:
                    self.add_error("requirement", "This student has that approval already.")
        return data


@admin.register(Approval)
class CheckedApprovalAdmin(ApprovalAdmin):
    form = ApprovalForm
