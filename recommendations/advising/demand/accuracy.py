"""How good past forecasts were."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max

from recommendations.engine.demand.ranges import CHECKED_FROM
from recommendations.runs.models import FirstForecast

TERMS_SHOWN = 4


@dataclass(frozen=True)
class PastForecast:
    term: str
    made_at: datetime
    expected: float
    enrolled: int
    # The errors of all courses, added up without their signs, as a share of `enrolled`.
    error: float
    # Of the courses that are large enough to judge, how many there were and how many fell within their interval.
    courses: int
    within_interval: int
    # For each of those, the forecast and the enrolment.
    points: list[tuple[float, int]]


class _Course(NamedTuple):
    expected: float
    low: float
    high: float
    enrolled: int


def past_forecasts() -> list[PastForecast]:
    """The latest term first."""
    terms = FirstForecast.objects.filter(enrolled__gt=0).values_list("term").annotate(made=Max("made_at"))
    return [_judged(term, made_at) for term, made_at in terms.order_by("-made")[:TERMS_SHOWN]]


def _judged(term: str, made_at: datetime) -> PastForecast:
    stored = FirstForecast.objects.filter(term=term).values_list("expected", "low", "high", "enrolled")
    rows = [_Course(expected, low, high, enrolled or 0) for expected, low, high, enrolled in stored]
    enrolled = sum(row.enrolled for row in rows)
    judged = [row for row in rows if row.expected + row.enrolled >= CHECKED_FROM]
    return PastForecast(
        term=term,
        made_at=made_at,
        expected=sum(row.expected for row in rows),
        enrolled=enrolled,
        error=sum(abs(row.expected - row.enrolled) for row in rows) / enrolled,
        courses=len(judged),
        within_interval=sum(row.low <= row.enrolled <= row.high for row in judged),
        points=[(row.expected, row.enrolled) for row in judged],
    )
