"""Earned credits and grade averages. Eligibility, the degree audit and risk all take them from here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recommendations.engine.arrays import firsts, ranges
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.rows import ABSENT, IN_PROGRESS, TRANSFER, WAIVERS, WITHDRAWN, Records, Waivers
from recommendations.engine.vocabulary import WaiverKind


@dataclass(frozen=True, eq=False)
class Transcript:
    """What the records of `count` students add up to. Arrays have an entry per record unless they say otherwise.

    A course earns its credits once, or up to its `repeat_credits`. Of two equivalent courses the larger earns, and of
    two that preclude each other the one that was passed first. A waiver of kind `credited` earns as a pass would.
    """

    catalogue: Catalogue
    records: Records
    waivers: Waivers
    # The positions of the records in the order of student, course and time.
    by_course: np.ndarray
    count: int

    @property
    def credits(self) -> np.ndarray:
        """What the record is worth, whether or not it earns that."""
        return self.records.credits

    @property
    def earned(self) -> np.ndarray:
        return self._earned[: len(self.credits)]

    @property
    def earned_if_passed(self) -> np.ndarray:
        """The same, supposing that the courses in progress are passed."""
        return self._earned_if_passed[: len(self.credits)]

    @property
    def earned_by_waiver(self) -> np.ndarray:
        """An entry per waiver."""
        return self._earned[len(self.credits) :]

    @cached_property
    def total_earned(self) -> np.ndarray:
        """An entry per student."""
        return np.bincount(self._entries["student"], self._earned, self.count)

    @cached_property
    def total_if_passed(self) -> np.ndarray:
        """An entry per student."""
        return np.bincount(self._entries["student"], self._earned_if_passed, self.count)

    @cached_property
    def points(self) -> np.ndarray:
        """The grade as it enters averages: the worst for an absence, and NaN for a transfer or a withdrawal."""
        records = self.records
        points = np.where(records.settled & (records.status != WITHDRAWN), records.points, np.nan)
        return np.where(records.status == ABSENT, self.catalogue.institution.scale.worst, points)

    @cached_property
    def in_average(self) -> np.ndarray:
        """The record's weight in the average, by the institution's rule. 0 if it is left out."""
        records, institution = self.records, self.catalogue.institution
        rule, counted = institution.average, ~np.isnan(self.points)
        if rule.attempts == "passed":
            counted &= records.passed
        if rule.attempts != "all":
            rows = self.by_course[(counted & (self.catalogue.repeat_credits[records.course] == 0))[self.by_course]]
            merit = rows if rule.attempts == "latest" else institution.scale.quality(self.points[rows])
            rows = rows[np.lexsort((-merit, records.course[rows], records.student[rows]))]
            counted[rows] = firsts(records.student[rows], records.course[rows])
        return counted * (records.credits if rule.weighted else 1.0)

    @cached_property
    def average_weight(self) -> np.ndarray:
        """An entry per student."""
        return np.bincount(self.records.student, self.in_average, self.count)

    @cached_property
    def average(self) -> np.ndarray:
        """An entry per student, in points. NaN without any grade that counts."""
        total = np.bincount(self.records.student, self.in_average * np.nan_to_num(self.points), self.count)
        # Rounded only so far that the error of summing cannot put an average of exactly 2.0 below 2.0.
        return (total / np.where(self.average_weight > 0, self.average_weight, np.nan)).round(10)

    def meets(self, points: float) -> np.ndarray:
        """Whether the record is a pass with this grade or a better one. A pass without a grade is not."""
        records, institution = self.records, self.catalogue.institution
        good = institution.scale.quality(records.points) >= institution.scale.quality(points)
        return records.passed & (good | ((records.status == TRANSFER) & institution.transfers_meet_minimum))

    @cached_property
    def _entries(self) -> dict[str, np.ndarray]:
        """The records, followed by the waivers. Those of kind `credited` count as transfers, and no other counts."""
        records, waivers = self.records, self.waivers
        credited = waivers.kind == WAIVERS.index(WaiverKind.CREDITED)
        return {
            "student": np.concatenate([records.student, waivers.student]),
            "course": np.concatenate([records.course, waivers.course]),
            "status": np.concatenate([records.status, np.where(credited, TRANSFER, WITHDRAWN)]),
            "credits": np.concatenate([records.credits, self.catalogue.credits[waivers.course]]),
        }

    @cached_property
    def _earned(self) -> np.ndarray:
        return self._earning(self._entries["status"] <= TRANSFER)

    @cached_property
    def _earned_if_passed(self) -> np.ndarray:
        status = self._entries["status"]
        running = status == IN_PROGRESS
        return self._earning((status <= TRANSFER) | running) if running.any() else self._earned

    def _earning(self, passes: np.ndarray) -> np.ndarray:
        """What each entry earns if these are the passes."""
        student, course, status, credits = self._entries.values()
        rows = np.flatnonzero(passes)
        keys = student.astype(np.int64) * self.catalogue.size + course
        earned = credits * passes

        # Of several passes of one course, one that was taken here comes first, and then the one with most credits.
        cap = self.catalogue.repeat_credits[course]
        again = rows[pd.Index(keys[rows]).duplicated(keep=False) | (cap[rows] > 0)]
        if len(again):
            again = again[np.lexsort((-credits[again] * (cap[again] == 0), status[again], keys[again]))]
            before = pd.Series(credits[again]).groupby(keys[again]).cumsum().to_numpy() - credits[again]
            within_cap = (cap[again] - before).clip(0, credits[again])
            earned[again] = np.where(cap[again] > 0, within_cap, credits[again] * firsts(keys[again]))

        earned[self._outdone_by_equivalents(rows, keys)] = 0
        earned[self._precluded(rows)] = 0
        return earned

    def _outdone_by_equivalents(self, rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Those of `rows` whose student has also passed an equivalent course with more credits."""
        lesser, greater = self.catalogue.equivalent_pairs
        has_rival = np.zeros(self.catalogue.size, bool)
        has_rival[lesser] = has_rival[greater] = True
        rows = rows[has_rival[self._entries["course"][rows]]]
        course = self._entries["course"][rows]
        starts = np.searchsorted(lesser, course)
        lengths = np.searchsorted(lesser, course, "right") - starts
        rivals = np.repeat(keys[rows] - course, lengths) + greater[ranges(starts, lengths)]
        return np.repeat(rows, lengths)[np.isin(rivals, keys[rows])]

    def _precluded(self, rows: np.ndarray) -> list[int]:
        """Those of `rows` whose student had earned the credits of a course that precludes it before."""
        student, course, status, _ = self._entries.values()
        precluded, earning, lost = self.catalogue.precluded, set[tuple[int, int]](), []
        rows = rows[np.isin(course[rows], list(precluded))]
        rows = rows[np.argsort(status[rows] == IN_PROGRESS, kind="stable")]
        for row, who, what in zip(rows.tolist(), student[rows].tolist(), course[rows].tolist(), strict=True):
            if any((who, other) in earning for other in precluded[what]):
                lost.append(row)
            else:
                earning.add((who, what))
        return lost
