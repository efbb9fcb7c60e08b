from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.html import format_html

from courserec_common.model_admins import OneRowAdmin
from recommendations.advising.audit import log
from recommendations.advising.privacy import erasure, files, rights
from recommendations.advising.privacy.downloads import as_download
from recommendations.advising.privacy.models import Erasure, FileRequest, Retention
from recommendations.engine.errors import InputError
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


class StudentIdForm(forms.Form):
    """The first step of an erasure, which finds the student."""

    student_id = forms.CharField()

    def clean_student_id(self) -> str:
        student_id = self.cleaned_data["student_id"]
        if not Student.objects.filter(pk=student_id).exists():
            raise forms.ValidationError("There is no such student.")
        return student_id


class ConfirmErasureForm(StudentIdForm):
    """The second step, beside the student's name."""

    again = forms.CharField(label="Student id again")

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("student_id"):
            raise forms.ValidationError("The two ids differ.")
        return self.cleaned_data["again"]


@admin.register(Erasure)
class ErasureAdmin(admin.ModelAdmin):
    list_display = ["erased_at", "erased_by", "students", "rows"]
    fields = ["erased_at", "erased_by", "students", "rows"]
    list_filter = ["erased_at"]
    search_fields = ["erased_by"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        search = StudentIdForm(request.POST or (request.GET if "student_id" in request.GET else None))
        student = Student.objects.get(pk=search.cleaned_data["student_id"]) if search.is_valid() else None
        confirmation = ConfirmErasureForm(request.POST or None)
        if student and confirmation.is_valid():
            try:
                erasure.erase([student.pk], request.user.get_username())
            except InputError as error:
                confirmation.add_error("again", str(error))
            else:
                log.record(request.user, "erasure", [student.pk])
                self.message_user(request, "The student is erased.")
                return redirect("admin:privacy_erasure_changelist")
        if student:
            log.record(request.user, "admin: erasure form", [student.pk])
        context = {"title": "Erase a student", "search": search, "student": student, "confirmation": confirmation}
        return render(request, "privacy/erase.html", self.admin_site.each_context(request) | context)
