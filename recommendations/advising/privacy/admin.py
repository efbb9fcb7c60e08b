from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils.html import format_html

from courserec_common.model_admins import OneRowAdmin
from recommendations.advising.audit import log
from recommendations.advising.privacy import erasure, files, rights
from recommendations.advising.privacy.downloads import as_download
from recommendations.advising.privacy.models import Erasure, FileRequest, Retention
from recommendations.records.models import Student

admin.site.register(Retention, OneRowAdmin)


@admin.register(FileRequest)
class FileRequestAdmin(admin.ModelAdmin):
    """Staff can add a request for someone who can no longer launch, and hand them the file."""

    list_display = ["student", "requested_at", "released_at", "released_by", "file"]
    list_display_links = None
    list_filter = [("released_at", admin.EmptyFieldListFilter)]
    search_fields = ["student__student_id__exact"]
    fields = ["student"]
    raw_id_fields = ["student"]
    actions = ["release"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FileRequest]:
        return FileRequest.objects.defer("content")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["student"] if obj else []

    def save_model(self, request: HttpRequest, obj: FileRequest, form: Any, change: bool) -> None:
        if not change:
            obj.pk = rights.request_full_file(obj.student).pk

    @admin.display(description="File")
    def file(self, request: FileRequest) -> str:
        return format_html('<a href="{}">Read it</a>', reverse("admin:privacy_filerequest_file", args=[request.pk]))

    @admin.action(description="Release the file to the student", permissions=["change"])
    def release(self, request: HttpRequest, queryset: QuerySet[FileRequest]) -> None:
        for each in queryset.filter(released_at=None):
            rights.release(each, request.user)
        self.message_user(request, f"The students can download it for {FileRequest.AVAILABLE_FOR.days} days.")

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.download)
        return [path("<int:pk>/file/", view, name="privacy_filerequest_file"), *super().get_urls()]

    def download(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        asked = get_object_or_404(FileRequest, pk=pk)
        log.record(request.user, "admin: full file", [asked.student_id])
        return as_download(asked.content or files.full_file(asked.student), f"request-{pk}")


class ErasureForm(forms.ModelForm):
    student_id = forms.CharField()
    again = forms.CharField(label="Student id again")

    def clean(self) -> None:
        student_id = self.cleaned_data.get("student_id")
        if student_id != self.cleaned_data.get("again"):
            raise forms.ValidationError("The two ids differ.")
        if student_id and not Student.objects.filter(pk=student_id).exists():
            self.add_error("student_id", "There is no such student.")


@admin.register(Erasure)
class ErasureAdmin(admin.ModelAdmin):
    form = ErasureForm
    list_display = ["erased_at", "erased_by", "students", "rows"]
    list_filter = ["erased_at"]
    search_fields = ["erased_by"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        warning = (
            "This cannot be undone. It removes the student’s records, advice, plans, notes, flags and mail, discards "
            "uploads that are waiting, and starts a new run. No import or sync brings the student back."
        )
        return [
            (
                None,
                {"fields": self.list_display} if obj else {"fields": ["student_id", "again"], "description": warning},
            )
        ]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        context = {"title": "Erase a student", "show_save_and_add_another": False, "show_save_and_continue": False}
        return super().add_view(request, form_url, context)

    def save_model(self, request: HttpRequest, obj: Erasure, form: Any, change: bool) -> None:
        student_ids = [form.cleaned_data["student_id"]]
        obj.pk = erasure.erase(student_ids, request.user.get_username()).pk
        log.record(request.user, "erasure", student_ids)

    def response_add(self, request: HttpRequest, obj: Erasure, post_url_continue: str | None = None) -> HttpResponse:
        self.message_user(request, "The student is erased.")
        return redirect("admin:privacy_erasure_changelist")
