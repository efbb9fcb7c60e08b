"""Small array tools that the engine shares."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def encode(values: pd.Series, positions: Mapping[str, Any], absent: Any = -1, dtype: Any = np.int32) -> np.ndarray:
    """What `positions` holds for each text."""
    codes, names = pd.factorize(values)
    return np.array([positions.get(name, absent) for name in names.tolist()], dtype)[codes]


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges that begin at `starts`, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def marked_cells(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a table's true cells, in the order in which they are stored. `np.nonzero` is far slower."""
    if marks.flags.f_contiguous and not marks.flags.c_contiguous:
        columns, rows = marked_cells(marks.T)
        return rows, columns
    return np.divmod(np.flatnonzero(marks), max(marks.shape[1], 1))


def stored_by_row(marks: np.ndarray) -> np.ndarray:
    """A copy of a table with few true cells, in which each row is in one piece and so quick to read."""
    copy = np.zeros(marks.shape, bool)
    copy[marked_cells(marks)] = True
    return copy


def distinct_rows(table: np.ndarray) -> tuple[list[tuple], np.ndarray]:
    """A small table's distinct rows, and which of them each row is. `np.unique` takes longer to set itself up."""
    numbers: dict[tuple, int] = {}
    which = [numbers.setdefault(tuple(row), len(numbers)) for row in table.tolist()]
    return list(numbers), np.array(which, int)


def firsts(*keys: np.ndarray) -> np.ndarray:
    """Whether each row opens a run of rows with equal keys."""
    opens = np.zeros(len(keys[0]), bool)
    opens[:1] = True
    for key in keys:
        opens[1:] |= key[1:] != key[:-1]
    return opens


def running_total(values: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """The cumulative sum of whole numbers, starting afresh wherever `opens` is true."""
    total = np.cumsum(values)
    return total - (total - values)[opens][np.cumsum(opens) - 1]


def places(rows: np.ndarray) -> np.ndarray:
    """Each entry's place, from 0, in its run of equal `rows`."""
    return running_total(np.ones(len(rows), np.int64), firsts(rows)) - 1


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, absent: Any = 0) -> np.ndarray:
    """The value of each wanted key, where `keys` is sorted."""
    if not len(keys):
        return np.full(len(wanted), absent, values.dtype)
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], absent)


def best(scores: np.ndarray, allowed: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each row's `count` best allowed cells, best first. Of equals the earlier column wins."""
    allowed = np.ascontiguousarray(allowed)
    if 0 < count < scores.shape[1]:
        # Only the cells that reach each row's threshold need the slower sort that keeps equals in order.
        threshold = np.sort(np.where(allowed, scores, -np.inf), axis=1)[:, -count, None]
        allowed = allowed & (scores >= threshold)
    rows, columns = marked_cells(allowed)
    order = np.lexsort((-scores[rows, columns], rows))
    order = order[places(rows) < count]
    return rows[order], columns[order]
