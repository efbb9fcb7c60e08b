"""Courses that the study plan now requires in a semester in which hardly anyone took them. The records cannot tell of them."""

import numpy as np
from scipy import sparse

from recommendations.engine.history import History

# A course is newly required where less than this share of the level took it.
HARDLY_ANYONE = 0.25
# The least chance that a student who enrols takes such a course when it is due.
DUE_CHANCE = 0.7


def least_chances(
    history: History, versions: np.ndarray, semesters: np.ndarray, shares: sparse.csr_array, is_open: np.ndarray
) -> sparse.csr_array:
    """Students × courses, as `shares` and `is_open` are. The students have these versions of the curricula and semesters."""
    curricula = history.catalogue.curricula
    required = np.flatnonzero(curricula.required[np.unique(versions)].any(axis=0) & history.regular[history.now])
    cells = np.ix_(versions, required)
    is_due = curricula.required[cells] & (curricula.semester[cells] == semesters[:, None])
    students, columns = np.nonzero(is_due & is_open[:, required] & (shares[:, required].toarray() < HARDLY_ANYONE))
    return sparse.csr_array((np.full(len(students), DUE_CHANCE), (students, required[columns])), shares.shape)
