"""Advisors' work is read-only here: it is changed in the workspace, where each change enters its history."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from courserec_common.model_admins import OneRowAdmin, PermanentAdmin
from recommendations.advising.casework.effect.report import FEWEST, effect_report
from recommendations.advising.casework.mail import moodle_delivery
from recommendations.advising.casework.models import (
    Assignment,
    DeansReport,
    Flag,
    Lottery,
    Mail,
    MoodleMessaging,
    Note,
    ProgrammeFigures,
    ProgrammeLength,
    Screening,
    Template,
)
from recommendations.engine.errors import InputError


@admin.register(Flag)
class FlagAdmin(PermanentAdmin):
    list_display = ["id", "student", "kind", "state", "active", "outcome", "owner", "raised_at"]
    list_filter = ["kind", "state", "active"]
    list_select_related = ["student", "owner"]
    search_fields = ["=student__student_id"]
    fields = [
        "student",
        "kind",
        "sentence",
        "state",
        "active",
        "outcome",
        "owner",
        "due_on",
        "raised_at",
        "contacted_at",
    ]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Flag]:
        return Flag.objects.shown()


@admin.register(Note)
class NoteAdmin(PermanentAdmin):
    list_display = ["id", "student", "author_name", "shared", "follow_up_on", "created_at"]
    list_filter = ["shared"]
    search_fields = ["=student__student_id", "author_name"]
    exclude = ["flag"]


@admin.register(Mail)
class MailAdmin(PermanentAdmin):
    list_display = ["id", "student", "advisor_name", "state", "error", "created_at"]
    list_filter = ["state"]
    list_select_related = ["student"]
    search_fields = ["=student__student_id", "advisor_name"]
    fields = ["student", "advisor_name", "to", "subject", "body", "state", "error", "created_at", "finished_at"]


@admin.register(Assignment)
class AssignmentAdmin(PermanentAdmin):
    list_display = ["student", "advisor", "assigned_by", "assigned_at", "lender", "until"]
    list_filter = [("until", admin.EmptyFieldListFilter)]
    list_select_related = ["student", "advisor", "lender"]
    search_fields = ["=student__student_id", "advisor__name"]

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        """An assignment goes with its advisor or appointment, and must not keep staff from deleting those."""
        return not (request.resolver_match and str(request.resolver_match.url_name).startswith("casework_"))


@admin.register(Screening)
class ScreeningAdmin(PermanentAdmin):
    list_display = ["id", "state", "error", "created_at", "finished_at"]
    list_display_links = None
    list_filter = ["state"]


@admin.register(Template)
class TemplateAdmin(admin.ModelAdmin):
    """The institution's templates, which all advisors are offered. Their own are theirs to edit."""

    list_display = ["name", "subject"]
    search_fields = ["name", "subject"]
    exclude = ["owner"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Template]:
        return super().get_queryset(request).filter(owner=None)

    def has_delete_permission(self, request: HttpRequest, obj: Template | None = None) -> bool:
        """An advisor's own templates go with the advisor."""
        return bool(obj and obj.owner_id) or super().has_delete_permission(request, obj)


class MoodleMessagingForm(forms.ModelForm):
    token = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=f"A second token for the synced site, whose service has {moodle_delivery.SITE_INFO} and "
        f"{moodle_delivery.SEND}. Advisors' messages then also arrive in Moodle. Blank keeps the stored one.",
    )
    remove = forms.BooleanField(label="Remove the stored token", required=False)

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("remove"):
            self.instance.sealed_token = ""
        elif token := self.cleaned_data.get("token"):
            try:
                self.instance.sealed_token = moodle_delivery.seal_token(token)
            except InputError as error:
                self.add_error("token", str(error))
        return self.cleaned_data


@admin.register(MoodleMessaging)
class MoodleMessagingAdmin(OneRowAdmin):
    form = MoodleMessagingForm
    readonly_fields = ["has_token"]

    @admin.display(boolean=True, description="A token is stored")
    def has_token(self, row: MoodleMessaging) -> bool:
        return bool(row.sealed_token)


@admin.register(Lottery)
class LotteryAdmin(OneRowAdmin):
    """The switch, above the report that it serves. This is where staff who advise nobody read that report."""

    change_form_template = "casework/effect/admin.html"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        report = {"title": "Did it help?", "subtitle": None, "report": effect_report(), "fewest": FEWEST}
        return super().render_change_form(request, context | report, *args, **kwargs)


@admin.register(DeansReport)
class DeansReportAdmin(PermanentAdmin):
    """One page. There is none for the stored rows, which include groups that are too small to show."""

    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="casework_deansreport_changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # Imported here because it loads pandas, and Django loads this module at start-up.
        from recommendations.advising.casework.deans_report.views import report_page

        if not self.has_view_permission(request):
            raise PermissionDenied
        return report_page(request)


@admin.register(ProgrammeLength)
class ProgrammeLengthAdmin(admin.ModelAdmin):
    list_display = ["programme", "semesters"]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "programme":
            names = ProgrammeFigures.objects.exclude(pk="").order_by("pk").values_list("pk", "pk")
            return forms.ChoiceField(choices=list(names))
        return super().formfield_for_dbfield(db_field, request, **kwargs)
