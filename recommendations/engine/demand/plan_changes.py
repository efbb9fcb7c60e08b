"""What a changed study plan does to the chances. The records cannot tell of it until students have followed the plan."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.history import History
from recommendations.engine.outcomes.features import prerequisite_links

# A course is newly required where less than this share of the level took it.
HARDLY_ANYONE = 0.25
# The least chance that a student who enrols takes such a course when it is due.
DUE_CHANCE = 0.7
# The greatest chance that they take a course which their version of the plan has dropped or put off.
DROPPED_CHANCE = 0.2
# For students who entered in the first this many regular terms of a version, the records show only the version before.
FIRST_INTAKES = 2


class Followers(NamedTuple):
    """For each student: their position in `curricula.versions`, their term of entry and their semester of study."""

    version: np.ndarray
    entered: np.ndarray
    semester: np.ndarray


def adjusted(
    chances: sparse.csr_array, history: History, students: Followers, shares: sparse.csr_array, is_open: np.ndarray
) -> sparse.csr_array:
    """`chances`, `shares` and `is_open` are students × courses."""
    return _without_dropped(chances, history, students).maximum(_newly_required(history, students, shares, is_open))


def _newly_required(
    history: History, students: Followers, shares: sparse.csr_array, is_open: np.ndarray
) -> sparse.csr_array:
    """`DUE_CHANCE` for the courses that the plan requires in a semester in which hardly anyone took them."""
    curricula = history.catalogue.curricula
    required = np.flatnonzero(
        curricula.required[np.unique(students.version)].any(axis=0) & history.regular[history.now]
    )
    cells = np.ix_(students.version, required)
    is_due = curricula.required[cells] & (curricula.semester[cells] == students.semester[:, None])
    rows, columns = np.nonzero(is_due & is_open[:, required] & (shares[:, required].toarray() < HARDLY_ANYONE))
    return sparse.csr_array((np.full(len(rows), DUE_CHANCE), (rows, required[columns])), shares.shape)


def _without_dropped(chances: sparse.csr_array, history: History, students: Followers) -> sparse.csr_array:
    """At most `DROPPED_CHANCE` for what the plan before required, and the student's has in no semester or a later one."""
    curricula, found = history.catalogue.curricula, chances.tocoo(copy=True)
    version = students.version[found.row]
    own, before = (version, found.col), (curricula.previous[version], found.col)
    was_planned = curricula.required[before] & (curricula.semester[before] > 0)
    is_dropped = ~curricula.required[own] & (curricula.semester[own] <= 0)
    is_put_off = curricula.semester[own] > np.maximum(curricula.semester[before], students.semester[found.row])
    unlikely = was_planned & (is_dropped | is_put_off) & _is_among_first_intakes(history, students)[found.row]
    if unlikely.any():
        unlikely &= ~_prerequisites_of_required(history.catalogue)[own]
    found.data[unlikely] = found.data[unlikely].clip(max=DROPPED_CHANCE)
    return found.tocsr()


def _prerequisites_of_required(catalogue: Catalogue) -> np.ndarray:
    """Versions × courses: those that a version does not require, and that lead to one which it does."""
    required, links = catalogue.curricula.required, prerequisite_links(catalogue).astype(bool)
    reached = required
    while (more := (reached @ links) & ~reached).any():
        reached = reached | more
    return reached & ~required


def _is_among_first_intakes(history: History, students: Followers) -> np.ndarray:
    position, regular_terms = history.calendar.position, np.cumsum(history.regular)
    began = np.array([position.get(version.from_term, 0) for version in history.catalogue.curricula.versions])
    return (
        regular_terms[students.entered.clip(max=history.now)] - regular_terms[began[students.version]] < FIRST_INTAKES
    )
