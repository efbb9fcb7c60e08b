"""What students usually take at each *level*, which is a programme and a semester of study."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.history import History

# Later semesters share one level.
SEMESTERS = 10
# What a term counts for: the latest of the same season and the one before it, then the same for other seasons.
SAME_SEASON, OTHER_SEASON = (1, 0.4), (0.6, 0.25)


def level_of(programme: np.ndarray, semester: np.ndarray) -> np.ndarray:
    return programme * SEMESTERS + semester.clip(max=SEMESTERS) - 1


class TermCounts(NamedTuple):
    """One term's number of students at each level, and of `takers` (levels × courses)."""

    students: np.ndarray
    takers: sparse.csr_array


class Enrolments:
    """The counts of the history's terms."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._level = level_of(history.record_programme, history.record_semester)
        self._shape = (len(history.catalogue.programmes) * SEMESTERS, history.catalogue.size)
        self._counts: dict[int, TermCounts] = {}

    def of_term(self, term: int) -> TermCounts:
        if term not in self._counts:
            records = self._history.records
            rows = np.flatnonzero(records.attended & (records.term == term))
            level = self._level[rows]
            one_per_student = np.unique(records.student[rows], return_index=True)[1]
            self._counts[term] = TermCounts(
                np.bincount(level[one_per_student], minlength=self._shape[0]),
                sparse.csr_array((np.ones(len(rows)), (level, records.course[rows])), self._shape),
            )
        return self._counts[term]

    def like_terms(self, term: int) -> list[tuple[int, float]]:
        """The recent terms that tell about `term`, each with what it counts for. The most telling comes first."""
        history, calendar = self._history, self._history.calendar
        earlier = [int(t) for t in history.begun[::-1] if t < term and calendar.regular[t] == calendar.regular[term]]
        same = [t for t in earlier if calendar.seasons[t] == calendar.seasons[term]]
        others = [t for t in earlier if t not in same]
        return [*zip(same, SAME_SEASON, strict=False), *zip(others, OTHER_SEASON, strict=False)]

    def shares(self, term: int) -> sparse.csr_array:
        """Levels × courses: the share of the students who took a course lately, in the terms in which it ran."""
        terms = [(self.of_term(earlier), weight) for earlier, weight in self.like_terms(term)]
        takers = sum((weight * counts.takers for counts, weight in terms), sparse.csr_array(self._shape)).tocoo()
        # Half a student more keeps a level of one student from taking everything for certain.
        students = np.full(takers.nnz, 0.5)
        for counts, weight in terms:
            students += weight * counts.students[takers.row] * (counts.takers.sum(axis=0) > 0)[takers.col]
        return sparse.csr_array((takers.data / students, (takers.row, takers.col)), self._shape)
