"""Ma, Taniguchi and Konomi (2020): a mix of interest, timing and predicted grade that each student can steer."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import places
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import Scores
from recommendations.engine.options import Options
from recommendations.engine.papers.similar import as_weights, by_value, nearest, recent_first, shared_columns
from recommendations.engine.rows import WITHDRAWN
from recommendations.engine.storage import State

NEIGHBOURS = 40
COSINE_WEIGHT, PROGRAMME_WEIGHT = np.float32(0.2), np.float32(0.8)
# A programme's students are compared with at most `POOL` of its own. Others fill a small one up to `SMALL_POOL`.
POOL, SMALL_POOL = 1_000, 300
# Grades are correlated in hundredths of the scale.
STEPS = 100
TINY = np.float32(1e-9)


class Components(NamedTuple):
    """Students × courses, from 0 to 1."""

    interest: np.ndarray
    timing: np.ndarray
    grade: np.ndarray


class Grades(NamedTuple):
    """`quality` is students × courses, a mean where there were several attempts. `means` is NaN without a grade."""

    quality: sparse.csr_array
    means: np.ndarray

    @classmethod
    def of(cls, history: History) -> "Grades":
        graded = ~np.isnan(history.records.quality)
        quality = history.matrix(graded, history.records.quality.astype(float))
        quality.data /= history.matrix(graded).data
        counts = np.diff(quality.indptr)
        return cls(quality, (quality.sum(axis=1) / np.where(counts, counts, np.nan)).round(9))

    @property
    def deviations(self) -> np.ndarray:
        """Each stored grade less its student's mean."""
        return self.quality.data - np.repeat(self.means, np.diff(self.quality.indptr))

    def centred(self) -> sparse.csr_array:
        """The deviations in whole steps. A grade that equals the student's mean is a stored zero."""
        return _with_values(self.quality, np.rint((STEPS * self.deviations).round(3)).astype(np.int16))


def timing_table(enrolments: np.ndarray) -> np.ndarray:
    """From semesters × courses: the harmonic mean of each count's share of its course's and its semester's largest."""
    largest = enrolments.max(axis=0) + enrolments.max(axis=1, keepdims=True)
    return (2 * enrolments / np.maximum(largest, 1)).astype(np.float32)


def fit(history: History, options: Options) -> State:
    records, catalogue, grades = history.records, history.catalogue, Grades.of(history)
    mean = round(float(grades.quality.data.mean()), 9) if grades.quality.nnz else 0.5
    counts = np.bincount(grades.quality.indices, minlength=catalogue.size)
    course_bias = ((grades.quality.sum(axis=0) - mean * counts) / np.maximum(counts, 1)).round(9)
    residuals = _with_values(
        grades.quality, (grades.deviations - course_bias[grades.quality.indices]).astype(np.float32)
    )

    semester = history.record_semester[records.attended] - 1
    shape = (semester.max(initial=0) + 1, catalogue.size)
    enrolments = np.bincount(semester * shape[1] + records.course[records.attended], minlength=shape[0] * shape[1])
    done, semesters = (np.bincount(history.programme, total, len(catalogue.programmes)) for total in _workload(history))

    pool = _sample(history)
    taken = history.matrix(records.attended)[pool] > 0
    return {
        "mean": mean,
        "course_bias": course_bias.astype(np.float32),
        "timing": timing_table(enrolments.reshape(shape)),
        "usual_load": (done + done.sum() / max(semesters.sum(), 1)) / (semesters + 1),
        "department": catalogue.department,
        "programme": history.programme[pool],
        "semester": history.semester[pool],
        "taken": taken,
        "interests": _interests(taken, catalogue.department),
        "centred": grades.centred()[pool],
        "residuals": residuals[pool],
    }


def score(state: State, eligibility: Eligibility, options: Options) -> Scores:
    """The paper has no set. Ours has the student's usual number of passes, drawn towards the programme's."""
    history, mix = eligibility.history, np.zeros(eligibility.eligible.shape, np.float32)
    for weight, values in zip(options.weights, components(state, eligibility), strict=True):
        mix += np.float32(weight) * values
    done, semesters = _workload(history)
    return Scores(mix.clip(0, 1, out=mix), np.rint((done + state["usual_load"][history.programme]) / (semesters + 1)))


def steering(state: State, eligibility: Eligibility, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
    return np.column_stack([values[students, courses] for values in components(state, eligibility)])


def cosine(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Between rows of counts. The paper first divides each row by its largest entry, which leaves a cosine as it is."""
    similarity = ours @ theirs.T
    similarity /= np.maximum(np.linalg.norm(ours, axis=1), TINY)[:, None]
    similarity /= np.maximum(np.linalg.norm(theirs, axis=1), TINY)
    return similarity


def pearson(ours: sparse.csr_array, theirs: sparse.csr_array) -> np.ndarray:
    """Between rows of `Grades.centred`, over the courses that both have a grade in."""
    x, y = shared_columns(ours, theirs)
    we_have, they_have = shared_columns(*(_with_values(rows, np.ones(rows.nnz, bool)) for rows in (ours, theirs)))
    return x @ y.T / np.sqrt(((x * x) @ they_have.T) * (we_have @ (y * y).T) + TINY)


def components(state: State, eligibility: Eligibility) -> Components:
    history, grades = eligibility.history, Grades.of(eligibility.history)
    alike, graded_alike = _neighbours(state, history, grades)
    interest = (alike @ state["taken"]).toarray()
    timing = state["timing"][np.minimum(history.semester, len(state["timing"])) - 1]

    residuals = state["residuals"]
    # Of the neighbours, only those count who have a grade in the course.
    weights = (graded_alike @ _with_values(residuals, np.ones(residuals.nnz, np.float32))).toarray()
    grade = np.nan_to_num(grades.means, nan=state["mean"]).astype(np.float32)[:, None] + state["course_bias"]
    grade += (graded_alike @ residuals).toarray() / weights.clip(min=TINY)
    grade.clip(0, 1, out=grade)
    grade /= grade.max(axis=1, keepdims=True, where=eligibility.eligible, initial=TINY)
    return Components(interest.clip(0, 1, out=interest), timing, grade.clip(0, 1, out=grade))


def _neighbours(state: State, history: History, grades: Grades) -> list[sparse.csr_array]:
    """Students × pool, once by interest and once by grades: the nearest seniors' weights, which add up to 1."""
    interests = _interests(history.matrix(history.records.attended) > 0, state["department"])
    centred = grades.centred()
    neighbours = np.zeros((2, len(history), NEIGHBOURS), np.int32)
    weights = np.zeros(neighbours.shape, np.float32)
    for programme, students in by_value(history.programme):
        own = state["programme"] == programme
        pool = np.r_[np.flatnonzero(own), np.flatnonzero(~own)[: max(0, SMALL_POOL - own.sum())]]
        # With the most advanced first, a student's seniors are the start of the pool.
        pool = pool[np.argsort(-state["semester"][pool], kind="stable")]
        our_interests, their_interests = (rows.toarray() for rows in (interests[students], state["interests"][pool]))
        by_grades = pearson(centred[students], state["centred"][pool])
        for semester, rows in by_value(history.semester[students]):
            count = np.count_nonzero(state["semester"][pool] > semester)
            by_interest = COSINE_WEIGHT * cosine(our_interests[rows], their_interests[:count])
            by_interest += PROGRAMME_WEIGHT * own[pool[:count]]
            for kind, similarity in enumerate((by_interest, by_grades[rows, :count])):
                near = nearest(similarity, NEIGHBOURS)
                neighbours[kind, students[rows], : near.shape[1]] = pool[near]
                weights[kind, students[rows], : near.shape[1]] = np.take_along_axis(similarity, near, 1).clip(min=0)
    weights /= np.maximum(weights.sum(axis=2, keepdims=True), TINY)
    matrices = [as_weights(*pair, len(state["programme"])) for pair in zip(neighbours, weights, strict=True)]
    for matrix in matrices:
        matrix.eliminate_zeros()
    return matrices


def _sample(history: History) -> np.ndarray:
    """Up to `POOL` students of each programme, spread evenly over the semesters of study."""
    students = recent_first(history)
    for group in (history.programme.astype(np.int64) << 16 | history.semester, history.programme):
        order = np.argsort(group[students], kind="stable")
        place = np.empty(len(students), int)
        place[order] = places(group[students[order]])
        students = students[np.argsort(place, kind="stable")][: np.count_nonzero(place < POOL)]
    return students


def _with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same stored cells, holding other values."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _interests(taken: sparse.csr_array, department: np.ndarray) -> sparse.csr_array:
    """Students × departments: the number of courses taken."""
    shape = (taken.shape[0], department.max(initial=0) + 1)
    return sparse.csr_array((np.ones(taken.nnz, np.float32), (taken.tocoo().row, department[taken.indices])), shape)


def _workload(history: History) -> tuple[np.ndarray, np.ndarray]:
    """Each student's courses that were passed or may yet be, and the semesters that they took."""
    records = history.records
    not_lost = records.attended & (records.passed | (records.status > WITHDRAWN))
    return history.total(not_lost), history.total(history.record_opens_semester)
