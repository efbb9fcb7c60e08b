"""Degree progress, a change of programme, and what staff approve by hand."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.degrees import approvals, changing
from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.intentions.context import required_context_of
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.degrees import (
    ApprovableSerializer,
    ApprovalsDeleteQuerySerializer,
    ApprovalSerializer,
    ApprovalsPostSerializer,
    DegreeProgressSerializer,
    ProgrammeChangeQuerySerializer,
    ProgrammeChangeSerializer,
    ProgrammeChoicesSerializer,
)
from recommendations.api.views.base import CallerView


class DegreeProgressView(CallerView):
    audiences = {"GET": Audience.READER}

    @extend_schema(responses=DegreeProgressSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """What is done, in progress, planned and missing in each requirement, with the average and the standing."""
        student = self.get_student(student_id)
        return Response(DegreeProgressSerializer(progress_of(student)).data)


class ProgrammeChoices(CallerView):
    audiences = {"GET": Audience.READER}
    costs = {"GET": 2}

    @extend_schema(responses=ProgrammeChoicesSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """The programmes that the student could change to or add, and the minors within a course or two."""
        context = required_context_of(self.get_student(student_id))
        found = {"programmes": changing.programme_choices(context), "near_minors": changing.near_minors(context)}
        return Response(ProgrammeChoicesSerializer(found).data)


class ProgrammeChange(CallerView):
    audiences = {"GET": Audience.READER}
    costs = {"GET": 5}

    @extend_schema(parameters=[ProgrammeChangeQuerySerializer], responses=ProgrammeChangeSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """What would count, what would be lost, and the last term, with another programme. Nothing is saved."""
        context = required_context_of(self.get_student(student_id))
        query = read_query(request, ProgrammeChangeQuerySerializer)
        return Response(ProgrammeChangeSerializer(changing.compare(context, **query)).data)


class Approvals(CallerView):
    audiences = {"GET": Audience.READER, "POST": Audience.ACTING_ADVISOR, "DELETE": Audience.ACTING_ADVISOR}

    @extend_schema(responses=ApprovableSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The requirements that staff approve by hand and the deadlines that they can lift, with what was given."""
        return self.paginated(ApprovableSerializer, approvals.approvable(self.get_student(student_id)))

    @extend_schema(request=ApprovalsPostSerializer, responses={201: ApprovalSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Approve a requirement, or lift its deadline. The student sees the reason."""
        student = self.get_student(student_id)
        approval = approvals.approve(self.viewer, student.pk, **read_body(request, ApprovalsPostSerializer))
        return Response(ApprovalSerializer(approval).data, status.HTTP_201_CREATED)

    @extend_schema(parameters=[ApprovalsDeleteQuerySerializer], responses={204: None})
    def delete(self, request: Request, student_id: str) -> Response:
        """Withdraw an approval."""
        student = self.get_student(student_id)
        approvals.withdraw(self.viewer, student.pk, **read_query(request, ApprovalsDeleteQuerySerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)
