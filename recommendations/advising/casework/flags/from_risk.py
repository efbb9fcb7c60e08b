"""Flags from the published run's risk model, and each student's risk over time."""

from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.models import DateField, Exists, F, IntegerField, OuterRef, Q, Subquery, Value
from django.db.models.functions import Cast, Floor, Greatest, Least
from django.utils import timezone

from recommendations.advising.casework.flags import urgency
from recommendations.advising.casework.flags.reasons import ALL_BUT_GONE, COLLAPSE
from recommendations.advising.casework.flags.reconciling import Finding, departed, flags_lock, for_students, reconcile
from recommendations.advising.casework.models import AdvisedSet, Flag, FlagEpisode, Lot, Lottery, RiskPoint
from recommendations.records.models import Student
from recommendations.runs.models import Run
from recommendations.runs.published import risks

# A smaller move, in percentage points, is the noise of retraining and gets no point of its own.
LEAST_MOVE = 2
# From this risk on, a flag is shown in red.
URGENT_RISK = 0.5
# What a collapse adds to a flag's severity, so that it reopens a closed flag whatever the figure does.
COLLAPSE_SEVERITY = 0.2


def percent(risk: float) -> int:
    """Never 0 or 100, which would read as a certainty."""
    return min(max(int(risk * 100 + 0.5), 1), 99)


def urgent() -> Q:
    """A filter on risks for those whose flag must never depend on a lot."""
    return Q(risk__gte=URGENT_RISK) | Q(pk__in=risks().filter(reasons__0__code=COLLAPSE).values("pk"))


@flags_lock()
def refresh(students: Collection[str] | None = None) -> None:
    flagged = for_students(risks(), students).filter(~departed(), _to_flag())
    findings = [
        Finding(
            student_id,
            Flag.Kind.RISK,
            "",
            programme,
            {"code": "risk", "values": {"percent": percent(risk), "reasons": reasons}},
            urgency=_urgency(risk, _first_code(reasons)),
            severity=risk + COLLAPSE_SEVERITY * (_first_code(reasons) == COLLAPSE),
            occasion=term,
        )
        for student_id, programme, risk, reasons, term in flagged.values_list(
            "student", "programme", "risk", "reasons", "run__term"
        )
    ]
    reconcile([Flag.Kind.RISK], findings, students)


def _to_flag() -> Q:
    """Those whom the run flags, except that a lot decides for a student who has one, unless their case turns urgent."""
    if not Lottery.objects.filter(enabled=True).exists():
        return Q(flagged=True)
    lots = Lot.objects.filter(student=OuterRef("student"), term=OuterRef("run__term"))
    return Q(Exists(lots.filter(flagged=True))) | Q(flagged=True) & (Q(~Exists(lots)) | urgent())


def _first_code(reasons: list[dict[str, Any]]) -> str:
    return reasons[0]["code"] if reasons else ""


def _urgency(risk: float, first_reason: str) -> float:
    return urgency.of_risk(risk, all_but_gone=first_reason in ALL_BUT_GONE, collapsed=first_reason == COLLAPSE)


def forget_opted_out(students: Collection[str] | None = None) -> None:
    """Delete the risk figures that casework keeps of students who have opted out. Notes on their flags stay."""
    opted_out = for_students(Student.objects.filter(no_risk=True), students, "pk")
    RiskPoint.objects.filter(student__in=opted_out).delete()
    Lot.objects.filter(student__in=opted_out).delete()
    AdvisedSet.objects.filter(student__in=opted_out).exclude(risk=None).update(risk=None)
    # The model's flag quotes the figure, and so does its history.
    Flag.objects.filter(student__in=opted_out, kind=Flag.Kind.RISK).delete()
    FlagEpisode.objects.filter(flag__student__in=opted_out).exclude(risk=None).update(risk=None)


def record_risk_points(run: Run, students: Collection[str] | None = None) -> None:
    """Add today's point for those whose risk has moved. One INSERT … SELECT does it, since a run has a row per student."""
    points = RiskPoint.objects.filter(student=OuterRef("student"))
    for_students(RiskPoint.objects.filter(day=timezone.localdate(), term=run.term), students).delete()
    latest = RiskPoint.objects.filter(student=OuterRef(OuterRef("student"))).order_by("-pk").values("pk")[:1]
    figure = OuterRef("figure")
    unmoved = points.filter(
        pk=Subquery(latest), term=run.term, percent__gt=figure - LEAST_MOVE, percent__lt=figure + LEAST_MOVE
    )
    rows = (
        for_students(risks(), students)
        .annotate(figure=Least(Greatest(Cast(Floor(F("risk") * 100 + 0.5), IntegerField()), 1), 99))
        .filter(~Exists(unmoved))
        # Sorting makes the database select all rows before it inserts any. Otherwise a first run would scan the growing
        # table once for each student.
        .order_by("figure")
        .values_list("student", "programme", "figure", Value(run.term), Value(timezone.localdate(), DateField()))
    )
    select, parameters = rows.query.sql_with_params()
    with connection.cursor() as cursor:
        columns = "student_id, programme, percent, term, day"
        cursor.execute(f"INSERT INTO {RiskPoint._meta.db_table} ({columns}) {select}", parameters)
