"""The report across programmes."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.audit import log
from recommendations.advising.casework.deans_report.report import deans_report
from recommendations.advising.casework.deans_report.workbook import workbook
from recommendations.api.callers import Audience
from recommendations.api.schema import FILE
from recommendations.api.serializers.deans_report import DeansReportSerializer
from recommendations.api.views.base import CallerView


class DeansReport(CallerView):
    audiences = {"GET": Audience.REPORT_READER}
    costs = {"GET": 5}

    @extend_schema(responses=DeansReportSerializer)
    def get(self, request: Request) -> Response:
        """Retention, graduation, blocking courses, demand and the office's reach. Small groups are left out."""
        log.record(self.viewer, "API: dean’s report", [])
        return Response(DeansReportSerializer(deans_report()).data)


class DeansWorkbook(CallerView):
    audiences = {"GET": Audience.REPORT_READER}
    costs = {"GET": 5}

    @extend_schema(responses=FILE)
    def get(self, request: Request) -> HttpResponse:
        """The same report as an `xlsx` file."""
        log.record(self.viewer, "API: dean’s report", [])
        return workbook(deans_report())
