"""Past terms as training examples: the candidates that students had, and which of them they took."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import best, firsts, places
from recommendations.engine.history import History
from recommendations.engine.methods import popular
from recommendations.engine.methods.ranker.features import candidates
from recommendations.engine.methods.ranker.patterns import Past
from recommendations.engine.options import Options
from recommendations.engine.vocabulary import MIN_GROUP


class Examples(NamedTuple):
    """The first four have a row per candidate, the others a row per student of the term."""

    students: np.ndarray
    features: np.ndarray
    took: np.ndarray
    names: list[str]
    lot: np.ndarray
    # How many courses the student took, eligible or not, and how many of them `popular` had among as many.
    taken: np.ndarray
    baseline_hits: np.ndarray


def examples(
    past: Past, term: int, likeness: sparse.csr_array, most: int, baseline: History | None = None
) -> Examples | None:
    """About `most` students of `term`. With `baseline`, everyone's history, `popular` is tried on them too."""
    students = past.attending(term)
    # Newcomers all look alike. Where they are the majority they would crowd out those who have a record to learn from.
    returning = past.history.at(term).last_term[students] >= 0
    if 2 * MIN_GROUP <= returning.sum() < len(students) / 2:
        students = students[returning]
    students = students[past.lot[students] * len(students) < most]
    if not len(students):
        return None
    patterns, parts, offset = past.patterns(term), [], 0
    counts = popular.fit(baseline.at(term), Options()) if baseline else None
    for some, eligibility, took in past.blocks(term, students):
        found, taken, hits = candidates(patterns, likeness, eligibility), took.sum(axis=1), np.zeros(len(took), int)
        if counts:
            scores = popular.score(counts, eligibility, Options()).values
            rows, courses = best(scores, eligibility.eligible, taken.max())
            hits = np.bincount(rows, took[rows, courses] & (places(rows) < taken[rows]), len(took))
        pairs = (found.students, found.courses)
        parts.append((found.students + offset, found.features, took[pairs], past.lot[some], taken, hits))
        offset += len(some)
    rows, features, labels, lot, taken, hits = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Examples(rows, features, labels, found.names, lot, taken, hits)


def recall(term: Examples, chances: np.ndarray) -> np.ndarray:
    """For each student, the share of their courses that are among as many of the likeliest. Ties share their places."""
    order = np.lexsort((-chances, term.students))
    students = term.students[order]
    tie = np.cumsum(firsts(students, chances[order])) - 1
    hits = term.took[order] * (np.bincount(tie, places(students) < term.taken[students]) / np.bincount(tie))[tie]
    return np.bincount(students, hits, len(term.taken)) / term.taken
