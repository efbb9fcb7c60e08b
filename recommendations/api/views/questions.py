"""What passes between a student and their advisors."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.inputs import signature
from recommendations.advising.casework.models import Note
from recommendations.advising.casework.student.deciding import question_or_404
from recommendations.advising.guidance import questions
from recommendations.advising.people.access import advisors_of
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body
from recommendations.api.serializers.questions import (
    AnswerPostSerializer,
    ContactSerializer,
    QuestionRowSerializer,
    QuestionsPostSerializer,
    SharedNoteSerializer,
)
from recommendations.api.views.base import CallerView


class Advisors(CallerView):
    audiences = {"GET": Audience.SHARED}

    @extend_schema(responses=ContactSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The student's advisors."""
        student = self.get_student(student_id)
        return self.paginated(ContactSerializer, advisors_of(student))


class Questions(CallerView):
    audiences = {"GET": Audience.SHARED, "POST": Audience.STUDENT}

    @extend_schema(responses=QuestionRowSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The student's questions and their answers, the newest first."""
        student = self.get_student(student_id)
        return self.paginated(QuestionRowSerializer, student.questions.all())

    @extend_schema(request=QuestionsPostSerializer, responses={201: QuestionRowSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Ask the advisors a question."""
        student = self.get_student(student_id)
        body = read_body(request, QuestionsPostSerializer)
        question = questions.ask(student, body["text"], body["course_id"])
        return Response(QuestionRowSerializer(question).data, status.HTTP_201_CREATED)


class Answer(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=AnswerPostSerializer, responses=QuestionRowSerializer)
    def post(self, request: Request, question_id: int) -> Response:
        """Answer a question. An answer is never overwritten."""
        question = self.audited(question_or_404(self.viewer, question_id))
        body = read_body(request, AnswerPostSerializer)
        question = questions.answer(question.student, question.pk, body["text"], signature(self.viewer))
        return Response(QuestionRowSerializer(question).data)


class SharedNotes(CallerView):
    audiences = {"GET": Audience.SHARED}

    @extend_schema(responses=SharedNoteSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The notes that advisors have shared with the student."""
        student = self.get_student(student_id)
        return self.paginated(SharedNoteSerializer, Note.objects.shared_with(student))
