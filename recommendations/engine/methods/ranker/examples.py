"""Past terms as training examples: the candidates that students had, and which of them they took."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import best, firsts, places
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import popular
from recommendations.engine.methods.ranker.features import Features, candidates
from recommendations.engine.methods.ranker.patterns import RecentTerms
from recommendations.engine.options import Options
from recommendations.engine.sampling import course_draws, redrawn
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP


class Examples(NamedTuple):
    """One term's examples."""

    # These have an entry per candidate. `draws` are numbers from 0 to 1 for sampling them.
    students: np.ndarray
    features: Features
    took: np.ndarray
    draws: np.ndarray
    # These have an entry per student: a number for sampling, how many courses they took, eligible or not, and how many
    # of those `popular` had among as many.
    student_draws: np.ndarray
    load: np.ndarray
    popular_hits: np.ndarray

    def where(self, which: np.ndarray) -> "Examples":
        features = Features(self.features.values[which], self.features.names)
        return self._replace(
            students=self.students[which], features=features, took=self.took[which], draws=self.draws[which]
        )


def examples(
    recent: RecentTerms, term: int, similarity: sparse.csr_array, most: int, everyone: History | None = None
) -> Examples | None:
    """About `most` students of `term`. Given the history of `everyone`, `popular` is tried on them too."""
    students = recent.attending(term)
    # Newcomers all look alike. Where they are the majority they would crowd out those who have a record to learn from.
    returning = recent.history.at(term).last_term[students] >= 0
    if 2 * MIN_GROUP <= returning.sum() < len(students) / 2:
        students = students[returning]
    students = students[recent.draws[students] * len(students) < most]
    if not len(students):
        return None
    patterns, of_courses = recent.patterns(term), course_draws(recent.history)
    popularity = popular.fit(everyone.at(term), Options()) if everyone else None
    blocks, offset = [], 0
    for some, eligibility, took in recent.blocks(term, students):
        found, draws = candidates(patterns, similarity, eligibility), recent.draws[some]
        hits = _popular_hits(popularity, eligibility, took) if popularity else np.zeros(len(took))
        pair_draws = redrawn(draws[found.students] + of_courses[found.courses], term - recent.terms[0])
        labels = took[found.students, found.courses]
        blocks.append((found.students + offset, found.features.values, labels, pair_draws, draws, took.sum(1), hits))
        offset += len(some)
    rows, values, *others = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return Examples(rows, Features(values, found.features.names), *others)


def recall(term: Examples, chances: np.ndarray) -> np.ndarray:
    """For each student, the share of their courses that are among as many of the likeliest. Ties share their places."""
    order = np.lexsort((-chances, term.students))
    students = term.students[order]
    tie = np.cumsum(firsts(students, chances[order])) - 1
    hits = term.took[order] * (np.bincount(tie, places(students) < term.load[students]) / np.bincount(tie))[tie]
    return np.bincount(students, hits, len(term.load)) / term.load


def _popular_hits(popularity: State, eligibility: Eligibility, took: np.ndarray) -> np.ndarray:
    load = took.sum(axis=1)
    rows, courses = best(popular.score(popularity, eligibility, Options()).values, eligibility.eligible, load.max())
    return np.bincount(rows, took[rows, courses] & (places(rows) < load[rows]), len(took))
