"""The facts about one student, as plain values. The caller has applied the scope."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommendations.advising.casework.flags.from_risk import percent
from recommendations.advising.casework.flags.reasons import risk_sentences
from recommendations.advising.casework.flags.reconciling import departed
from recommendations.advising.casework.models import ProgrammeFigures, RiskPoint, Summary
from recommendations.engine.risk.reliability import reliability
from recommendations.engine.vocabulary import Status
from recommendations.records.models import RunningTotal, Source, Student
from recommendations.records.moodle.freshness import fresh_activity
from recommendations.records.moodle.models import Activity
from recommendations.records.stored import catalogue_tables
from recommendations.runs import published

STATUSES = {
    Status.PASSED: _("Passed"),
    Status.FAILED: _("Failed"),
    Status.ABSENT: _("Absent"),
    Status.WITHDRAWN: _("Withdrawn"),
    Status.TRANSFER: _("Transferred"),
    Status.IN_PROGRESS: _("In progress"),
    Status.REGISTERED: _("Registered"),
    Status.UNKNOWN: _("No result"),
}


@dataclass(frozen=True)
class Risk:
    """Figures are per cent. `if_passed` is the scenario that the recommended set is passed."""

    percent: int
    term: str
    reasons: list[str]
    reliability: str
    if_passed: int | None
    points: list[RiskPoint]


def transcript_of(student: Student) -> list[tuple[str, list[dict[str, Any]]]]:
    """Each term, the oldest first, with its attempts."""
    terms = defaultdict(list)
    for row in student.records.order_by("course_id").values("term", "course", "course__title", "grade", "status"):
        terms[row["term"]].append(dict(row, label=STATUSES[Status(row["status"])]))
    position = catalogue_tables().calendar.position if terms else {}
    return sorted(terms.items(), key=lambda item: position.get(item[0], len(position)))


def risk_of(student: Student) -> Risk | None:
    """None where risk is off, the student has opted out or left, or the published run has no figure."""
    row, run = published.risks().filter(~departed(), student=student).first(), published.current_run()
    if row is None or run is None:
        return None
    group = reliability(published.card_of(run), row.risk)
    return Risk(
        percent(row.risk),
        run.term,
        risk_sentences(row.reasons),
        group.sentence(gettext) if group else "",
        None if row.risk_if_passed is None else percent(row.risk_if_passed),
        list(RiskPoint.objects.shown().filter(student=student).order_by("pk")),
    )


def cohort_credits(summary: Summary | None) -> dict[str, Any] | None:
    """The `students` and `quartiles` of the student's cohort; None where it is too small to show."""
    figures = ProgrammeFigures.objects.filter(pk=summary.programme).first() if summary else None
    return figures.credits.get(summary.cohort) if figures and summary else None


def imported_totals_of(student: Student) -> list[RunningTotal]:
    """The latest running total of each course in progress, where it came from a file and not from Moodle."""
    taking = student.records.filter(status=Status.IN_PROGRESS, term=OuterRef("term"), course=OuterRef("course"))
    totals = student.running_totals.filter(Exists(taking), source=Source.REGISTRAR).select_related("course")
    return list({total.course_id: total for total in totals.order_by("course_id", "as_of")}.values())


def activity_of(student: Student) -> QuerySet[Activity]:
    """Their running Moodle courses. Those that are not `fresh` are shown as stale."""
    ended = student.records.filter(~Q(status=Status.IN_PROGRESS), term=OuterRef("term"), course=OuterRef("course"))
    running = student.activity.filter(~Exists(ended)).select_related("course").order_by("course_id")
    return running.annotate(fresh=Exists(fresh_activity().filter(pk=OuterRef("pk"))))
