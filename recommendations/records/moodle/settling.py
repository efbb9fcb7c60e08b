"""The registrar's list of doubtful results: a sync fills it, and a decision becomes the student's record."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records import changes
from recommendations.records.models import Record
from recommendations.records.moodle.grading import Result
from recommendations.records.moodle.models import DoubtfulResult
from recommendations.records.moodle.offerings import PENDING, MoodleOffering
from recommendations.records.moodle.results import Verdict

Decision = DoubtfulResult.Decision
# The registrar's own result always wins over Moodle's, and so over a decision about Moodle's.
_REPLACEABLE = Q(source=Record.Source.MOODLE) | Q(status__in=PENDING)


def doubtful_results() -> QuerySet[DoubtfulResult]:
    """Those that no import has overtaken. The ones with a blank `decision` are waiting."""
    own = Record.objects.filter(student=OuterRef("student"), term=OuterRef("term"), course=OuterRef("course"))
    return DoubtfulResult.objects.filter(Exists(own.filter(_REPLACEABLE)))


def settle(ids: Collection[int], decision: str, by: str) -> list[DoubtfulResult]:
    """Returns those that were settled: a total can be accepted only where Moodle has one."""
    with changes.exclusive():
        chosen = doubtful_results().filter(pk__in=ids)
        settled = list(chosen.exclude(status=Status.UNKNOWN) if decision == Decision.ACCEPT else chosen)
        for doubtful in settled:
            doubtful.decision, doubtful.decided_by, doubtful.decided_at = decision, by, timezone.now()
            doubtful.save()
            key = {"student": doubtful.student_id, "term": doubtful.term_id, "course": doubtful.course_id}
            records = Record.objects.filter(_REPLACEABLE, **key)
            latest = records.filter(pk__in=records.order_by("-attempt").values("pk")[:1])
            latest.update(**_decided(doubtful)._asdict(), source=Record.Source.MOODLE)
        if settled:
            changes.announce("edit", {doubtful.student_id for doubtful in settled}, catalogue=False)
    return settled


def store_doubts(offering: MoodleOffering, verdicts: Mapping[str, Verdict]) -> dict[str, Result]:
    """Bring the list up to date for these students, and return the results that earlier decisions give.

    A decision holds for as long as the gradebook says what it said then. A mark that comes later replaces it.
    """
    stored = {
        row.student_id: row for row in DoubtfulResult.objects.filter(**offering.key) if row.student_id in verdicts
    }
    standing = {student: row for student, row in stored.items() if _is_unchanged(row, verdicts[student])}
    if outdated := [row.pk for student, row in stored.items() if student not in standing]:
        DoubtfulResult.objects.filter(pk__in=outdated).delete()
    DoubtfulResult.objects.bulk_create(
        DoubtfulResult(**offering.key, student_id=student, reason=verdict.doubt, **verdict.as_it_stands._asdict())
        for student, verdict in verdicts.items()
        if verdict.doubt and student not in standing
    )
    return {student: _decided(row) for student, row in standing.items() if row.decision}


def _is_unchanged(row: DoubtfulResult, verdict: Verdict) -> bool:
    same_total = (row.grade, row.status) == verdict.as_it_stands
    # A teacher may rename an item, which changes the reason's words and nothing else.
    return bool(verdict.doubt) and same_total and (bool(row.decision) or row.reason == verdict.doubt)


def _decided(row: DoubtfulResult) -> Result:
    return (
        Result(row.grade, Status(row.status)) if row.decision == Decision.ACCEPT else Result("", Status(row.decision))
    )
