from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from courserec_common.environment import env
from courserec_common.model_admins import OneRowAdmin
from recommendations.engine.errors import InputError
from recommendations.jobs.admin import JobAdmin
from recommendations.records.moodle import course_mapping, credentials, settling, starting
from recommendations.records.moodle.diagnosis import diagnose
from recommendations.records.moodle.forms import SiteForm
from recommendations.records.moodle.models import DoubtfulResult, MoodleCourse, Site, Sync
from recommendations.records.moodle.questions import open_questions

_SHOWN = ("short_name", "id_number", "category", "start", "end", "course_code", "term_name", "reason")


class Unaddable(admin.ModelAdmin):
    """For rows that Courserec makes itself."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Site)
class SiteAdmin(OneRowAdmin):
    form = SiteForm
    filter_horizontal = ["closed_terms"]
    readonly_fields = ["synced_at"]
    fieldsets = [
        ("Connection", {"fields": ["url", "token", "concurrency"]}),
        ("Schedule", {"fields": ["every_hours", "at_hour", "synced_at"]}),
        ("People", {"fields": ["id_number_locked", "student_roles"]}),
        ("Courses and terms", {"fields": ["pattern", "category_first"]}),
        ("Results", {"fields": ["grace_days", "closed_terms", "pass_percent", "words"]}),
    ]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test_connection))
        return [path("test/", view, name="moodle_site_test"), *super().get_urls()]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        hidden = () if self.has_change_permission(request) else ("token",)
        return [(name, {"fields": [f for f in part["fields"] if f not in hidden]}) for name, part in self.fieldsets]

    @method_decorator(sensitive_post_parameters("token"))
    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        context: dict[str, Any] = {
            "from_environment": bool(env.text("MOODLE_URL")),
            "title": "Moodle site",
            "subtitle": None,
        }
        context["questions"] = open_questions()
        return super().change_view(request, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        # A sync may be writing the other fields at this moment.
        if "token" in form.changed_data:
            Site.objects.update(token_refused=False)
        obj.save(update_fields=["sealed_token", *(set(form.changed_data) - {"token", "closed_terms"})])
        course_mapping.refresh(obj)

    def test_connection(self, request: HttpRequest) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        context = {"title": "Test connection", "opts": self.opts, "result": diagnose(Site.load())}
        return TemplateResponse(request, "admin/moodle/site/test.html", self.admin_site.each_context(request) | context)


class MappedFilter(admin.SimpleListFilter):
    title = parameter_name = "mapping"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unmapped", "Unmapped"), ("mapped", "Mapped"), ("proposed", "To confirm"), ("ignored", "Ignored")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        open_ = Q(course_code="") | Q(term_name="")
        choices = {"unmapped": open_ & Q(ignored=False), "mapped": ~open_, "ignored": Q(ignored=True)}
        choices["proposed"] = MoodleCourse.TO_CONFIRM
        return queryset.filter(choices.get(self.value() or "", Q()))


@admin.register(MoodleCourse)
class MoodleCourseAdmin(Unaddable):
    list_display = _SHOWN
    list_filter = [MappedFilter, "term_name", "listed"]
    search_fields = ["short_name", "title", "id_number", "course_code"]
    actions = ["confirm", "ignore", "include"]
    readonly_fields = ("title", *_SHOWN)
    fieldsets = [
        ("In Moodle", {"fields": ["title", "short_name", "id_number", "category", "start", "end"]}),
        ("Maps to", {"fields": ["course_code", "term_name", "reason"]}),
        ("Overrides", {"fields": ["chosen_course", "chosen_term", "ignored", "maximum"]}),
    ]

    def category(self, course: MoodleCourse) -> str:
        return " / ".join(reversed(course.categories))

    @admin.display(ordering="starts_at")
    def start(self, course: MoodleCourse) -> Any:
        return course.starts_at and timezone.localdate(course.starts_at)

    @admin.display(ordering="ends_at")
    def end(self, course: MoodleCourse) -> Any:
        return course.ends_at and timezone.localdate(course.ends_at)

    def save_model(self, request: HttpRequest, obj: MoodleCourse, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)
        course_mapping.refresh(Site.load())
        if {"chosen_course", "chosen_term"} & set(form.changed_data):
            course_mapping.confirm(MoodleCourse.objects.filter(pk=obj.pk))

    @admin.action(description="Confirm the new mapping of the selected courses", permissions=["change"])
    def confirm(self, request: HttpRequest, queryset: QuerySet[MoodleCourse]) -> None:
        confirmed = course_mapping.confirm(queryset)
        self.message_user(request, f"Mappings confirmed: {confirmed}. The next sync follows them.")

    @admin.action(description="Ignore the selected courses", permissions=["change"])
    def ignore(self, request: HttpRequest, queryset: QuerySet[MoodleCourse]) -> None:
        queryset.update(ignored=True)
        course_mapping.refresh(Site.load())

    @admin.action(description="Stop ignoring the selected courses", permissions=["change"])
    def include(self, request: HttpRequest, queryset: QuerySet[MoodleCourse]) -> None:
        queryset.update(ignored=False)
        course_mapping.refresh(Site.load())


class SettledFilter(admin.SimpleListFilter):
    """Shows the waiting results unless the settled ones are asked for."""

    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("settled", "Settled")]

    def choices(self, changelist: Any) -> Iterator[Any]:
        waiting, settled = super().choices(changelist)
        return iter([{**waiting, "display": "Waiting"}, settled])

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.exclude(decision="") if self.value() else queryset.filter(decision="")


@admin.register(DoubtfulResult)
class DoubtfulResultAdmin(Unaddable):
    list_display = ["student_id_and_name", "course", "term", "reason", "buttons"]
    list_display_links = None
    list_filter = [SettledFilter, "term"]
    list_select_related = ["student", "course", "term"]
    search_fields = ["student__student_id", "student__name", "course__course_id"]
    readonly_fields = ["student", "course", "term", "reason", "decision", "decided_by", "decided_at"]
    fields = [*readonly_fields]
    ordering = ["term", "course", "student"]
    actions = ["accept", "fail", "mark_absent", "leave_unknown"]
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[DoubtfulResult]:
        return settling.doubtful_results()

    def get_list_display(self, request: HttpRequest) -> Any:
        shown = [*self.list_display[:-1], *(("decision", "decided_by") if request.GET.get("state") else ())]
        return [*shown, "buttons"] if self.has_change_permission(request) else shown

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """A row's buttons submit the list's own form, so that the page comes back with its filters."""
        row, _, decision = request.POST.get("settle", "").partition(" ")
        if not row.isdecimal() or decision not in DoubtfulResult.Decision.values:
            return super().changelist_view(request, {"title": "Doubtful results"})
        if not self.has_change_permission(request):
            raise PermissionDenied
        self._settle(request, [int(row)], decision)
        return redirect(request.get_full_path())

    @admin.display(description="Student", ordering="student")
    def student_id_and_name(self, row: DoubtfulResult) -> str:
        return f"{row.student_id} {row.student.name}"

    @admin.display(description="Settle as")
    def buttons(self, row: DoubtfulResult) -> str:
        return render_to_string("admin/moodle/doubtfulresult/buttons.html", {"row": row})

    @admin.action(description="Accept Moodle's totals", permissions=["change"])
    def accept(self, request: HttpRequest, queryset: QuerySet[DoubtfulResult]) -> None:
        self._settle(request, [row.pk for row in queryset], DoubtfulResult.Decision.ACCEPT)

    @admin.action(description="Settle as failed", permissions=["change"])
    def fail(self, request: HttpRequest, queryset: QuerySet[DoubtfulResult]) -> None:
        self._settle(request, [row.pk for row in queryset], DoubtfulResult.Decision.FAILED)

    @admin.action(description="Settle as absent", permissions=["change"])
    def mark_absent(self, request: HttpRequest, queryset: QuerySet[DoubtfulResult]) -> None:
        self._settle(request, [row.pk for row in queryset], DoubtfulResult.Decision.ABSENT)

    @admin.action(description="Leave unknown", permissions=["change"])
    def leave_unknown(self, request: HttpRequest, queryset: QuerySet[DoubtfulResult]) -> None:
        self._settle(request, [row.pk for row in queryset], DoubtfulResult.Decision.UNKNOWN)

    def _settle(self, request: HttpRequest, ids: list[int], decision: str) -> None:
        settled = settling.settle(ids, decision, request.user.get_username())
        for row in settled:
            self.log_change(request, row, f"Settled: {row.get_decision_display()}.")
        if settled:
            self.message_user(request, f"Results settled: {len(settled)}. They can be changed under “Settled”.")
        if left := len(ids) - len(settled):
            text = f"Not settled: {left}. Moodle has no total for them, or they have changed since the page was shown."
            self.message_user(request, text, messages.WARNING)


@admin.register(Sync)
class SyncAdmin(JobAdmin):
    list_display = ["__str__", "created_at", "status", "summary", "error"]
    readonly_fields = ["status", "created_at", "finished_at", "summary", "error", "problems", "notes"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in self.readonly_fields if getattr(obj, name, True)]

    @admin.display(description="Status", ordering="state")
    def status(self, job: Sync) -> str:
        return "Partial" if job.partial else super().status(job)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if request.method != "POST" or request.POST.get("kind") not in Sync.Kind.values:
            return redirect("admin:moodle_sync_changelist")
        try:
            credentials.in_force(Site.load())
        except InputError as error:
            self.message_user(request, str(error), messages.ERROR)
            return redirect("admin:moodle_sync_changelist")
        sync, new = starting.start(request.POST["kind"])
        if not new:
            self.message_user(
                request, "This one is under way already. Start another when it has ended.", messages.WARNING
            )
        return redirect("admin:moodle_sync_change", sync.pk)
