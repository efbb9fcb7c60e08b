"""A student's rights over their data."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.privacy import downloads, rights
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, require_empty_body
from recommendations.api.schema import FILE
from recommendations.api.serializers.privacy import PrivacyPutSerializer, RightsSerializer
from recommendations.api.views.base import CallerView
from recommendations.records.models import Student


class Privacy(CallerView):
    audiences = {"GET": Audience.STUDENT, "PUT": Audience.STUDENT}
    costs = {"PUT": 5}

    @extend_schema(responses=RightsSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """The student's opt-outs, and where their request for the full file stands."""
        student = self.get_student(student_id)
        return Response(RightsSerializer(_rights(student)).data)

    @extend_schema(request=PrivacyPutSerializer, responses=RightsSerializer)
    def put(self, request: Request, student_id: str) -> Response:
        """Set both opt-outs."""
        student = self.get_student(student_id)
        body = read_body(request, PrivacyPutSerializer)
        rights.set_opt_outs(student, body["no_estimates"], body["no_training"])
        return Response(RightsSerializer(_rights(student)).data)


class Download(CallerView):
    audiences = {"GET": Audience.STUDENT}
    costs = {"GET": 10}

    @extend_schema(responses=FILE)
    def get(self, request: Request, student_id: str) -> HttpResponse:
        """Records, advice, plans and shared notes, as one JSON file."""
        student = self.get_student(student_id)
        return downloads.own_data(self.viewer, student)


class FullFile(CallerView):
    audiences = {"GET": Audience.STUDENT, "POST": Audience.STUDENT}
    costs = {"GET": 10}

    @extend_schema(responses=FILE)
    def get(self, request: Request, student_id: str) -> HttpResponse:
        """Everything that is held about the student, once staff have released it."""
        student = self.get_student(student_id)
        return downloads.released_file(self.viewer, student)

    @extend_schema(request=None, responses={202: RightsSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Ask staff for the full file."""
        student = self.get_student(student_id)
        require_empty_body(request)
        rights.request_full_file(student)
        return Response(RightsSerializer(_rights(student)).data, status.HTTP_202_ACCEPTED)


def _rights(student: Student) -> dict[str, Any]:
    waiting, released = rights.open_request(student), rights.released_file(student)
    return {
        "no_estimates": student.no_risk,
        "no_training": student.no_training,
        "full_file_requested_at": waiting and waiting.requested_at,
        "full_file_available_until": released and released.available_until,
    }
