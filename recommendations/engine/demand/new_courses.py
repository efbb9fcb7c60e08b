"""Required courses that nobody has taken lately. The records say nothing of them, but the study plan does."""

import numpy as np
from scipy import sparse

from recommendations.engine.curricula import Curricula

# At least this share of those for whom such a course is due will take it.
DUE_SHARE = 0.7


def least_chances(
    curricula: Curricula, is_new: np.ndarray, versions: np.ndarray, semesters: np.ndarray
) -> sparse.csr_array:
    """Students × courses, for students who follow these versions of the curricula and are in these semesters."""
    courses = np.flatnonzero(is_new & curricula.required.any(axis=0))
    cells = np.ix_(versions, courses)
    students, columns = np.nonzero(curricula.required[cells] & (curricula.semester[cells] == semesters[:, None]))
    return sparse.csr_array(
        (np.full(len(students), DUE_SHARE), (students, courses[columns])), (len(versions), len(is_new))
    )
