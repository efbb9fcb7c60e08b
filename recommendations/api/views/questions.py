"""What passes between a student and their advisors."""

from datetime import datetime
from typing import Any

from recommendations.advising.casework.models import Note
from recommendations.advising.guidance import questions
from recommendations.advising.guidance.models import Question
from recommendations.advising.people.access import advisors_of
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.records.models import Student


class Contact:
    name: str
    email: str


class QuestionRow:
    id: int
    student_id: str
    course_id: str | None
    text: str
    asked_at: datetime
    answer: str
    answered_by: str
    answered_at: datetime | None


class SharedNote:
    text: str
    author_name: str
    created_at: datetime


class Advisors(Endpoint):
    @operation(Audience.SHARED, Contact, paged=True)
    def get(self, student: Student) -> Any:
        """The student's advisors."""
        return self.page(advisors_of(student))


class Questions(Endpoint):
    @operation(Audience.SHARED, QuestionRow, paged=True)
    def get(self, student: Student) -> Any:
        """The student's questions and their answers, the newest first."""
        return self.page(student.questions.all())

    @operation(Audience.STUDENT, QuestionRow, status=201)
    def post(self, student: Student, text: str, course_id: str = "") -> Any:
        """Ask the advisors a question."""
        return questions.ask(student, text, course_id)


class Answer(Endpoint):
    @operation(Audience.ACTING_ADVISOR, QuestionRow)
    def post(self, question: Question, text: str) -> Any:
        """Answer a question. An answer is never overwritten."""
        return questions.answer(question.student, question.pk, text, str(self.viewer.advisor))


class SharedNotes(Endpoint):
    @operation(Audience.SHARED, SharedNote, paged=True)
    def get(self, student: Student) -> Any:
        """The notes that advisors have shared with the student."""
        return self.page(Note.objects.shared_with(student))
