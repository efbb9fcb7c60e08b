"""Graduation clearance."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.clearance import lists, signing
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.clearance import (
    ClearanceQuerySerializer,
    ClearanceRowSerializer,
    SignOffPostSerializer,
    StoredSignOffSerializer,
    StudentClearanceSerializer,
)
from recommendations.api.views.base import CallerView


class Clearance(CallerView):
    audiences = {"GET": Audience.REGISTRAR}

    @extend_schema(parameters=[ClearanceQuerySerializer], responses=ClearanceRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """One of the lists: who will complete, is short, has finished unrecorded, is signed off, or no longer is."""
        query = read_query(request, ClearanceQuerySerializer)
        rows = lists.rows_of(self.get_page(lists.summaries_in(query["list"], query["programme"], query["q"])))
        return self.get_paginated_response(ClearanceRowSerializer(rows, many=True).data)


class StudentSignOff(CallerView):
    audiences = dict.fromkeys(("GET", "POST", "DELETE"), Audience.REGISTRAR)

    @extend_schema(responses=StudentClearanceSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """Today's audit, and each sign-off with its stored copy."""
        return Response(StudentClearanceSerializer(signing.clearance_of(self.get_student(student_id))).data)

    @extend_schema(request=SignOffPostSerializer, responses={201: StoredSignOffSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Sign the student off against today's audit. It replaces an earlier sign-off."""
        student = self.get_student(student_id)
        signed = signing.sign_off(student, **read_body(request, SignOffPostSerializer), by=self.caller.signature)
        return Response(StoredSignOffSerializer(signed).data, status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, student_id: str) -> Response:
        """Withdraw the sign-off in force. Its copy of the audit is kept."""
        signing.withdraw(self.get_student(student_id), self.caller.signature)
        return Response(status=status.HTTP_204_NO_CONTENT)
