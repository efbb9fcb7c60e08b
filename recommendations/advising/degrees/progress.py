"""A student's degree progress. Pages and the API all take it from here.

Show the requirements with `{% include "degrees/_requirements.html" with outline=progress.outline %}`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.functional import cached_property

from recommendations.advising.degrees.approvals import approvable_nodes
from recommendations.advising.degrees.outline import Outline, outline_of, wording_for
from recommendations.advising.intentions.context import StudentContext, required_context_of
from recommendations.advising.intentions.records import StudentRecords
from recommendations.engine.degrees.academic import AlertKind, StandingStatus
from recommendations.engine.degrees.audit import Audit, Stage
from recommendations.engine.eligibility import Eligibility
from recommendations.records.models import Student
from recommendations.runs import histories, published

_ALREADY_HAPPENED = (AlertKind.NO_ATTEMPTS, AlertKind.DEADLINE_MISSED, AlertKind.PROBATION)


class AlertText(NamedTuple):
    """`happened` is False for a warning that comes ahead of the event."""

    kind: AlertKind
    text: str
    happened: bool


@dataclass(frozen=True, eq=False)
class DegreeProgress:
    """One student's audit, with the courses of their main plan as planned."""

    records: StudentRecords
    audit: Audit

    @property
    def credits(self) -> float:
        """All earned credits. A repeated course, and a pair of equivalents, count once."""
        return float(self.records.eligibility.credits[0])

    @property
    def credits_over_caps(self) -> float:
        """The earned credits that a cap of the degree leaves out."""
        return round(self.credits - self.audit.credits, 4)

    @property
    def credits_in_progress(self) -> float:
        """As recorded, also where the plan allows for a retake."""
        return self.records.eligibility.audit.credits_in_progress

    @property
    def truncated(self) -> bool:
        return self.records.truncated

    @property
    def average_text(self) -> str:
        average = self.audit.average
        return "" if average is None else wording_for(self.audit.catalogue).average(average)

    @property
    def standing(self) -> StandingStatus:
        return self.audit.academic.status

    @property
    def alerts(self) -> list[AlertText]:
        return alerts_of(self.records)

    @property
    def requirements_done(self) -> int:
        return sum(requirement.stage == Stage.DONE for requirement in self.audit.requirements)

    @property
    def has_approvable(self) -> bool:
        return any(approvable_nodes(self.audit.curricula)) or self.records.student.approvals.exists()

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.audit)


def alerts_of(records: StudentRecords) -> list[AlertText]:
    """Warnings about attempts, deadlines and probation, the gravest first. A recorded graduation settles them all."""
    words = wording_for(records.catalogue)
    alerts = () if records.graduated else records.eligibility.audit.academic.alerts
    return [AlertText(alert.kind, words.alert(alert), alert.kind in _ALREADY_HAPPENED) for alert in alerts]


def progress_of(student: Student, context: StudentContext | None = None) -> DegreeProgress:
    """Pass the student's `context` if you have it. An `InputError` if no records have been imported yet."""
    context = context or required_context_of(student)
    records, plan = context.records, context.intentions.main_plan
    return DegreeProgress(
        records, context.planner.check(context.planner.draft(plan)).audit if plan else records.eligibility.audit
    )


def earned_credits(student_ids: Collection[str]) -> dict[str, float]:
    """For a page of students at once, which needs no audit."""
    if not student_ids:
        return {}
    history = histories.history_of(*student_ids, run=published.current_run())
    return dict(zip(history.students.ids.tolist(), Eligibility(history).credits.tolist(), strict=True))
