"""The bytes in which a student's chances of enrolling travel from their advice to the forecast."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

# Smaller chances are left out.
LEAST_CHANCE = 0.003
_ENTRY = np.dtype([("course", "<u4"), ("chance", "<f2")])


def unpacked(rows: Sequence[bytes], course_count: int) -> sparse.csr_array:
    """Students × courses."""
    entries = np.frombuffer(b"".join(rows), _ENTRY)
    starts = np.cumsum([0, *map(len, rows)]) // _ENTRY.itemsize
    return sparse.csr_array(
        (entries["chance"].astype(np.float32), entries["course"], starts), (len(rows), course_count)
    )


def packed(chances: sparse.csr_array) -> list[bytes]:
    chances.data[chances.data < LEAST_CHANCE] = 0
    chances.eliminate_zeros()
    chances.sort_indices()
    entries = np.empty(chances.nnz, _ENTRY)
    entries["course"], entries["chance"] = chances.indices, chances.data
    data, bounds = entries.tobytes(), (chances.indptr * _ENTRY.itemsize).tolist()
    return [data[start:end] for start, end in pairwise(bounds)]
