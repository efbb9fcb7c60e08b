"""Wagner, Merceron, Sauer and Pinkwart (2022): recommend what most of the nearest graduates passed next."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import firsts
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import Scores, popular
from recommendations.engine.options import Options
from recommendations.engine.papers.similar import as_weights, by_value, nearest, recent_first, shared_columns
from recommendations.engine.rows import FAILED, GRADUATED, IN_PROGRESS, PASSED
from recommendations.engine.storage import State

BEST, LOWEST_PASS, FAIL, NO_EXAM, NOT_ENROLLED = 1.0, 4.0, 5.0, 6.0, 7.0
# For a pass without a grade, and a course in progress.
MIDDLING = 2.5
# Without graduates, those serve who passed this many courses in the semester.
GOOD_SEMESTER = 3
SEMESTERS = 20
# The most students that one search compares with.
POOL = 2_000
# Popularity orders the courses that equally many neighbours passed.
TIE_BREAK = 0.01
NO_GRADUATES = f"No graduations are recorded, so neighbours are students who passed {GOOD_SEMESTER} or more courses."


class Variant(NamedTuple):
    k: int = 5
    # False draws the neighbours from all students.
    graduates: bool = True
    multi_label: bool = False


PUBLISHED = Variant()


def german(history: History) -> np.ndarray:
    """Each record on the German scale, with 6.0 for enrolled without a result."""
    records, scale = history.records, history.catalogue.institution.scale
    lowest = round(scale.quality(scale.passing), 6)
    above = ((records.quality - lowest) / (1 - lowest)).clip(0, 1) if lowest < 1 else records.quality
    grade = np.nan_to_num(LOWEST_PASS - (LOWEST_PASS - BEST) * above, nan=MIDDLING)
    passing = records.passed | (records.status == IN_PROGRESS)
    return np.where(passing, grade, np.where(records.status == FAILED, FAIL, NO_EXAM))


def to_cell(grade: np.ndarray) -> np.ndarray:
    """A German grade as whole tenths below 7.0, so that "not enrolled" is the zero of a sparse matrix."""
    return np.rint(10 * (NOT_ENROLLED - grade)).astype(np.int8)


def vectors(history: History) -> sparse.csr_array:
    """Students × cells, the cell of a course in semester t (from 1) being `(t - 1) * courses + course`."""
    kept = history.record_semester <= np.minimum(history.semester - 1, SEMESTERS)[history.records.student]
    student, values = history.records.student[kept], to_cell(german(history)[kept])
    width = SEMESTERS * history.catalogue.size
    cell = _cells(history)[kept]
    # A retake in the summer shares its semester's cell, and the better result counts.
    order = np.lexsort((-values, cell, student))
    order = order[firsts(student[order], cell[order])]
    return sparse.csr_array((values[order], (student[order], cell[order])), (len(history), width))


def fit(history: History, options: Options) -> State:
    records, size = history.records, history.catalogue.size
    order, cells = recent_first(history), vectors(history)
    counted = records.attended & (history.record_semester <= SEMESTERS)
    passed = counted & (records.status == PASSED)
    place = records.student * SEMESTERS + history.record_semester - 1

    def per_semester(which: np.ndarray) -> np.ndarray:
        return np.bincount(place[which], minlength=len(history) * SEMESTERS).reshape(-1, SEMESTERS)

    # A semester can be followed only once all its results are out.
    finished = (per_semester(counted & records.settled) > 0) & (
        per_semester(counted & (records.status == IN_PROGRESS)) == 0
    )
    entries = cells.tocoo()
    squares = np.bincount(entries.row * SEMESTERS + entries.col // size, entries.data.astype(float) ** 2, finished.size)
    passes = sparse.csr_array(
        (np.ones(passed.sum(), bool), (records.student[passed], _cells(history)[passed])), cells.shape
    )
    graduated = history.outcome == GRADUATED
    return {
        "cells": cells[order],
        "passes": passes[order],
        # Column t: the squared length of the history up to semester t, and the passes in semester t + 1 (or -1).
        "lengths": np.pad(squares.reshape(-1, SEMESTERS).cumsum(axis=1), ((0, 0), (1, 0)))[order].astype(np.float32),
        "next_passes": np.where(finished, per_semester(passed).clip(max=99), -1)[order].astype(np.int8),
        "programme": history.programme[order],
        "graduated": graduated[order],
        "popular": popular.fit(history, options),
        "messages": [] if graduated.any() else [NO_GRADUATES],
    }


def shares(state: State, history: History, variant: Variant = PUBLISHED) -> np.ndarray:
    """Students × courses: the share of the neighbours who passed the course in the semester that the student is entering."""
    size, cells = history.catalogue.size, vectors(history)
    result = np.zeros((len(history), size), np.float32)
    for programme, students in by_value(history.programme):
        members = np.flatnonzero(state["programme"] == programme)
        for done, alike in by_value(history.semester[students] - 1):
            if done >= SEMESTERS or not len(pool := _pool(state, members, done, variant)):
                continue
            passes = state["passes"][pool][:, done * size : (done + 1) * size].astype(np.float32)
            if not done:
                # With no history to compare, all are equally near.
                result[students[alike]] = passes.sum(axis=0) / len(pool)
                continue
            theirs, lengths = state["cells"][pool], state["lengths"][pool, done]
            k = min(variant.k, len(pool) - 1 + len(pool) % 2)
            votes = _votes(_closeness(cells[students[alike]], theirs, lengths), k, passes)
            if variant.multi_label and len(pool) > k:
                among = _closeness(theirs[:, : done * size], theirs, lengths)
                np.fill_diagonal(among, -np.inf)
                chances = posterior(_votes(among, k, passes), passes.toarray() > 0, k)
                result[students[alike]] = np.take_along_axis(chances, votes.astype(int), axis=0)
            else:
                result[students[alike]] = votes / k
    return result


def posterior(votes: np.ndarray, passed: np.ndarray, k: int) -> np.ndarray:
    """Multi-label k-NN (Zhang and Zhou, 2007), from the pool's own votes and passes, both students × courses.

    Row j has each course's chance given that j neighbours passed it. Counts are smoothed by one.
    """
    prior = (1 + passed.sum(axis=0)) / (2 + len(passed))
    yes, no = (np.array([((votes == j) & side).sum(axis=0) + 1 for j in range(k + 1)]) for side in (passed, ~passed))
    yes, no = prior * yes / yes.sum(axis=0), (1 - prior) * no / no.sum(axis=0)
    # Smoothing alone must not recommend a course that nobody in the pool passed.
    return yes / (yes + no) * passed.any(axis=0)


def score(state: State, eligibility: Eligibility, options: Options, variant: Variant = PUBLISHED) -> Scores:
    values = shares(state, eligibility.history, variant)
    sizes = ((values > 0.5) & eligibility.eligible).sum(axis=1)
    values *= 1 - TIE_BREAK
    values += TIE_BREAK * popular.score(state["popular"], eligibility, options).values
    return Scores(values, sizes)


def _cells(history: History) -> np.ndarray:
    return ((history.record_semester - 1) * history.catalogue.size + history.records.course).astype(np.int32)


def _pool(state: State, members: np.ndarray, done: int, variant: Variant) -> np.ndarray:
    """Of those who finished the next semester: graduates, or failing that those who did well in it, or else all."""
    passes = state["next_passes"][members, done]
    narrower = (state["graduated"][members] & (passes >= 0), passes >= GOOD_SEMESTER) if variant.graduates else ()
    return members[next((which for which in narrower if which.sum() >= variant.k), passes >= 0)][:POOL]


def _closeness(ours: sparse.csr_array, theirs: sparse.csr_array, lengths: np.ndarray) -> np.ndarray:
    """Larger where the Euclidean distance is smaller: |x - y|² is |x|² less twice this."""
    x, y = shared_columns(ours, theirs)
    return x @ y.T - lengths / 2


def _votes(closeness: np.ndarray, k: int, passes: sparse.csr_array) -> np.ndarray:
    near = nearest(closeness, k)
    return (as_weights(near, np.ones(near.shape, np.float32), passes.shape[0]) @ passes).toarray()
