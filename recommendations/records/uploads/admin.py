"""Upload, preview, confirm."""

import io
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path

from recommendations.engine.errors import InputError
from recommendations.jobs.admin import RefreshWhileActive
from recommendations.records import mappings
from recommendations.records.files import blanks, limits
from recommendations.records.uploads import flow
from recommendations.records.uploads.forms import ChoicesForm
from recommendations.records.uploads.models import Upload


@admin.register(Upload)
class UploadAdmin(RefreshWhileActive):
    list_display = ["names", "outcome", "uploaded_by", "created_at"]
    list_filter = ["step", "state"]
    search_fields = ["names", "uploaded_by"]
    actions = ["discard"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        return super().get_queryset(request).defer("found")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """The list is the history of imports."""
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self.has_add_permission(request)

    @admin.display(description="Status", ordering="state")
    def outcome(self, upload: Upload) -> str:
        if not upload.is_open:
            return "Imported" if upload.is_imported else "Discarded"
        if upload.state != Upload.State.DONE:
            return self.status(upload)
        return (
            "Ready to import" if upload.is_ready else f"{upload.problems:,} problem{'s' * (upload.problems > 1)} to fix"
        )

    @admin.action(description="Discard the selected uploads", permissions=["add"])
    def discard(self, request: HttpRequest, queryset: QuerySet[Upload]) -> None:
        flow.discard(queryset)

    def get_urls(self) -> list[Any]:
        template = path("templates/<name>", self.admin_site.admin_view(self.template), name="uploads_upload_template")
        return [template, *super().get_urls()]

    def template(self, request: HttpRequest, name: str) -> FileResponse:
        if name not in blanks.NAMES:
            raise Http404
        return FileResponse(io.BytesIO(blanks.blank(name)), as_attachment=True, filename=name)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        context = {"title": "Import records", "templates": blanks.NAMES, "limit": limits.MAX_BYTES // limits.MEGABYTE}
        if request.method == "POST":
            try:
                upload = flow.start(request.FILES.getlist("files"), request.user.get_username())
            except InputError as error:
                context["error"] = str(error)
            else:
                self.log_addition(request, upload, "Uploaded.")
                return redirect("admin:uploads_upload_change", upload.pk)
        return self._page(request, "add", context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_act = self.has_add_permission(request)
        if not (may_act if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        upload = get_object_or_404(Upload, pk=object_id if object_id.isdecimal() else None)
        report, step = upload.result, request.POST.get("step")
        form = ChoicesForm(request.POST if step else None, report, upload.options)
        if step in ("preview", "import") and request.POST.get("version", upload.version) != upload.version:
            # The page is shown again as it is now, with those of the answers that it still asks for.
            messages.error(request, "Nothing was saved: this upload has changed in another tab. Look at it again.")
            step = None
        if step == "import" and form.has_changed():
            messages.warning(
                request, "Nothing is imported yet: your choices have changed, so the files are checked again."
            )
            step = "preview"
        if step and (step != "preview" or form.is_valid()):
            try:
                self._take(request, step, upload, form)
            except InputError as error:
                messages.error(request, str(error))
            return redirect("admin:uploads_upload_change", upload.pk)
        active = upload.state in Upload.ACTIVE
        context = {"title": upload.names, "upload": upload, "report": report, "form": form, "active": active}
        context |= {"outcome": self.outcome(upload), "may_act": may_act and upload.is_open, "days": flow.KEPT_FOR.days}
        context["student_ids"] = report.student_ids if report else []
        response = self._page(request, "preview", context)
        if active:
            response["Refresh"] = "2"
        return response

    @transaction.atomic
    def _take(self, request: HttpRequest, step: str, upload: Upload, form: ChoicesForm) -> None:
        if step == "preview":
            mappings.remember(form.entries())
            flow.preview_again(upload, form.chosen())
        elif step == "import":
            flow.confirm(upload)
            self.log_change(request, upload, "Confirmed the import.")
        elif step == "discard":
            flow.discard(Upload.objects.filter(pk=upload.pk))
            self.log_change(request, upload, "Discarded.")

    def _page(self, request: HttpRequest, name: str, context: dict[str, Any]) -> TemplateResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, f"admin/uploads/{name}.html", shared | context)
