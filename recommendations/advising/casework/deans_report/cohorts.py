"""Retention and graduation by entry cohort, for each programme and for all together.

Every figure is about at least `MIN_GROUP` entrants. The smaller cohorts of a term are pooled, and left out if even the
pool is too small. A total is the sum of the rows that are shown, so subtracting them from it gives nothing away.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from recommendations.advising.casework.screening.cohorts import Cohort
from recommendations.engine.vocabulary import MIN_GROUP

# The length that is assumed, and marked as such, for a programme that has neither a study plan nor a stated length.
ASSUMED_SEMESTERS = 8


@dataclass(frozen=True)
class CohortRow:
    """A figure is None until that much time has passed, and the median also while there are too few graduates."""

    cohort: str
    students: int
    stayed: list[int]
    # None where the row has programmes of different lengths.
    plan_semesters: int | None
    graduated_on_time: int | None
    # Within one and a half times the plan's length.
    graduated_in_extra_time: int | None
    # Of those who have graduated so far.
    median_semesters: float | None


@dataclass(frozen=True)
class ProgrammeCohorts:
    programme: str
    length_is_assumed: bool
    cohorts: list[CohortRow]

    @property
    def latest_retention(self) -> CohortRow | None:
        """The newest cohort that has reached its third semester."""
        return _latest(row for row in self.cohorts if len(row.stayed) > 1)

    @property
    def latest_on_time(self) -> CohortRow | None:
        return _latest(row for row in self.cohorts if row.graduated_on_time is not None)

    @property
    def latest_extra_time(self) -> CohortRow | None:
        return _latest(row for row in self.cohorts if row.graduated_in_extra_time is not None)


class CohortFigures(NamedTuple):
    total: list[CohortRow]
    programmes: list[ProgrammeCohorts]
    # The cohorts that are too small to show alone, pooled by term.
    pooled: list[CohortRow]


class _Part(NamedTuple):
    cohort: Cohort
    length: int


def cohort_figures(stored: Mapping[str, list[Cohort]], lengths: Mapping[str, int]) -> CohortFigures:
    """Both arguments go by programme. `lengths` are the stated ones, which win over the study plans'."""
    # Records that name no graduate at all would make every rate a false zero.
    has_graduates = any(any(one["graduates"]) for cohorts in stored.values() for one in cohorts)
    small: dict[int, list[_Part]] = defaultdict(list)
    shown: dict[int, list[_Part]] = defaultdict(list)
    programmes = []
    for programme, cohorts in sorted(stored.items()):
        rows = []
        for cohort in cohorts:
            part = _Part(cohort, lengths.get(programme) or cohort["plan_semesters"] or ASSUMED_SEMESTERS)
            if cohort["students"] >= MIN_GROUP:
                rows.append(_row([part], has_graduates))
            (shown if cohort["students"] >= MIN_GROUP else small)[cohort["order"]].append(part)
        if rows:
            is_assumed = programme not in lengths and not all(one["plan_semesters"] for one in cohorts)
            programmes.append(ProgrammeCohorts(programme, is_assumed, rows))
    pooled = []
    for order, parts in sorted(small.items()):
        if sum(part.cohort["students"] for part in parts) >= MIN_GROUP:
            pooled.append(_row(parts, has_graduates))
            shown[order] += parts
    return CohortFigures([_row(parts, has_graduates) for _order, parts in sorted(shown.items())], programmes, pooled)


def _row(parts: Sequence[_Part], has_graduates: bool) -> CohortRow:
    """`parts` entered in the same term."""

    def graduated_within(times: float) -> int | None:
        limits = [(part.cohort, int(times * part.length)) for part in parts]
        if not has_graduates or any(cohort["semesters_over"] < limit for cohort, limit in limits):
            return None
        return sum(sum(cohort["graduates"][: limit + 1]) for cohort, limit in limits)

    on_time, lengths = graduated_within(1), {part.length for part in parts}
    taken = [number for part in parts for number, count in enumerate(part.cohort["graduates"]) for _ in range(count)]
    return CohortRow(
        cohort=parts[0].cohort["cohort"],
        students=sum(part.cohort["students"] for part in parts),
        stayed=[sum(counts) for counts in zip(*(part.cohort["stayed"] for part in parts), strict=True)],
        plan_semesters=lengths.pop() if len(lengths) == 1 else None,
        graduated_on_time=on_time,
        graduated_in_extra_time=graduated_within(1.5),
        median_semesters=median(taken) if on_time is not None and len(taken) >= MIN_GROUP else None,
    )


def _latest(rows: Iterable[CohortRow]) -> CohortRow | None:
    return [None, *rows][-1]
