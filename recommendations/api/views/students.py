"""Who is calling, and the records of the students whom they may see."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Q
from django.middleware.csrf import get_token
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.student.record import transcript_of
from recommendations.advising.degrees.progress import earned_credits
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_query
from recommendations.api.serializers.students import (
    FreshnessSerializer,
    IdentitySerializer,
    StudentRecordSerializer,
    StudentRowSerializer,
    StudentsQuerySerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from recommendations.records.moodle.templatetags.data_date import data_date
from recommendations.runs.published import current_run


class Me(CallerView):
    audiences = {"GET": Audience.ANYONE}

    @extend_schema(responses=IdentitySerializer)
    def get(self, request: Request) -> Response:
        """The launched person, or the token."""
        student, token = self.caller.student, self.caller.token
        if not token:
            # This sets the cookie that changes need, should the browser have lost it.
            get_token(self.request._request)
        identity = {
            "student_id": student and student.pk,
            "is_advisor": self.viewer.advisor is not None,
            "name": token.name if token else self.viewer.person.name,
            "token_expires_at": token and token.expires_at,
        }
        return Response(IdentitySerializer(identity).data)


class About(CallerView):
    audiences = {"GET": Audience.ANYONE}

    @extend_schema(responses=FreshnessSerializer)
    def get(self, request: Request) -> Response:
        """How old the records and the published advice are."""
        freshness = (data_date() or {}) | {"run": current_run()}
        return Response(FreshnessSerializer(freshness).data)


class Students(CallerView):
    audiences = {"GET": Audience.READER}

    @extend_schema(parameters=[StudentsQuerySerializer], responses=StudentRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The students whom the caller may see, by id.

        Each word of `q` is looked for in the id, the name and the e-mail address.
        """
        query = read_query(request, StudentsQuerySerializer)
        students = self.caller.students(Audience.READER).filter(
            Q(programme=query["programme"]) if query["programme"] else Q()
        )
        for word in query["q"].split()[:8]:
            students = students.filter(Q(pk__icontains=word) | Q(name__icontains=word) | Q(email__icontains=word))
        rows = _with_credits(self.get_page(students.order_by("pk")))
        return self.get_paginated_response(StudentRowSerializer(rows, many=True).data)


class OneStudent(CallerView):
    audiences = {"GET": Audience.READER}

    @extend_schema(responses=StudentRecordSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """A student, with the transcript."""
        student = self.get_student(student_id)
        transcript = [attempt for _term, attempts in transcript_of(student) for attempt in attempts]
        student_record = _with_credits([student])[0] | {"transcript": transcript}
        return Response(StudentRecordSerializer(student_record).data)


def _with_credits(students: Sequence[Student]) -> list[dict[str, Any]]:
    credits = {}
    # Without a grade scale and terms there is nothing to count by.
    with suppress(InputError):
        credits = earned_credits([student.pk for student in students])
    return [vars(student) | {"credits_earned": credits.get(student.pk)} for student in students]
