"""A *pool* is a sample of what one programme's students did in recent terms. Three simple models learn from it: a ridge
regression, what follows each course, and the nearest students. Their results are features of the trees.

Inputs are 0 or 1 and weights are whole numbers or binary fractions, so every matrix product here is exact. That keeps
a student's scores independent of the block, of the order of rows and of the linear algebra library.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.rows import IN_PROGRESS
from recommendations.engine.storage import State

SEMESTERS = 10
RIDGE_PENALTY = 30.0
# The weight of a term, from the latest back.
RECENCY = (8, 6, 4, 3, 2, 2)
NEAREST = (10, 50)
FEATURES = (
    *("ridge", "follows", "follows_most", "uptake", "uptake_latest", "uptake_semester", "eligible_semester"),
    *("near_share", "near_uptake", "wide_share", "wide_uptake", "near_distance"),
)


class StudentTerms(NamedTuple):
    """A row per student and term, and a column per course that is common in the programme."""

    # As `Inputs.before` gives it.
    before: np.ndarray
    eligible: np.ndarray
    took: np.ndarray


class Inputs:
    """What the pools look at in a block of students."""

    def __init__(self, eligibility: Eligibility) -> None:
        history, records = eligibility.history, eligibility.history.records
        self._semester = history.semester.clip(max=SEMESTERS)
        held = records.passed | (records.status == IN_PROGRESS)
        latest = records.term >= np.minimum(history.last_term, history.latest)[records.student]
        self._held, self._latest, self._tried = np.zeros((3, *eligibility.eligible.shape), bool)
        for marks, which in ((self._held, held), (self._latest, latest), (self._tried, ~held)):
            marks[records.student[which], records.course[which]] = True

    def before(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """Side by side: the courses passed or in progress, those of the latest term, those not passed, the semester."""
        held, latest, tried = (marks[students][:, courses] for marks in (self._held, self._latest, self._tried))
        return np.hstack([held, latest, tried & ~held, self._semester[students, None] == np.arange(1, SEMESTERS + 1)])


def fit(courses: np.ndarray, terms: list[StudentTerms | None]) -> State | None:
    """One programme's pool, from its student_terms in each term, the latest first."""
    ages = [age for age, student_terms in enumerate(terms) if student_terms]
    if not ages:
        return None
    parts = [student_terms for student_terms in terms if student_terms]
    before, eligible, took = (np.vstack(column) for column in zip(*parts, strict=True))
    age = np.repeat(ages, [len(student_terms.took) for student_terms in parts]).astype(np.int8)
    # The common courses were chosen over all terms. Keeping one that nobody had taken yet would give away the future.
    used = took.any(axis=0) | before[:, :-SEMESTERS].reshape(len(before), 3, -1).any(axis=(0, 1))
    courses, eligible, took = courses[used], eligible[:, used], took[:, used]
    before = before[:, np.concatenate([used, used, used, np.ones(SEMESTERS, bool)])]

    weight = np.array(RECENCY, np.float32)[age, None]
    x, y, could = before.astype(np.float32), took * weight, (eligible | took) * weight
    moved, offered = (x.T @ y).astype(float), (x.T @ could).astype(float)
    gram = (x.T @ (x * weight)).astype(float)
    gram[np.diag_indices_from(gram)] += RIDGE_PENALTY * RECENCY[0]
    ridge = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), moved, check_finite=False)
    uptake = y.sum(axis=0) / (could.sum(axis=0) + RECENCY[0])
    # Each course's latest term in which anybody could take it.
    latest = age[(eligible | took).argmax(axis=0)] == age[:, None]
    shrunk = (moved + 3 * RECENCY[0] * uptake) / (offered + 3 * RECENCY[0])
    size = len(courses)
    return {
        "courses": courses,
        "age": age,
        "student_terms": [np.packbits(table, axis=1) for table in (before, eligible | took, took)],
        "ridge": _fixed(ridge),
        "follows": _fixed(shrunk[size : 2 * size]),
        "uptake": _fixed(uptake),
        "uptake_latest": _fixed((took & latest).sum(axis=0) / (((eligible | took) & latest).sum(axis=0) + 1)),
        "uptake_semester": _fixed(shrunk[-SEMESTERS:]),
        "eligible_semester": _fixed(offered[-SEMESTERS:] / (offered[-SEMESTERS:] + 10 * RECENCY[0])),
    }


class PoolFeatures(NamedTuple):
    students: np.ndarray
    courses: np.ndarray
    # `FEATURES` × those students × those courses.
    values: np.ndarray


def block_features(pools: State, eligibility: Eligibility) -> list[PoolFeatures]:
    """For each programme of the block that has a pool."""
    inputs, programme, found = Inputs(eligibility), eligibility.history.programme, []
    for code in np.unique(programme).tolist():
        if pool := pools.get(str(code)):
            own, courses = np.flatnonzero(programme == code), pool["courses"]
            found.append(PoolFeatures(own, courses, _features(pool, inputs.before(own, courses))))
    return found


def _features(pool: State, before: np.ndarray) -> np.ndarray:
    size = len(pool["courses"])
    x = before.astype(np.float32)
    latest, semester = x[:, size : 2 * size], before[:, -SEMESTERS:].argmax(axis=1)
    follows = _real(pool["follows"])
    most = np.zeros((len(x), size), np.float32)
    rows, columns = np.nonzero(latest)
    if len(rows):
        opens = np.flatnonzero(np.diff(rows, prepend=-1))
        most[rows[opens]] = np.maximum.reduceat(follows[columns], opens)
    found = [
        x @ _real(pool["ridge"]),
        latest @ follows / latest.sum(axis=1, keepdims=True).clip(1),
        most,
        _real(pool["uptake"]),
        _real(pool["uptake_latest"]),
        _real(pool["uptake_semester"])[semester],
        _real(pool["eligible_semester"])[semester],
        *_neighbours(pool, x),
    ]
    return np.stack(np.broadcast_arrays(*found), dtype=np.float32)


def _neighbours(pool: State, x: np.ndarray) -> list[np.ndarray]:
    """What the nearest students took, of all and of those who could. All who tie with the last of them count too."""
    size = len(pool["courses"])
    before, could, took = (
        np.unpackbits(table, axis=1, count=count).astype(np.float32)
        for table, count in zip(pool["student_terms"], (x.shape[1], size, size), strict=True)
    )
    weight = np.array(RECENCY, np.float32)[pool["age"], None]
    outcomes = np.hstack([took * weight, could * weight, weight])
    distance = x @ (-2 * before.T)
    distance += before.sum(axis=1) + pool["age"] / np.float32(2)
    nearest = np.sort(np.partition(distance, min(NEAREST[-1], len(before)) - 1, axis=1)[:, : NEAREST[-1]], axis=1)
    found = []
    for count in NEAREST:
        sums = (distance <= nearest[:, min(count, len(before)) - 1, None]).astype(np.float32) @ outcomes
        taken, offered = sums[:, :size], sums[:, size:-1]
        found += [taken / sums[:, -1:], (taken + RECENCY[0] * _real(pool["uptake"])) / (offered + RECENCY[0])]
    reach = nearest[:, min(NEAREST[0], len(before)) - 1] + x.sum(axis=1)
    return [*found, reach[:, None]]


def _fixed(values: np.ndarray) -> np.ndarray:
    """In whole 8192nds, which float32 adds exactly in any order."""
    return (values.clip(-3.9, 3.9) * 8192).round().astype(np.int16)


def _real(values: np.ndarray) -> np.ndarray:
    return values / np.float32(8192)
