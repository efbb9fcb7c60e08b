"""A student's set as a weekly timetable."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.guidance.week import choices
from recommendations.advising.guidance.week.calendar_file import calendar_download
from recommendations.advising.guidance.week.shapes import Week
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.week import (
    BlockedHoursPostSerializer,
    CalendarQuerySerializer,
    SectionPinsPostSerializer,
    WeekPreferencesPutSerializer,
    WeekQuerySerializer,
    WeekSerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.engine.errors import InputError
from recommendations.records.models import Student


class StudentWeek(CallerView):
    audiences = {"GET": Audience.STUDENT}
    costs = {"GET": 2}

    @extend_schema(parameters=[WeekQuerySerializer], responses=WeekSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """The set and the registered courses as a week. It is refused unless the advice says `has_week`."""
        student = self.get_student(student_id)
        query = read_query(request, WeekQuerySerializer)
        return Response(WeekSerializer(_week(student, query["option"])).data)


class BlockedHours(CallerView):
    audiences = {"POST": Audience.STUDENT}
    costs = {"POST": 2}

    @extend_schema(request=BlockedHoursPostSerializer, responses=WeekSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Block hours, or free them again. A course that meets only in blocked hours leaves the set."""
        student = self.get_student(student_id)
        body = read_body(request, BlockedHoursPostSerializer)
        change = choices.block_hours if body["action"] == "block" else choices.free_hours
        change(student, body["weekdays"], body["starts"], body["ends"])
        return Response(WeekSerializer(_week(student)).data)


class WeekPreferences(CallerView):
    audiences = {"PUT": Audience.STUDENT}
    costs = {"PUT": 2}

    @extend_schema(request=WeekPreferencesPutSerializer, responses=WeekSerializer)
    def put(self, request: Request, student_id: str) -> Response:
        """Replace the time of day that the student prefers, and whether they want fewer days."""
        student = self.get_student(student_id)
        body = read_body(request, WeekPreferencesPutSerializer)
        choices.prefer(student, body["day_part"], body["fewer_days"])
        return Response(WeekSerializer(_week(student)).data)


class SectionPins(CallerView):
    audiences = {"POST": Audience.STUDENT}
    costs = {"POST": 2}

    @extend_schema(request=SectionPinsPostSerializer, responses=WeekSerializer)
    def post(self, request: Request, student_id: str) -> Response:
        """Pin or unpin a section. One that is full, or would push a course out of the week, is refused."""
        student = self.get_student(student_id)
        body = read_body(request, SectionPinsPostSerializer)
        if body["action"] == "pin":
            choices.pin_sections(student, [(body["course_id"], body["kind"], body["section"])])
        else:
            choices.unpin_sections(student, body["course_id"], body["kind"])
        return Response(WeekSerializer(_week(student)).data)


class CalendarFile(CallerView):
    audiences = {"GET": Audience.STUDENT}
    costs = {"GET": 2}

    @extend_schema(parameters=[CalendarQuerySerializer], responses={(200, "text/calendar"): OpenApiTypes.BINARY})
    def get(self, request: Request, student_id: str) -> HttpResponse:
        """The week as an iCalendar file."""
        student = self.get_student(student_id)
        query = read_query(request, CalendarQuerySerializer)
        return calendar_download(_week(student, query["option"]), query["first_day"], query["last_day"])


def _week(student: Student, option: int = 1) -> Week:
    if (week := week_for(student, option)) is None:
        raise InputError("There is no week to show: the student has no advice, or its term has no sections.")
    return week
