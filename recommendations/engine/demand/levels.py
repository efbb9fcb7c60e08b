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
    """One term's number of students at each level. The other two count them in tables of levels × courses."""

    students: np.ndarray
    takers: sparse.csr_array
    # Those who had passed the course before the term, and did not take it again.
    done: sparse.csr_array

    @property
    def ran(self) -> np.ndarray:
        """For each course, whether anyone took it."""
        return self.takers.sum(axis=0) > 0

    def could_take(self, levels: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """For pairs of a level and a course, the students who still had the course before them."""
        return self.students[levels] - self.done[levels, courses] if len(levels) else np.zeros(0)


class Enrolments:
    """The counts of the history's terms."""

    def __init__(self, history: History) -> None:
        self._history = history
        # Students are forecast by their coming semester, so a summer session is counted under the semester after it.
        records = history.records
        follows_semester = ~history.regular[records.term] & (history.students.start[records.student] < records.term)
        self._level = level_of(history.record_programme, history.record_semester + follows_semester)
        self._shape = (len(history.catalogue.programmes) * SEMESTERS, history.catalogue.size)
        self._counts: dict[int, TermCounts] = {}

    def of_term(self, term: int) -> TermCounts:
        if term not in self._counts:
            history, records = self._history, self._history.records
            then = records.attended & (records.term == term)
            students, first_record = np.unique(records.student[then], return_index=True)
            members = sparse.csr_array(
                (np.ones(len(students)), (self._level[then][first_record], students)), (self._shape[0], len(history))
            )
            took, passed = history.matrix(then).sign(), history.matrix(records.passed & (records.term < term)).sign()
            self._counts[term] = TermCounts(
                members.sum(axis=1), members @ took, members @ (passed - passed.multiply(took))
            )
        return self._counts[term]

    def like_terms(self, term: int) -> list[tuple[int, float]]:
        """The recent terms that tell about `term`, each with what it counts for. The most telling comes first."""
        history, calendar = self._history, self._history.calendar
        before = [int(t) for t in history.begun[::-1] if t < term]
        # The first summer session has only regular terms to go by.
        earlier = [t for t in before if calendar.regular[t] == calendar.regular[term]] or before
        same = [t for t in earlier if calendar.seasons[t] == calendar.seasons[term]]
        others = [t for t in earlier if t not in same]
        return [*zip(same, SAME_SEASON, strict=False), *zip(others, OTHER_SEASON, strict=False)]

    def ran_a_year_before(self, term: int) -> np.ndarray:
        """For each course, whether anyone took it in the latest earlier term of the same season."""
        seasons = self._history.calendar.seasons
        for earlier, _ in self.like_terms(term):
            if seasons[earlier] == seasons[term]:
                return self.of_term(earlier).ran
        return np.zeros(self._shape[1], bool)

    def shares(self, term: int) -> sparse.csr_array:
        """Levels × courses: of the students who had not passed a course, the share who took it when it ran lately."""
        terms = [(self.of_term(earlier), weight) for earlier, weight in self.like_terms(term)]
        takers = sum((weight * counts.takers for counts, weight in terms), sparse.csr_array(self._shape)).tocoo()
        # Half a student more keeps a level of one student from taking everything for certain.
        students = np.full(takers.nnz, 0.5)
        for counts, weight in terms:
            students += weight * counts.could_take(takers.row, takers.col) * counts.ran[takers.col]
        return sparse.csr_array((takers.data / students, (takers.row, takers.col)), self._shape)
