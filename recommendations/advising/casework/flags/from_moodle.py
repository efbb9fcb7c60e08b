"""Flags from what students do in running Moodle courses. Only fresh data counts."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from recommendations.advising.casework.flags import urgency
from recommendations.advising.casework.flags.reconciling import Finding, flags_lock, for_students, reconcile
from recommendations.advising.casework.models import Flag
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.models import Institution
from recommendations.records.moodle.freshness import fresh_activity
from recommendations.records.moodle.models import Activity

# Both are counted back from the sync, so that a sync that is late makes nobody look idle.
IDLE = timedelta(days=14)
LATELY = timedelta(days=7)
_OWN = ("student", "student__summary__programme", "course", "course__title", "term")


@flags_lock()
def refresh(students: Collection[str] | None = None) -> None:
    studying = for_students(fresh_activity(), students).filter(
        student__summary__current=True, student__summary__on_leave=False
    )
    findings = [*_inactive(studying), *_low_totals(studying)]
    # So far a finding's urgency is only the strength of its own sign.
    signs = Counter(finding.student_id for finding in findings)
    findings = [f._replace(urgency=urgency.of_moodle_sign(signs[f.student_id], f.urgency)) for f in findings]
    reconcile([Flag.Kind.INACTIVE, Flag.Kind.LOW_TOTAL], findings, students)


def _inactive(activity: QuerySet[Activity]) -> Iterator[Finding]:
    """Judged against the class, so that a holiday, or a course that makes no use of Moodle, flags nobody."""
    begun = Q(course_started_at=None) | Q(course_started_at__lte=F("synced_at") - IDLE)
    idle = activity.alias(since=Coalesce("last_access", "course_started_at")).filter(
        begun, last_access_known=True, since__lte=F("synced_at") - IDLE
    )
    rows = list(idle.exclude(completed=True).values_list(*_OWN, "last_access"))
    if not rows:
        return
    classes = (
        fresh_activity()
        .filter(course__in={row[2] for row in rows}, last_access_known=True)
        .values("course", "term")
        .annotate(size=Count("pk"), active=Count("pk", filter=Q(last_access__gte=F("synced_at") - LATELY)))
    )
    busy = {(c["course"], c["term"]) for c in classes if c["size"] >= MIN_GROUP and 2 * c["active"] > c["size"]}
    for student_id, programme, course_id, title, term, last_access in rows:
        if (course_id, term) in busy:
            day = {"day": timezone.localdate(last_access).isoformat()} if last_access else {}
            reason = {"code": "inactive" if day else "never_opened", "values": {"course": title or course_id, **day}}
            occasion = day.get("day", term)
            yield Finding(student_id, Flag.Kind.INACTIVE, course_id, programme, reason, urgency=0.5, occasion=occasion)


def _low_totals(activity: QuerySet[Activity]) -> Iterator[Finding]:
    if (institution := Institution.objects.first()) is None:
        return
    scale = institution.scale
    short = Q(running_total__lt=scale.passing) if scale.best > scale.worst else Q(running_total__gt=scale.passing)
    for student_id, programme, course_id, title, term, total in activity.filter(short).values_list(
        *_OWN, "running_total"
    ):
        gap = scale.quality(scale.passing) - scale.quality(total)
        values = {"course": title or course_id, "total": round(total, 2), "passing": scale.passing}
        reason = {"code": "low_total", "values": values}
        yield Finding(
            student_id,
            Flag.Kind.LOW_TOTAL,
            course_id,
            programme,
            reason,
            urgency=min(gap, 1),
            severity=gap,
            occasion=term,
        )
