"""What advisors know, write and decide about one student."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.models import Assignment, Summary
from recommendations.advising.casework.notes import actions
from recommendations.advising.casework.student import deciding, record
from recommendations.advising.casework.student.timeline import timeline_of
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query, require_empty_body
from recommendations.api.serializers.casework import (
    DecisionRowSerializer,
    DecisionsDeleteQuerySerializer,
    DecisionsPostSerializer,
    MomentSerializer,
    NoteHistorySerializer,
    NoteRowSerializer,
    NotesPostSerializer,
    OneNotePutSerializer,
    OverviewSerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.engine.errors import InputError


class Case(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=OverviewSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """Where a student stands: risk with its reasons, cohort, activity in Moodle, and who looks after them."""
        student = self.get_student(student_id)
        summary = Summary.objects.filter(student=student).first()
        overview = {
            "student_id": student.pk,
            "standing": summary,
            "assigned_to": Assignment.objects.filter(student=student).select_related("advisor").first(),
            "risk": record.risk_of(student),
            "cohort_credits": record.cohort_credits(summary),
            "activity": record.activity_of(student),
        }
        return Response(OverviewSerializer(overview).data)


class Timeline(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=MomentSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """What has been said and done about a student, the newest first."""
        student = self.get_student(student_id)
        return self.paginated(MomentSerializer, timeline_of(student))


class Decisions(CallerView):
    audiences = {"GET": Audience.ADVISOR, "POST": Audience.ACTING_ADVISOR, "DELETE": Audience.ACTING_ADVISOR}

    @extend_schema(responses=DecisionRowSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The log of decisions, the newest first. Those in force are in the advice, under `staff`."""
        student = self.get_student(student_id)
        return self.paginated(DecisionRowSerializer, student.decisions.order_by("-pk"))

    @extend_schema(request=DecisionsPostSerializer, responses={201: DecisionRowSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Recommend or exclude a course, or grant a waiver. The student sees the reason.

        A `substitute` names the required course in `replaces`.
        """
        student = self.get_student(student_id)
        body = read_body(request, DecisionsPostSerializer)
        decision = deciding.decide(
            self.viewer, student.pk, body["action"], body["course_id"], body["reason"], body["replaces"]
        )
        return Response(DecisionRowSerializer(decision).data, status.HTTP_201_CREATED)

    @extend_schema(parameters=[DecisionsDeleteQuerySerializer], responses={204: None})
    def delete(self, request: Request, student_id: str) -> Response:
        """Withdraw a waiver, or the recommendation or exclusion of a course."""
        student = self.get_student(student_id)
        query = read_query(request, DecisionsDeleteQuerySerializer)
        if bool(query["course_id"]) == (query["waiver_id"] is not None):
            raise InputError("Give either course_id or waiver_id.")
        if not deciding.withdraw(self.viewer, student.pk, query["course_id"], query["waiver_id"]):
            raise Http404
        return Response(status=status.HTTP_204_NO_CONTENT)


class Notes(CallerView):
    audiences = {"GET": Audience.ADVISOR, "POST": Audience.ACTING_ADVISOR}

    @extend_schema(responses=NoteRowSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The notes on a student, private and shared, the newest first."""
        student = self.get_student(student_id)
        return self.paginated(NoteRowSerializer, student.notes.all())

    @extend_schema(request=NotesPostSerializer, responses={201: NoteHistorySerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Write a note. The student reads it only if it is `shared`."""
        student = self.get_student(student_id)
        body = read_body(request, NotesPostSerializer)
        note = actions.add_note(
            self.viewer, student.pk, body["text"], body["shared"], body["follow_up_on"], body["flag_id"]
        )
        return Response(NoteHistorySerializer(note).data, status.HTTP_201_CREATED)


class OneNote(CallerView):
    audiences = {"GET": Audience.ADVISOR, "PUT": Audience.ACTING_ADVISOR, "DELETE": Audience.ACTING_ADVISOR}

    @extend_schema(responses=NoteHistorySerializer)
    def get(self, request: Request, note_id: int) -> Response:
        """A note, with each of its versions."""
        note = self.audited(actions.note_or_404(self.viewer, note_id))
        return Response(NoteHistorySerializer(note).data)

    @extend_schema(request=OneNotePutSerializer, responses=NoteHistorySerializer)
    def put(self, request: Request, note_id: int) -> Response:
        """Edit a note."""
        note = self.audited(actions.note_or_404(self.viewer, note_id))
        body = read_body(request, OneNotePutSerializer)
        note = actions.edit_note(
            self.viewer, note.pk, body["version"], body["text"], body["shared"], body["follow_up_on"]
        )
        return Response(NoteHistorySerializer(note).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, note_id: int) -> Response:
        """Withdraw a note, as when it was written on the wrong student. Its text and versions are deleted."""
        self.audited(actions.withdraw_note(self.viewer, note_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class FollowedUp(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=None, responses=NoteHistorySerializer)
    def post(self, request: Request, note_id: int) -> Response:
        """Mark a note's follow-up as done."""
        note = self.audited(actions.note_or_404(self.viewer, note_id))
        require_empty_body(request)
        note = actions.finish_follow_up(self.viewer, note.pk)
        return Response(NoteHistorySerializer(note).data)
