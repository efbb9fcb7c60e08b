from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from courserec_common.model_admins import ReadOnlyAdmin
from recommendations.records.models import Student
from recommendations.runs.models import CourseDemand, CoursePair, Run


@admin.register(CourseDemand)
class DemandAdmin(ReadOnlyAdmin):
    """Only the demand page: a forecast's rows have no pages of their own."""

    def get_urls(self) -> list[Any]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="runs_coursedemand_changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # Here, because the page loads pandas, and every command loads the admin.
        from recommendations.advising.demand import page

        if not self.has_view_permission(request):
            raise PermissionDenied
        pairs = CoursePair.objects.filter(run__state=Run.State.PUBLISHED).exclude(programme="")
        programmes = ["", *pairs.order_by("programme").values_list("programme", flat=True).distinct()]
        if (programme := request.GET.get("programme", "")) not in programmes:
            raise Http404
        if "download" in request.GET:
            return page.download(programme, request.GET)
        students = Student.objects.all() if request.user.has_perm("records.view_student") else Student.objects.none()
        context = page.context_for(request.GET, programme, request.user, students)
        frame = self.admin_site.each_context(request) | {"title": "Course demand", "programmes": programmes}
        return TemplateResponse(request, "demand/admin.html", frame | context)
