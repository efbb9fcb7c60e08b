"""The dean's report. It names no student, and no figure in it is about fewer than `MIN_GROUP` of them.

A total counts the programmes that are large enough to show, and the others only if they are so together. So neither
this report nor a programme's own page can be subtracted from it to learn about a small group.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.utils import timezone

from recommendations.advising.casework.deans_report.cohorts import CohortRow, ProgrammeCohorts, cohort_figures
from recommendations.advising.casework.models import Baseline, FlagEpisode, ProgrammeFigures, ProgrammeLength
from recommendations.advising.casework.programme.report import FLAG_DAYS, largest_courses
from recommendations.advising.demand.report import CourseRow, demand_against_seats
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.models import Institution

COURSES_SHOWN = 10


class Reach(NamedTuple):
    """Students who were flagged in the last `FLAG_DAYS` days, and how many of them an advisor reached."""

    programme: str
    flagged: int
    reached: int


@dataclass(frozen=True)
class Report:
    """`blockers` lists `course_id`, `title` and `students`. A `pooled_` field has what is too small to show alone."""

    institution: str
    # The coming term, and when the records were last read. Blank and None before the first import.
    term: str
    read_at: datetime | None
    cohorts: list[CohortRow]
    programmes: list[ProgrammeCohorts]
    pooled_cohorts: list[CohortRow]
    blockers: list[dict[str, Any]]
    demand: list[CourseRow]
    reach: Reach | None
    reach_by_programme: list[Reach]
    pooled_reach: Reach | None


def deans_report() -> Report:
    stored = list(ProgrammeFigures.objects.values_list("programme", "cohorts", "blocking"))
    lengths = dict(ProgrammeLength.objects.values_list("programme", "semesters"))
    cohorts = cohort_figures({programme: cohorts for programme, cohorts, _ in stored}, lengths)
    term, read_at = Baseline.objects.values_list("term", "read_at").first() or ("", None)
    reach = _reach_by_programme()
    shown = [row for row in reach if row.flagged >= MIN_GROUP]
    pooled = _together([row for row in reach if row.flagged < MIN_GROUP])
    return Report(
        institution=Institution.objects.values_list("name", flat=True).first() or "",
        term=term,
        read_at=read_at,
        cohorts=cohorts.total,
        programmes=cohorts.programmes,
        pooled_cohorts=cohorts.pooled,
        blockers=_blockers([blocking for *_, blocking in stored]),
        demand=[row for row in demand_against_seats(most=COURSES_SHOWN) if row.expected >= MIN_GROUP],
        reach=_together([*shown, pooled] if pooled else shown),
        reach_by_programme=shown,
        pooled_reach=pooled,
    )


def _blockers(by_programme: list[dict[str, int]]) -> list[dict[str, Any]]:
    shown: dict[str, int] = defaultdict(int)
    small: dict[str, int] = defaultdict(int)
    for blocking in by_programme:
        for course_id, students in blocking.items():
            (shown if students >= MIN_GROUP else small)[course_id] += students
    for course_id, students in small.items():
        if students >= MIN_GROUP:
            shown[course_id] += students
    return largest_courses(shown, COURSES_SHOWN)


def _reach_by_programme() -> list[Reach]:
    episodes = FlagEpisode.objects.counted().filter(raised_at__gte=timezone.now() - timedelta(FLAG_DAYS))
    rows = episodes.values_list("programme").annotate(
        flagged=Count("flag__student", distinct=True),
        reached=Count("flag__student", distinct=True, filter=Q(contacted_at__isnull=False)),
    )
    return sorted(map(Reach._make, rows.order_by()))


def _together(rows: list[Reach]) -> Reach | None:
    total = Reach("", sum(row.flagged for row in rows), sum(row.reached for row in rows))
    return total if total.flagged >= MIN_GROUP else None
