"""What advisors know, write and decide about one student."""

from datetime import date, datetime
from typing import Annotated, Any

from django.http import Http404

from recommendations.advising.casework.models import Assignment, Decision, Note, Summary
from recommendations.advising.casework.notes import actions
from recommendations.advising.casework.student import deciding, record
from recommendations.advising.casework.student.timeline import timeline_of
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.serializing import one_of
from recommendations.api.views.plans import Version
from recommendations.engine.errors import InputError
from recommendations.records.models import Student

_DECISIONS = [action for action in Decision.Action.values if action != Decision.Action.WITHDRAWN]


class RiskPoint:
    day: date
    term: str
    percent: int


class Risk:
    percent: int
    term: str
    reasons: list[str]
    reliability: str
    if_passed: int | None
    points: list[RiskPoint]


class Standing:
    current: bool
    on_leave: bool
    programme: str
    cohort: str
    semester: int


class CohortCredits:
    students: int
    quartiles: list[float]


class AssignedTo:
    advisor_id: int
    name: Annotated[str, {"source": "advisor"}]
    until: date | None


class MoodleActivity:
    course_id: str
    term: Annotated[str, {"source": "term_id"}]
    last_access: datetime | None
    running_total: float | None
    hidden_from_student: bool
    missed_items: int | None
    synced_at: datetime
    fresh: bool


class Overview:
    student_id: str
    standing: Standing | None
    assigned_to: AssignedTo | None
    risk: Risk | None
    cohort_credits: CohortCredits | None
    activity: list[MoodleActivity]


class Moment:
    at: datetime
    title: str
    by: str
    text: str


class DecisionRow:
    action: Decision.Action
    course: str
    reason: str
    by: Annotated[str, {"source": "actor_name"}]
    at: datetime


class NoteRow:
    id: int
    student_id: str
    flag_id: int | None
    author_name: str
    text: str
    shared: bool
    follow_up_on: date | None
    followed_up_at: datetime | None
    created_at: datetime
    version: int


class NoteVersion:
    editor_name: str
    text: str
    shared: bool
    follow_up_on: date | None
    at: datetime


class NoteHistory(NoteRow):
    versions: Annotated[list[NoteVersion], {"source": "versions.all"}]


class Case(Endpoint):
    @operation(Audience.ADVISOR, Overview)
    def get(self, student: Student) -> Any:
        """Where a student stands: risk with its reasons, cohort, activity in Moodle, and who looks after them."""
        summary = Summary.objects.filter(student=student).first()
        return {
            "student_id": student.pk,
            "standing": summary,
            "assigned_to": Assignment.objects.filter(student=student).select_related("advisor").first(),
            "risk": record.risk_of(student),
            "cohort_credits": record.cohort_credits(summary),
            "activity": record.activity_of(student),
        }


class Timeline(Endpoint):
    @operation(Audience.ADVISOR, Moment, paged=True)
    def get(self, student: Student) -> Any:
        """What has been said and done about a student, the newest first."""
        return self.page(timeline_of(student))


class Decisions(Endpoint):
    @operation(Audience.ADVISOR, DecisionRow, paged=True)
    def get(self, student: Student) -> Any:
        """The log of decisions, the newest first. Those in force are in the advice, under `staff`."""
        return self.page(student.decisions.order_by("-pk"))

    @operation(Audience.ACTING_ADVISOR, DecisionRow, status=201)
    def post(
        self,
        student: Student,
        action: Annotated[str, one_of(_DECISIONS)],
        course_id: str,
        reason: str,
        replaces: str = "",
    ) -> Any:
        """Recommend or exclude a course, or grant a waiver. The student sees the reason.

        A `substitute` names the required course in `replaces`.
        """
        return deciding.decide(self.viewer, student.pk, action, course_id, reason, replaces)

    @operation(Audience.ACTING_ADVISOR)
    def delete(self, student: Student, course_id: str = "", waiver_id: int | None = None) -> None:
        """Withdraw a waiver, or the recommendation or exclusion of a course."""
        if bool(course_id) == (waiver_id is not None):
            raise InputError("Give either course_id or waiver_id.")
        if not deciding.withdraw(self.viewer, student.pk, course_id, waiver_id):
            raise Http404


class Notes(Endpoint):
    @operation(Audience.ADVISOR, NoteRow, paged=True)
    def get(self, student: Student) -> Any:
        """The notes on a student, private and shared, the newest first."""
        return self.page(student.notes.all())

    @operation(Audience.ACTING_ADVISOR, NoteHistory, status=201)
    def post(
        self,
        student: Student,
        text: str,
        shared: bool = False,
        follow_up_on: date | None = None,
        flag_id: int | None = None,
    ) -> Any:
        """Write a note. The student reads it only if it is `shared`."""
        return actions.add_note(self.viewer, student.pk, text, shared, follow_up_on, flag_id)


class OneNote(Endpoint):
    @operation(Audience.ADVISOR, NoteHistory)
    def get(self, note: Note) -> Any:
        """A note, with each of its versions."""
        return note

    @operation(Audience.ACTING_ADVISOR, NoteHistory)
    def put(self, note: Note, version: Version, text: str, shared: bool, follow_up_on: date | None) -> Any:
        """Edit a note."""
        return actions.edit_note(self.viewer, note.pk, version, text, shared, follow_up_on)


class FollowedUp(Endpoint):
    @operation(Audience.ACTING_ADVISOR, NoteHistory)
    def post(self, note: Note) -> Any:
        """Mark a note's follow-up as done."""
        return actions.finish_follow_up(self.viewer, note.pk)
