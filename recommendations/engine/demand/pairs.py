"""Pairs of courses that the same students need or want, and that a timetable should therefore keep apart."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

# Smaller chances add little to a pair, and most of the work.
LIKELY = 0.15


class Pair(NamedTuple):
    first: str
    second: str
    # The students who must take both now to graduate on time, and those expected to take both.
    needed_by: int
    expected: float


def pairs_to_keep_apart(
    chances: sparse.csr_array, needs: Iterable[list[str]], course_ids: list[str], most: int
) -> list[Pair]:
    """`chances` is students × courses, and `needs` has each student's course ids. What is needed comes first."""
    likely = sparse.csr_array(chances.multiply(chances >= LIKELY))
    together = sparse.triu(likely.T @ likely, k=1, format="csr")
    position = {course_id: course for course, course_id in enumerate(course_ids)}
    needed = Counter(pair for own in needs for pair in combinations(sorted(position[name] for name in own), 2))
    cells = together.tocoo()
    wanted = [(int(cells.row[i]), int(cells.col[i])) for i in np.argsort(-cells.data)[:most] if cells.data[i] >= 1]
    pairs = [
        Pair(course_ids[a], course_ids[b], needed[a, b], round(float(together[a, b]), 1))
        for a, b in {*wanted, *dict(needed.most_common(most))}
    ]
    return sorted(pairs, key=lambda pair: (-pair.needed_by, -pair.expected, pair))[:most]
