"""Who is calling, and which operations are open to them."""

from dataclasses import dataclass, replace
from enum import Enum

from django.db.models import QuerySet
from rest_framework.exceptions import NotFound, PermissionDenied

from recommendations.advising.people.access import Viewer, advised_by, visible_to
from recommendations.advising.people.models import Person
from recommendations.api.models import Token
from recommendations.records.models import Student


class Audience(Enum):
    """Whom an operation is for. The value says so in the schema."""

    ANYONE = "every caller"
    READER = "the student, their advisors, and tokens that read every student"
    SHARED = "the student and their advisors"
    STUDENT = "the student alone"
    ADVISOR = "advisors, and tokens that read as one"
    ACTING_ADVISOR = "advisors, and tokens that act in an advisor's name"
    TEACHER = "teachers, for the students whom the sync says they teach"
    REPORT_READER = "tokens that read the dean's report"
    UPLOADER = "tokens that upload records"
    REGISTRAR = "tokens that both upload records and read every student"
    RUN_WATCHER = "tokens that start or publish runs"
    RUN_STARTER = "tokens that start runs"
    PUBLISHER = "tokens that publish runs"


@dataclass(frozen=True)
class Caller:
    """A launched person or a token. It is the `user` of an API request."""

    viewer: Viewer
    token: Token | None = None

    is_authenticated = True

    @classmethod
    def of(cls, token: Token) -> "Caller":
        advisor, themself = token.advisor, None
        if advisor:
            # An advisor who is also a student is not their own advisee, whether by page or by token.
            linked = Student.objects.filter(pk__in=Person.objects.filter(advisor=advisor).values("student"))
            themself = linked.first() or Student.objects.filter(moodle_user_id=advisor.moodle_user_id).first()
        return cls(replace(Viewer.of(Person(student=themself, advisor=advisor)), token_name=token.name), token)

    @property
    def student(self) -> Student | None:
        """A token is never a student."""
        return None if self.token else self.viewer.student

    @property
    def signature(self) -> str:
        """How uploads and runs name the token. It cannot be an admin's user name, which has no spaces."""
        return f"API token {self.token}"

    def students(self, audience: Audience) -> QuerySet[Student]:
        """Those whom the caller may name in an operation for this audience."""
        if audience == Audience.STUDENT:
            return Student.objects.filter(pk=self.student.pk) if self.student else Student.objects.none()
        if audience in (Audience.READER, Audience.REGISTRAR) and self.token and self.token.reads_students:
            return Student.objects.all()
        if audience in (Audience.READER, Audience.SHARED) and self.student:
            return visible_to(self.viewer)
        return advised_by(self.viewer)

    def admit(self, audience: Audience) -> None:
        """Refuses a caller outside the audience: a token with the permission it lacks, and a person with a plain 404."""
        if audience in (Audience.ADVISOR, Audience.ACTING_ADVISOR) and not self.viewer.advisor:
            raise NotFound
        if audience == Audience.TEACHER and not self.viewer.sees_teachers_page:
            raise NotFound
        token = self.token or Token(acts_as_advisor=True)
        granted = {
            Audience.ACTING_ADVISOR: token.acts_as_advisor,
            Audience.REPORT_READER: token.reads_report,
            Audience.UPLOADER: token.uploads_records,
            Audience.REGISTRAR: token.uploads_records and token.reads_students,
            Audience.RUN_WATCHER: token.starts_runs or token.publishes_runs,
            Audience.RUN_STARTER: token.starts_runs,
            Audience.PUBLISHER: token.publishes_runs,
        }
        if not granted.get(audience, True):
            raise PermissionDenied(f"This is for {audience.value}.") if self.token else NotFound()
