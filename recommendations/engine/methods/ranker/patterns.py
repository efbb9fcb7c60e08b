"""What was usual before a term: how often each course was taken, by whom, and how it went."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from recommendations.engine.arrays import firsts, places
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods.ranker import pools
from recommendations.engine.papers import hybrid
from recommendations.engine.rows import Records, take
from recommendations.engine.sampling import redrawn, student_draws
from recommendations.engine.storage import State

# A programme's pool (see `pools.py`) covers at most this many courses.
POOL_COURSES = 160
# The students per term in all pools together, and the least and the most in one.
POOL_STUDENTS, POOL_LEAST, POOL_MOST = 9_000, 60, 700
TERMS = len(pools.RECENCY)


class RecentTerms:
    """The history's recent terms, as training needs them.

    For `pending_share` of the students, the results of the term before each are hidden.
    """

    def __init__(self, history: History, terms: int, pending_share: float, threads: Executor) -> None:
        self.terms = history.past_terms[-(terms + TERMS) :].tolist()
        self.pending_share = pending_share
        self.history = history = history.select(history.last_term >= min(self.terms, default=0))
        records = history.records
        recent = records.attended & np.isin(records.term, self.terms)
        self._records: Records = take(records, recent)
        self._programme = history.record_programme[recent]
        self._cells = _Counts.of(self._records, self._programme, history.record_semester[recent])
        self.draws = student_draws(history, with_grades=False)
        self._courses = self._common_courses()
        self._student_terms = dict(zip(self.terms, threads.map(self._student_terms_in, self.terms), strict=True))

    def attending(self, term: int) -> np.ndarray:
        return np.unique(self._records.student[self._records.term == term])

    def blocks(self, term: int, students: np.ndarray) -> Iterator[tuple[np.ndarray, Eligibility, np.ndarray]]:
        """Blocks of these students: who they are, where they stood before `term`, and a mask of what they then took."""
        size = self.history.catalogue.block_size
        students = students[np.argsort(self.history.programme[students], kind="stable")]
        for start in range(0, len(students), size):
            some = students[start : start + size]
            block = self.history.select(some)
            pending = redrawn(self.draws[some], -2) < round(self.pending_share, 1)
            eligibility, records = Eligibility(block.at(term, pending)), block.records
            took = np.zeros(eligibility.eligible.shape, bool)
            then = (records.term == term) & records.attended
            took[records.student[then], records.course[then]] = True
            yield some, eligibility, took

    def patterns(self, term: int) -> State:
        """From the terms before `term` alone."""
        earlier = [t for t in reversed(self.terms) if t < term][:TERMS]
        student_terms = [self._student_terms[t] for t in earlier]
        found = {
            str(programme): pools.fit(courses, [own.get(programme) for own in student_terms])
            for programme, courses in self._courses.items()
        }
        return {"pools": {key: pool for key, pool in found.items() if pool}, **self._counts(term, earlier)}

    def _counts(self, term: int, earlier: list[int]) -> State:
        history, catalogue = self.history, self.history.catalogue
        size, seasons, cells = catalogue.size, history.calendar.seasons, self._cells

        def share(terms: list[int], group: np.ndarray, groups: int) -> sparse.csr_array:
            weights = np.zeros(len(seasons))
            weights[terms] = pools.RECENCY[: len(terms)]
            some = np.flatnonzero(weights[cells.term])
            weight, own = weights[cells.term[some]], group[some]
            table = sparse.csr_array((weight * cells.takers[some], (own, cells.course[some])), (groups, size))
            students = np.bincount(own, weight * cells.students[some], groups)
            table.data /= np.repeat(students, np.diff(table.indptr)) + pools.RECENCY[0]
            return table.astype(np.float32)

        programmes = len(catalogue.programmes)
        semester = cells.semester.clip(max=pools.SEMESTERS) - 1
        level = cells.programme * pools.SEMESTERS + semester
        same_season = [t for t in earlier if seasons[t] == seasons[term]]
        recent = np.isin(cells.term, earlier)
        known = recent & (cells.term != max(earlier, default=-1)) if self.pending_share > 0.5 else recent
        enrolments = np.bincount(semester * size + cells.course, recent * cells.takers, pools.SEMESTERS * size)
        taught = np.zeros((len(seasons), size), bool)
        taught[cells.term, cells.course] = True
        taught = taught[earlier]
        offered = np.array([catalogue.offered(history.calendar.names[t], history.calendar) > 1 for t in earlier], bool)
        offered = offered.reshape(taught.shape) | taught
        weights = np.array(pools.RECENCY[: len(earlier)])

        def mean(total: np.ndarray, count: np.ndarray, shrink: int = 5) -> np.ndarray:
            """Per course, drawn towards the overall mean; NaN without any value."""
            total, count = np.bincount(cells.course, total * (count > 0), size), np.bincount(cells.course, count, size)
            found = (total + shrink * (total.sum() / max(count.sum(), 1))) / (count + shrink).clip(1)
            return np.where(count > 0, found, np.nan).astype(np.float32)

        return {
            "by_programme": {
                "share": share(earlier, cells.programme, programmes),
                "share_latest": share(earlier[:1], cells.programme, programmes),
                "share_season": share(same_season, cells.programme, programmes),
            },
            "timing": hybrid.timing_table(enrolments.reshape(pools.SEMESTERS, size)),
            "by_level": share(earlier, level, programmes * pools.SEMESTERS),
            "by_course": {
                "share_overall": share(earlier, np.zeros_like(level), 1).toarray()[0],
                "pass_rate": mean(cells.passed, known * cells.settled),
                "usual_semester": mean(cells.semester * cells.takers, recent * cells.takers, 0),
                "taught_ago": np.vstack([taught, np.ones(size, bool)]).argmax(axis=0) + 9.0 * ~taught.any(axis=0),
                "offered_in_vain": (offered & ~taught).sum(axis=0),
                "offered_ago": np.vstack([offered, np.ones(size, bool)]).argmax(axis=0) + 9.0 * ~offered.any(axis=0),
                "offered_share": weights @ offered / max(weights.sum(), 1),
            },
        }

    def _common_courses(self) -> dict[int, np.ndarray]:
        """For each programme, its most taken courses. Those that tie with the first one left out are left out too."""
        size, cells = self.history.catalogue.size, self._cells
        pairs, pair = np.unique(cells.programme * size + cells.course, return_inverse=True)
        (programme, course), count = np.divmod(pairs, size), np.bincount(pair, cells.takers)
        common = {}
        for code in np.unique(programme).tolist():
            own = slice(*np.searchsorted(programme, [code, code + 1]))
            counts = np.sort(count[own])[::-1]
            common[code] = course[own][count[own] > (counts[POOL_COURSES] if len(counts) > POOL_COURSES else 0)]
        return {code: courses for code, courses in common.items() if len(courses)}

    def _student_terms_in(self, term: int) -> dict[int, pools.StudentTerms]:
        then = np.flatnonzero(self._records.term == term)
        then = then[firsts(self._records.student[then])]
        students, programme = self._records.student[then], self._programme[then]
        quota = np.clip(POOL_STUDENTS // max(len(self._courses), 1), POOL_LEAST, POOL_MOST)
        order = np.lexsort((self.draws[students], programme))
        cut = np.ones(len(self.history.catalogue.programmes))
        beyond = order[places(programme[order]) == quota]
        cut[programme[beyond]] = self.draws[students[beyond]]
        found: dict[int, list[pools.StudentTerms]] = {}
        for _, eligibility, took in self.blocks(term, students[self.draws[students] < cut[programme]]):
            inputs, programme = pools.Inputs(eligibility), eligibility.history.programme
            for code in self._courses.keys() & set(programme.tolist()):
                own, courses = np.flatnonzero(programme == code), self._courses[code]
                cells = np.ix_(own, courses)
                student_terms = pools.StudentTerms(
                    inputs.before(own, courses), eligibility.eligible[cells], took[cells]
                )
                found.setdefault(code, []).append(student_terms)
        return {code: pools.StudentTerms(*map(np.vstack, zip(*own, strict=True))) for code, own in found.items()}


class _Counts(NamedTuple):
    """Records summed by term, programme, semester of study and course, which each training term then adds up again."""

    term: np.ndarray
    programme: np.ndarray
    semester: np.ndarray
    course: np.ndarray
    takers: np.ndarray
    # Each student is counted once per term, in the row of their first record.
    students: np.ndarray
    settled: np.ndarray
    passed: np.ndarray

    @classmethod
    def of(cls, records: Records, programme: np.ndarray, semester: np.ndarray) -> "_Counts":
        keys = (records.term, programme, semester, records.course)
        shape = [key.max(initial=0) + 1 for key in keys]
        cell, unique = pd.factorize(np.ravel_multi_index(keys, shape))
        values = (None, firsts(records.student, records.term), records.settled, records.passed)
        sums = [np.bincount(cell, own) for own in values]
        return cls(*np.unravel_index(unique, shape), *sums)
