"""Who is calling, and the records of the students whom they may see."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from django.db.models import Q
from django.middleware.csrf import get_token

from recommendations.advising.casework.student.record import transcript_of
from recommendations.advising.plans.progress import earned_credits
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.engine.errors import InputError
from recommendations.engine.vocabulary import Status
from recommendations.records.models import NAME_LENGTH, Student
from recommendations.records.moodle.templatetags.data_date import data_date
from recommendations.runs.published import current_run

Query = Annotated[str, {"max_length": NAME_LENGTH}]


class Identity:
    student_id: str | None
    is_advisor: bool
    name: str
    token_expires_at: datetime | None


class Freshness:
    institution: Annotated[str | None, {"source": "name"}]
    records_changed_at: Annotated[datetime | None, {"source": "changed_at"}]
    synced_at: datetime | None
    stale: bool | None
    term: Annotated[str | None, {"source": "run.term"}]
    computed_at: Annotated[datetime | None, {"source": "run.finished_at"}]


class StudentRow:
    student_id: str
    name: str
    email: str
    programme: str
    start_term: str
    outcome: str
    outcome_term: str
    credits_earned: float | None


class Attempt:
    term: str
    course_id: Annotated[str, {"source": "course"}]
    title: Annotated[str, {"source": "course__title"}]
    grade: str
    status: Status


class StudentRecord(StudentRow):
    transcript: list[Attempt]


class Me(Endpoint):
    @operation(Audience.ANYONE, Identity)
    def get(self) -> Any:
        """The launched person, or the token."""
        student, token = self.caller.student, self.caller.token
        if not token:
            # Sets the cookie that changes need, should the browser have lost it.
            get_token(self.request._request)
        return {
            "student_id": student and student.pk,
            "is_advisor": self.viewer.advisor is not None,
            "name": token.name if token else self.viewer.person.name,
            "token_expires_at": token and token.expires_at,
        }


class About(Endpoint):
    @operation(Audience.ANYONE, Freshness)
    def get(self) -> Any:
        """How old the records and the published advice are."""
        return (data_date() or {}) | {"run": current_run()}


class Students(Endpoint):
    @operation(Audience.READER, StudentRow, paged=True)
    def get(self, q: Query = "", programme: Query = "") -> Any:
        """The students whom the caller may see, by id.

        Each word of `q` is looked for in the id, the name and the e-mail address.
        """
        students = self.caller.students(Audience.READER).filter(Q(programme=programme) if programme else Q())
        for word in q.split()[:8]:
            students = students.filter(Q(pk__icontains=word) | Q(name__icontains=word) | Q(email__icontains=word))
        return _with_credits(self.page(students.order_by("pk")))


class OneStudent(Endpoint):
    @operation(Audience.READER, StudentRecord)
    def get(self, student: Student) -> Any:
        """A student, with the transcript."""
        transcript = [attempt for _term, attempts in transcript_of(student) for attempt in attempts]
        return _with_credits([student])[0] | {"transcript": transcript}


def _with_credits(students: Sequence[Student]) -> list[dict[str, Any]]:
    credits = {}
    # Without a grade scale and terms there is nothing to count by.
    with suppress(InputError):
        credits = earned_credits([student.pk for student in students])
    return [vars(student) | {"credits_earned": credits.get(student.pk)} for student in students]
