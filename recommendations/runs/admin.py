from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from courserec_common.model_admins import OneRowAdmin
from recommendations.engine.errors import InputError
from recommendations.jobs.admin import RefreshWhileActive
from recommendations.records.models import CurriculumEntry, ProgrammeEnrolment, Student
from recommendations.runs import card, lifecycle
from recommendations.runs.models import ProgrammeSettings, Run, Settings

_ENGINE: list[Any] = ["method", ("interest_weight", "timing_weight", "grade_weight"), "max_credits"]
_RISK: Any = ("Dropout risk", {"fields": ["risk", "flag_share"]})


@admin.register(Settings)
class SettingsAdmin(OneRowAdmin):
    fieldsets = [
        (
            "Advice",
            {
                "fields": [*_ENGINE, "show_grades"],
                "description": "These apply from the next run on. Blank means the ranker, the weights 0.40, 0.45 and 0.15, "
                "the institution's credit limit, and flags for at most a tenth of each programme.",
            },
        ),
        _RISK,
        ("Runs", {"fields": ["run_after_changes", "daily_at", "hold_above", "keep_runs"]}),
    ]


class ProgrammeForm(forms.ModelForm):
    """The programme is chosen, not typed: a slip would leave risk on where it is believed to be off."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = {self.instance.programme}
        for model in (Student, ProgrammeEnrolment, CurriculumEntry):
            names.update(model.objects.order_by().values_list("programme", flat=True).distinct())
        if "programme" in self.fields:
            self.fields["programme"] = forms.ChoiceField(choices=[(name, name) for name in sorted(names)])


@admin.register(ProgrammeSettings)
class ProgrammeSettingsAdmin(admin.ModelAdmin):
    form = ProgrammeForm
    list_display = ["programme", "method", "max_credits", "risk", "flag_share"]
    search_fields = ["programme"]
    fieldsets = [
        (None, {"fields": ["programme", *_ENGINE], "description": "A blank keeps the institution's setting."}),
        _RISK,
    ]


@admin.register(Run)
class RunAdmin(RefreshWhileActive):
    list_display = ["__str__", "status", "student_count", "flagged_count", "started_by", "created_at", "finished_at"]
    list_filter = ["state", "term"]
    search_fields = ["term", "fingerprint", "started_by"]
    fields = ["term", "retrain"]
    actions = ["run_again", "cancel"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.defer("card", "comparison")

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    @admin.display(description="Status", ordering="state")
    def status(self, run: Run) -> str:
        if run.state not in Run.ACTIVE:
            return run.get_state_display()
        stage, share = lifecycle.progress_of(run)
        return format_html('<progress value="{}" aria-label="Progress"></progress> {}', f"{share:.2f}", stage)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        context = {"title": "Start a run", "show_save_and_add_another": False, "show_save_and_continue": False}
        return super().add_view(request, form_url, context)

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        obj.pk = lifecycle.start(request.user.get_username(), obj.term, retrain=obj.retrain).pk

    def response_add(self, request: HttpRequest, obj: Run, post_url_continue: str | None = None) -> HttpResponse:
        return redirect("admin:runs_run_change", obj.pk)

    @admin.action(description="Start a new run for the same term", permissions=["add"])
    def run_again(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for term in sorted(set(queryset.values_list("term", flat=True))):
            self.message_user(request, f"{lifecycle.start(request.user.get_username(), term)} is queued.")

    @admin.action(description="Cancel the selected runs", permissions=["add"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for run in queryset.filter(state__in=Run.ACTIVE):
            lifecycle.stop(run)
            self.log_change(request, run, "Cancelled.")

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(self.decide))
        return [path("<int:pk>/decide/", view, name="runs_run_decide"), *super().get_urls()]

    def decide(self, request: HttpRequest, pk: int) -> HttpResponse:
        run, publishing = get_object_or_404(Run, pk=pk), "publish" in request.POST
        if not request.user.has_perm("runs.publish_run" if publishing else "runs.add_run"):
            raise PermissionDenied
        if not publishing:
            self.cancel(request, Run.objects.filter(pk=pk))
            return redirect("admin:runs_run_change", pk)
        try:
            lifecycle.publish(run)
            self.log_change(request, run, "Published.")
        except InputError as error:
            self.message_user(request, str(error), messages.ERROR)
        return redirect("admin:runs_run_change", pk)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        response: TemplateResponse = super().render_change_form(request, context, *args, **kwargs)
        if run := kwargs.get("obj"):
            response.template_name = "admin/runs/run.html"
            context |= {
                "title": str(run),
                "subtitle": None,
                "run": run,
                "status": self.status(run),
                "sections": card.sections(run.card),
                "options": list(card.settings(run.options)),
            }
        return response
