"""A student's advice, and what they do with it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import Http404

from recommendations.advising.guidance import choices, lookup, shapes, what_if
from recommendations.advising.guidance.advice import advice_for
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.views.plans import PlanRow
from recommendations.engine.steering.preferences import Load
from recommendations.records.models import Course, Student

Grades = Annotated[bool, {"help_text": "Asks for grade estimates. They come only where the institution allows it."}]


class Advice(shapes.Guidance):
    course_ids: list[str]


class ChangedAdvice:
    displaced: Annotated[list[shapes.CourseName], {"help_text": "The courses that made room for a pinned one."}]
    advice: Advice


class RouteStep:
    term: Annotated[str, lambda step: step[0]]
    courses: Annotated[list[shapes.CourseName], lambda step: step[1]]


class Route:
    steps: list[RouteStep]
    blockers: list[str]


class CourseDetail(shapes.Detail):
    route: Route | None  # type: ignore[assignment]


class Scenario(what_if.Scenario):
    expected: Annotated[list[int] | None, {"help_text": "The least and most credits to expect, with `grades`."}]  # type: ignore[assignment]


class Matches:
    count: int
    next: str | None
    previous: str | None
    results: list[shapes.Place]


class GivenFeedback:
    course_id: str
    term: str
    helpful: bool
    comment: str
    given_at: datetime


class StudentAdvice(Endpoint):
    @operation(Audience.READER, Advice)
    def get(self, student: Student, grades: Grades = False) -> Any:
        """The advice for the next term, as the student sees it.

        `chosen` is the recommended set and `others` are further choices. Both are empty unless `state` is `ready`.
        """
        return advice_for(student, grades)


class Choices(Endpoint):
    @operation(Audience.STUDENT, ChangedAdvice)
    def post(
        self,
        student: Student,
        action: Literal["pin", "postpone", "dismiss", "swap", "undo"],
        course_id: str,
        for_course_id: Annotated[str, {"help_text": "In a swap, the course that comes in."}] = "",
    ) -> Any:
        """Pin, postpone, dismiss or swap a course, or undo that."""
        displaced: list[shapes.CourseName] = []
        match action:
            case "pin":
                displaced = choices.pin(student, course_id)[1]
            case "postpone" | "dismiss":
                choices.dismiss(student, course_id, this_term_only=action == "postpone")
            case "swap":
                choices.swap(student, course_id, for_course_id)
            case "undo":
                choices.undo(student, course_id)
        return {"displaced": displaced, "advice": advice_for(student)}


class Steering(Endpoint):
    @operation(Audience.STUDENT, Advice)
    def put(
        self,
        student: Student,
        weights: dict[str, float] | None = None,
        departments: list[str] | None = None,
        load: Load = Load.USUAL,
    ) -> Any:
        """Replace what matters to the student.

        `weights` has any of `interest`, `timing` and `grade`, from 0 to 100. An empty body resets the steering.
        """
        choices.steer(student, weights, departments or (), load)
        return advice_for(student)


class Acceptance(Endpoint):
    @operation(Audience.STUDENT, PlanRow)
    def post(self, student: Student, course_ids: list[str]) -> Any:
        """Put the recommended set into the main plan.

        `course_ids` is the set as it was shown. If it has changed since, nothing is saved.
        """
        return choices.accept(student, course_ids)


class Catalogue(Endpoint):
    @operation(Audience.READER, Matches)
    def get(self, student: Student, q: Annotated[str, {"max_length": lookup.MAX_QUERY}] = "", page: int = 1) -> Any:
        """Search the catalogue, with where each course stands for the student. Its pages have a fixed size."""
        found = lookup.search(student, q, page)
        # The search has chosen its page already. This gives the links to the others.
        self.paging.page_size, self.paging.page_size_query_param = lookup.PAGE_SIZE, ""
        self.page(range(found.count))
        return self.paging.get_paginated_response(found.places).data


class WhyNot(Endpoint):
    @operation(Audience.READER, CourseDetail, cost=2)
    def get(self, student: Student, course: Course, grades: Grades = False) -> Any:
        """Why a course is recommended or why not, and the shortest way to it."""
        if (detail := lookup.course_for(student, course.pk, grades)) is None:
            raise Http404
        return detail


class WhatIf(Endpoint):
    @operation(Audience.STUDENT, Scenario, paged=True, cost=5)
    def get(self, student: Student, retake: str = "", grades: Grades = False) -> Any:
        """Compare loads or, with a failed course in `retake`, taking it now and later."""
        return self.page(
            what_if.compare_retake(student, retake, grades) if retake else what_if.compare_loads(student, grades)
        )


class Feedback(Endpoint):
    @operation(Audience.STUDENT, GivenFeedback)
    def post(self, student: Student, course_id: str, helpful: bool, comment: str = "") -> Any:
        """Say whether a recommendation is helpful. A later opinion replaces it."""
        return choices.give_feedback(student, course_id, helpful, comment)
