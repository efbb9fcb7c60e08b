"""What both papers' searches for similar students share.

Similarities are computed from small whole numbers, which floats multiply exactly, and ties go by an order that does not
depend on ids. So a student has the same neighbours on any machine, in any block, and whatever things are called.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recommendations.engine.history import History
from recommendations.engine.sampling import student_draws

# Students who were last here within this many terms of each other count as equally recent.
RECENT_TERMS = 6


def recent_first(history: History) -> np.ndarray:
    """The students with a record: the recent ones first, and among those as if at random."""
    students = np.flatnonzero(history.last_term >= 0)
    age = (history.now - 1 - history.last_term[students]) // RECENT_TERMS
    return students[np.lexsort((student_draws(history)[students], age))]


def by_value(values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct value, with the positions that hold it."""
    for value in np.unique(values).tolist():
        yield value, np.flatnonzero(values == value)


def shared_columns(ours: sparse.csr_array, theirs: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Both as dense arrays, over the columns that `ours` uses."""
    columns = np.flatnonzero(np.bincount(ours.indices))
    return ours[:, columns].toarray().astype(np.float32), theirs[:, columns].toarray().astype(np.float32)


def nearest(similarity: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` largest cells, or of all where there are no more."""
    if similarity.shape[1] <= count:
        return np.broadcast_to(np.arange(similarity.shape[1]), similarity.shape)
    return np.argpartition(similarity, -count, axis=1)[:, -count:]


def as_weights(neighbours: np.ndarray, weights: np.ndarray, width: int) -> sparse.csr_array:
    """Rows of neighbours and their weights, as a matrix that sums the neighbours' rows of another."""
    bounds = np.arange(len(neighbours) + 1, dtype=np.int32) * neighbours.shape[1]
    return sparse.csr_array((weights.ravel(), neighbours.astype(np.int32).ravel(), bounds), (len(neighbours), width))
