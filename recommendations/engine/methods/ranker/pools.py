"""What a programme's students did in recent terms, and what that says about a student now.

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


class Visits(NamedTuple):
    """A row per student and term, and a column per course that is common in the programme."""

    # Passed or taking; taken in the student's latest term; tried without passing; and the semester of study.
    before: np.ndarray
    eligible: np.ndarray
    took: np.ndarray


class Inputs:
    """What the pools look at in a block of students."""

    def __init__(self, eligibility: Eligibility) -> None:
        history, records = eligibility.history, eligibility.history.records
        self.history, self.eligible = history, eligibility.eligible
        self._marks = np.zeros(eligibility.eligible.shape, np.uint8)
        held = records.passed | (records.status == IN_PROGRESS)
        latest = records.term >= np.minimum(history.last_term, history.latest)[records.student]
        self._marks[records.student, records.course] = 4
        self._marks[records.student[held], records.course[held]] = 1
        self._marks[records.student[latest], records.course[latest]] |= 2

    def before(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        marks = self._marks[students][:, courses]
        semester = self.history.semester[students, None].clip(max=SEMESTERS) == np.arange(1, SEMESTERS + 1)
        return np.hstack([marks & 1 > 0, marks & 2 > 0, marks & 4 > 0, semester])


def fit(courses: np.ndarray, terms: list[Visits | None]) -> State | None:
    """One programme's pool, from its visits in each term, the latest first."""
    ages = [age for age, visits in enumerate(terms) if visits]
    if not ages:
        return None
    parts = [visits for visits in terms if visits]
    before, eligible, took = (np.vstack(column) for column in zip(*parts, strict=True))
    age = np.repeat(ages, [len(visits.took) for visits in parts]).astype(np.int8)
    # Courses that nobody has touched yet are common only with hindsight.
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
        "visits": [np.packbits(table, axis=1) for table in (before, eligible | took, took)],
        "ridge": _fixed(ridge),
        "follows": _fixed(shrunk[size : 2 * size]),
        "uptake": _fixed(uptake),
        "uptake_latest": _fixed((took & latest).sum(axis=0) / (((eligible | took) & latest).sum(axis=0) + 1)),
        "uptake_semester": _fixed(shrunk[-SEMESTERS:]),
        "eligible_semester": _fixed(offered[-SEMESTERS:] / (offered[-SEMESTERS:] + 10 * RECENCY[0])),
    }


def features(pool: State, before: np.ndarray) -> np.ndarray:
    """`FEATURES` × students × the pool's courses."""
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
        for table, count in zip(pool["visits"], (x.shape[1], size, size), strict=True)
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
    return (values.clip(-3.9, 3.9) * 8192).round().astype(np.int16)


def _real(values: np.ndarray) -> np.ndarray:
    return values / np.float32(8192)
