"""What a teacher can see and do."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.audit import log
from recommendations.advising.referrals import actions
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body
from recommendations.api.serializers.referrals import (
    ReferralSerializer,
    ReferralsPostSerializer,
    TaughtStudentSerializer,
)
from recommendations.api.views.base import CallerView


class TaughtStudents(CallerView):
    audiences = {"GET": Audience.TEACHER}

    @extend_schema(responses=TaughtStudentSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The students in the caller's running Moodle courses, as the last sync found them."""
        rows = self.get_page(actions.class_lists(self.viewer))
        log.record(self.viewer, "API: GET taught-students", [row.activity.student_id for row in rows], as_teacher=True)
        return self.get_paginated_response(TaughtStudentSerializer(rows, many=True).data)


class Referrals(CallerView):
    audiences = {"GET": Audience.TEACHER, "POST": Audience.TEACHER}

    @extend_schema(responses=ReferralSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's own referrals, the newest first."""
        rows = self.get_page(actions.referrals_of(self.viewer))
        log.record(self.viewer, "API: GET referrals", [row.flag.student_id for row in rows], as_teacher=True)
        return self.get_paginated_response(ReferralSerializer(rows, many=True).data)

    @extend_schema(request=ReferralsPostSerializer, responses={201: ReferralSerializer})
    def post(self, request: Request) -> Response:
        """Raise a concern about a student whom the caller teaches."""
        body = read_body(request, ReferralsPostSerializer)
        referral = actions.refer(self.viewer, body["enrolment_id"], body["reason"])
        return Response(ReferralSerializer(referral).data, status.HTTP_201_CREATED)
