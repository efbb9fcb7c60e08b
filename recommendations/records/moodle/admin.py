from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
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
from recommendations.records.moodle import course_mapping, credentials, starting
from recommendations.records.moodle.forms import SiteForm
from recommendations.records.moodle.models import MoodleCourse, Site, Sync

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
        context = {"from_environment": bool(env.text("MOODLE_URL")), "title": "Moodle site", "subtitle": None}
        return super().change_view(request, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        # A sync may be writing the other fields at this moment.
        if "token" in form.changed_data:
            Site.objects.update(token_refused=False)
        obj.save(update_fields=["sealed_token", *(set(form.changed_data) - {"token", "closed_terms"})])
        course_mapping.refresh(obj)

    def test_connection(self, request: HttpRequest) -> HttpResponse:
        from recommendations.records.moodle.diagnosis import diagnose

        if not self.has_change_permission(request):
            raise PermissionDenied
        context = {"title": "Test connection", "opts": self.opts, "result": diagnose(Site.load())}
        return TemplateResponse(request, "admin/moodle/site/test.html", self.admin_site.each_context(request) | context)


class MappedFilter(admin.SimpleListFilter):
    title = parameter_name = "mapping"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unmapped", "Unmapped"), ("mapped", "Mapped"), ("ignored", "Ignored")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        open_ = Q(course_code="") | Q(term_name="")
        choices = {"unmapped": open_ & Q(ignored=False), "mapped": ~open_, "ignored": Q(ignored=True)}
        return queryset.filter(choices.get(self.value() or "", Q()))


@admin.register(MoodleCourse)
class MoodleCourseAdmin(Unaddable):
    list_display = _SHOWN
    list_filter = [MappedFilter, "term_name", "listed"]
    search_fields = ["short_name", "title", "id_number", "course_code"]
    actions = ["ignore", "include"]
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

    @admin.action(description="Ignore the selected courses", permissions=["change"])
    def ignore(self, request: HttpRequest, queryset: QuerySet[MoodleCourse]) -> None:
        queryset.update(ignored=True)
        course_mapping.refresh(Site.load())

    @admin.action(description="Stop ignoring the selected courses", permissions=["change"])
    def include(self, request: HttpRequest, queryset: QuerySet[MoodleCourse]) -> None:
        queryset.update(ignored=False)
        course_mapping.refresh(Site.load())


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
