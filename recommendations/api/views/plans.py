"""Plans for the terms ahead."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.student.deciding import plan_or_404
from recommendations.advising.plans import actions, editing, proposals, services
from recommendations.advising.plans.candidates import candidates
from recommendations.advising.plans.models import Plan
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.plans import (
    CandidatesSerializer,
    CheckedPlanSerializer,
    OnePlanDeleteQuerySerializer,
    OnePlanPutSerializer,
    PlanCandidatesQuerySerializer,
    PlanEditsPostSerializer,
    PlanProposalQuerySerializer,
    PlanReviewSerializer,
    PlanReviewsPostSerializer,
    PlanRowSerializer,
    PlansPostSerializer,
    ProposalSerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.records.models import Student


class PlanView(CallerView):
    def get_plan(self, plan_id: int) -> Plan:
        """The caller's own plan, or one that was sent to them as an advisor, as far as the operation is for either."""
        if self.audience in (Audience.STUDENT, Audience.SHARED):
            own = Plan.objects.filter(student=self.caller.student, pk=plan_id).prefetch_related("courses", "reviews")
            if plan := own.select_related("student").first():
                return plan
        if self.audience == Audience.STUDENT:
            raise Http404
        return self.audited(plan_or_404(self.viewer, plan_id))


class Plans(PlanView):
    audiences = {"GET": Audience.SHARED, "POST": Audience.STUDENT}
    costs = {"POST": 5}

    @extend_schema(responses=PlanRowSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """A student's plans. Advisors see only those that were sent to them."""
        student = self.get_student(student_id)
        if student == self.caller.student:
            return self.paginated(PlanRowSerializer, student.plans.prefetch_related("courses", "reviews"))
        return self.paginated(PlanRowSerializer, services.shared_plans(Student.objects.filter(pk=student.pk)))

    @extend_schema(request=PlansPostSerializer, responses={201: CheckedPlanSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Start a plan: empty, as a copy, or built.

        With `fastest` it holds the student's set, and then the shortest way to graduate at the load that they have managed.
        """
        student = self.get_student(student_id)
        body = read_body(request, PlansPostSerializer)
        source = None if body["copy_of"] is None else self.get_plan(body["copy_of"])
        plan = editing.create(student, body["name"], source)
        if body["fastest"]:
            proposals.fill(plan)
        return Response(CheckedPlanSerializer(_afresh(plan)).data, status.HTTP_201_CREATED)


class OnePlan(PlanView):
    audiences = {"GET": Audience.SHARED, "PUT": Audience.STUDENT, "DELETE": Audience.STUDENT}

    @extend_schema(responses=CheckedPlanSerializer)
    def get(self, request: Request, plan_id: int) -> Response:
        """A plan by term, checked against today's records."""
        plan = self.get_plan(plan_id)
        return Response(CheckedPlanSerializer(plan).data)

    @extend_schema(request=OnePlanPutSerializer, responses=CheckedPlanSerializer)
    def put(self, request: Request, plan_id: int) -> Response:
        """Replace the courses, as when a proposal is accepted. `courses` maps course ids to terms."""
        plan = self.get_plan(plan_id)
        body = read_body(request, OnePlanPutSerializer)
        editing.replace(plan, body["courses"], body["version"], body["repeats"])
        return Response(CheckedPlanSerializer(_afresh(plan)).data)

    @extend_schema(parameters=[OnePlanDeleteQuerySerializer], responses={204: None})
    def delete(self, request: Request, plan_id: int) -> Response:
        """Delete a plan."""
        plan = self.get_plan(plan_id)
        query = read_query(request, OnePlanDeleteQuerySerializer)
        editing.delete(plan, query["version"])
        return Response(status=status.HTTP_204_NO_CONTENT)


class PlanEdits(PlanView):
    audiences = {"POST": Audience.STUDENT}

    @extend_schema(request=PlanEditsPostSerializer, responses=CheckedPlanSerializer)
    def post(self, request: Request, plan_id: int) -> Response:
        """Make one edit, or send the plan for review. An edit that breaks a rule is saved, and `board` names the problem.

        `place` takes `course_id` and `term`; `remove`, `pin` and `unpin` take `course_id`; `off` and `on` take `term`;
        `limit` takes `credits`, or null for the usual limit; `rename` takes `name`.
        """
        plan = self.get_plan(plan_id)
        body = read_body(request, PlanEditsPostSerializer)
        actions.perform(
            plan, actions.Action(body["action"]), body["course_id"], body["term"], body["name"], body["credits"]
        )
        return Response(CheckedPlanSerializer(_afresh(plan)).data)


class PlanCandidates(PlanView):
    audiences = {"GET": Audience.STUDENT}

    @extend_schema(parameters=[PlanCandidatesQuerySerializer], responses=CandidatesSerializer)
    def get(self, request: Request, plan_id: int) -> Response:
        """The courses that could be added to a term, those that fit and count first."""
        plan = self.get_plan(plan_id)
        query = read_query(request, PlanCandidatesQuerySerializer)
        found = candidates(plan, query["term"], query["q"])
        return Response(CandidatesSerializer(found).data)


class PlanProposal(PlanView):
    audiences = {"GET": Audience.STUDENT}
    costs = {"GET": 5}

    @extend_schema(parameters=[PlanProposalQuerySerializer], responses=ProposalSerializer)
    def get(self, request: Request, plan_id: int) -> Response:
        """The fastest plan around the pins or, with `repair`, the one with the fewest changes. Nothing is saved."""
        plan = self.get_plan(plan_id)
        query = read_query(request, PlanProposalQuerySerializer)
        goal = proposals.Goal.OWN_PACE if query["own_pace"] else proposals.Goal.FASTEST
        goal = proposals.Goal.REPAIR if query["repair"] else goal
        proposal = proposals.propose(plan, goal)
        return Response(ProposalSerializer(proposal).data)


class PlanReviews(PlanView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=PlanReviewsPostSerializer, responses={201: PlanReviewSerializer})
    def post(self, request: Request, plan_id: int) -> Response:
        """Approve a plan that was sent, or ask for changes."""
        plan = self.get_plan(plan_id)
        body = read_body(request, PlanReviewsPostSerializer)
        assert self.viewer.advisor
        plan_review = services.review(plan, self.viewer.advisor, body["approved"], body["comment"], body["version"])
        return Response(PlanReviewSerializer(plan_review).data, status.HTTP_201_CREATED)


def _afresh(plan: Plan) -> Plan:
    """Edits leave behind the courses that were fetched before them."""
    return Plan.objects.select_related("student").prefetch_related("courses", "reviews").get(pk=plan.pk)
