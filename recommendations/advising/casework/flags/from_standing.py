"""Flags for attempts, deadlines and probation. They restate the degree audit's alerts, which students see too."""

import hashlib
from collections.abc import Iterator, Sequence

from recommendations.advising.casework.flags import urgency
from recommendations.advising.casework.flags.from_records import finding_for
from recommendations.advising.casework.flags.reconciling import Finding
from recommendations.advising.casework.models import Flag
from recommendations.engine.degrees.academic import AcademicStanding, Alert, AlertKind
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.eligibility import Eligibility

KINDS = (Flag.Kind.LAST_ATTEMPT, Flag.Kind.DEADLINE, Flag.Kind.PROBATION)


def findings(eligibility: Eligibility, standings: Sequence[AcademicStanding]) -> Iterator[Finding]:
    """`standings` has an entry for each student of the block."""
    for student, standing in enumerate(standings):
        for alert in standing.alerts:
            if alert.course_id:
                yield _attempts(eligibility, student, alert)
            elif alert.kind in (AlertKind.DEADLINE_NEAR, AlertKind.DEADLINE_MISSED):
                yield _deadline(eligibility, student, alert)
            else:
                yield _probation(eligibility, student, alert)


def _attempts(eligibility: Eligibility, student: int, alert: Alert) -> Finding:
    catalogue = eligibility.catalogue
    at = (student, catalogue.index[alert.course_id])
    if alert.bars:
        code = "barred_by_attempts"
    elif alert.kind == AlertKind.NO_ATTEMPTS and not (eligibility.taking[at] or eligibility.registered[at]):
        code = "no_attempts"
    else:
        code = "barring_attempt" if catalogue.institution.barred_after_last_attempt else "last_attempt"
        code += "_running" if eligibility.taking[at] else ""
    reason = {"code": code, "values": {"course": catalogue.title(alert.course_id)}}
    return finding_for(
        eligibility.history,
        student,
        Flag.Kind.LAST_ATTEMPT,
        reason,
        alert.course_id,
        urgency=urgency.STANDING[code],
        severity=alert.amount,
    )


def _deadline(eligibility: Eligibility, student: int, alert: Alert) -> Finding:
    code = alert.kind.value
    reason = {"code": code, "values": {"requirement": alert.requirement, "term": alert.term}}
    # The two names together can be longer than a flag's subject.
    subject = hashlib.sha256(f"{alert.programme}: {alert.requirement}".encode()).hexdigest()[:32]
    return finding_for(
        eligibility.history,
        student,
        Flag.Kind.DEADLINE,
        reason,
        subject,
        urgency=urgency.STANDING[code],
        severity=float(alert.bars),
    )


def _probation(eligibility: Eligibility, student: int, alert: Alert) -> Finding:
    code, history = alert.kind.value, eligibility.history
    # Rounded as the student's page rounds it, so that 1.999 does not read as the 2 that it misses.
    average = float(Wording(eligibility.catalogue).average(alert.amount))
    reason = {"code": code, "values": {"average": average, "limit": alert.limit}}
    return finding_for(
        history,
        student,
        Flag.Kind.PROBATION,
        reason,
        occasion=history.term,
        urgency=urgency.STANDING[code],
        severity=float(alert.kind == AlertKind.PROBATION),
    )
