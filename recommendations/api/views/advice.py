"""A student's advice, and what they do with it."""

from typing import Any, cast

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.guidance import choices, lookup, shapes, what_if
from recommendations.advising.guidance.advice import advice_for, show_advice
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.advice import (
    AcceptancePostSerializer,
    AdviceSerializer,
    CatalogueQuerySerializer,
    ChangedAdviceSerializer,
    ChoicesPostSerializer,
    CourseDetailSerializer,
    ExpectationsPostSerializer,
    FeedbackPostSerializer,
    GivenFeedbackSerializer,
    GradesQuerySerializer,
    MatchesSerializer,
    ScenarioSerializer,
    SteeringPutSerializer,
    WhatIfQuerySerializer,
)
from recommendations.api.serializers.plans import PlanRowSerializer
from recommendations.api.views.base import CallerView, find_by_id
from recommendations.records.models import Course


class StudentAdvice(CallerView):
    audiences = {"GET": Audience.READER}

    @extend_schema(parameters=[GradesQuerySerializer], responses=AdviceSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """The advice for the next term, as the student sees it.

        `chosen` is the recommended set and `others` are further choices. Both are empty unless `state` is `ready`.
        """
        student = self.get_student(student_id)
        query = read_query(request, GradesQuerySerializer)
        advice = (
            show_advice(student, query["grades"])
            if student == self.caller.student
            else advice_for(student, query["grades"])
        )
        return Response(AdviceSerializer(advice).data)


class Choices(CallerView):
    audiences = {"POST": Audience.STUDENT}
    costs = {"POST": 2}

    @extend_schema(request=ChoicesPostSerializer, responses=ChangedAdviceSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Pin, postpone, dismiss or swap a course, or undo that."""
        student = self.get_student(student_id)
        body = read_body(request, ChoicesPostSerializer)
        displaced: list[shapes.CourseName] = []
        match body["action"]:
            case "pin":
                displaced = choices.pin(student, body["course_id"])[1]
            case "postpone" | "dismiss":
                choices.dismiss(student, body["course_id"], this_term_only=body["action"] == "postpone")
            case "swap":
                displaced = choices.swap(student, body["course_id"], body["for_course_id"])[2]
            case "undo":
                choices.undo(student, body["course_id"])
        changed_advice = {"displaced": displaced, "advice": advice_for(student)}
        return Response(ChangedAdviceSerializer(changed_advice).data)


class Steering(CallerView):
    audiences = {"PUT": Audience.STUDENT}
    costs = {"PUT": 2}

    @extend_schema(request=SteeringPutSerializer, responses=AdviceSerializer)
    def put(self, request: Request, student_id: str) -> Response:
        """Replace what matters to the student.

        `weights` has any of `interest`, `timing` and `grade`, from 0 to 100. An empty body resets the steering.
        """
        student = self.get_student(student_id)
        body = read_body(request, SteeringPutSerializer)
        choices.steer(student, body["weights"], body["departments"] or (), body["load"])
        return Response(AdviceSerializer(advice_for(student)).data)


class Expectations(CallerView):
    audiences = {"POST": Audience.STUDENT}
    costs = {"POST": 2}

    @extend_schema(request=ExpectationsPostSerializer, responses=AdviceSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Say whether the student expects to pass a course in progress. The advice follows their word at once."""
        student = self.get_student(student_id)
        body = read_body(request, ExpectationsPostSerializer)
        choices.expect(student, body["course_id"], body["expects_to_pass"])
        return Response(AdviceSerializer(advice_for(student)).data)


class Acceptance(CallerView):
    audiences = {"POST": Audience.STUDENT}
    costs = {"POST": 2}

    @extend_schema(request=AcceptancePostSerializer, responses=PlanRowSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Start a plan from the set, or take the `offer` into the main plan.

        `course_ids` is the set or the offer as it was shown. If it has changed since, nothing is saved.
        """
        student = self.get_student(student_id)
        body = read_body(request, AcceptancePostSerializer)
        plan = choices.accept(student, body["course_ids"], body["end_term_off"])
        return Response(PlanRowSerializer(plan).data)


class CourseSearch(CallerView):
    audiences = {"GET": Audience.READER}

    @extend_schema(parameters=[CatalogueQuerySerializer], responses=MatchesSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """Search the catalogue, with where each course stands for the student. Its pages have a fixed size."""
        student = self.get_student(student_id)
        query = read_query(request, CatalogueQuerySerializer)
        found = lookup.search(student, query["q"], query["page"])
        # The search has chosen its page already. The paginator only adds the links to the others.
        paginator = PageNumberPagination()
        paginator.page_size = lookup.PAGE_SIZE
        paginator.paginate_queryset(cast(Any, range(found.count)), request)
        return Response(MatchesSerializer(paginator.get_paginated_response(found.places).data).data)


class WhyNot(CallerView):
    audiences = {"GET": Audience.READER}
    costs = {"GET": 2}

    @extend_schema(parameters=[GradesQuerySerializer], responses=CourseDetailSerializer)
    def get(self, request: Request, student_id: str, course_id: str) -> Response:
        """Why a course is recommended or why not, and the shortest way to it."""
        student = self.get_student(student_id)
        course = find_by_id(Course.objects.all(), course_id)
        query = read_query(request, GradesQuerySerializer)
        if (detail := lookup.course_for(student, course.pk, query["grades"])) is None:
            raise Http404
        return Response(CourseDetailSerializer(detail).data)


class WhatIf(CallerView):
    audiences = {"GET": Audience.STUDENT}
    costs = {"GET": 5}

    @extend_schema(parameters=[WhatIfQuerySerializer], responses=ScenarioSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """Compare loads or, with a failed course in `retake`, taking it now and later."""
        student = self.get_student(student_id)
        query = read_query(request, WhatIfQuerySerializer)
        if query["retake"]:
            scenarios = what_if.compare_retake(student, query["retake"], query["grades"])
        else:
            scenarios = what_if.compare_loads(student, query["grades"])
        return self.paginated(ScenarioSerializer, scenarios)


class Feedback(CallerView):
    audiences = {"POST": Audience.STUDENT}

    @extend_schema(request=FeedbackPostSerializer, responses=GivenFeedbackSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Say whether a recommendation is helpful. A later opinion replaces it."""
        student = self.get_student(student_id)
        body = read_body(request, FeedbackPostSerializer)
        given_feedback = choices.give_feedback(student, body["course_id"], body["helpful"], body["comment"])
        return Response(GivenFeedbackSerializer(given_feedback).data)
