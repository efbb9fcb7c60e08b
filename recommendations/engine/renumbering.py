"""Courses that were given a new code. The models learn from the old code's records as if they were the new one's."""

from dataclasses import replace

import numpy as np

from recommendations.engine.history import History

# A code is new beside another if it had at most this share of the other's students while that one still ran.
OVERLAP = 0.1
# A catalogue was renumbered as a whole if the replaced codes hold this share of all records.
WHOLESALE = 0.2


def successors(history: History) -> np.ndarray:
    """For each course, the equivalent that has replaced it, or else the course itself.

    A course is replaced by a new one on offer if it is no longer on offer itself, or nobody has taken it since the new
    one began. Equivalents that run side by side stay apart, because students choose between them.
    """
    catalogue, records = history.catalogue, history.records
    on_offer = catalogue.offered(history.term, history.calendar) > 0
    takers = np.zeros((catalogue.size, history.now), int)
    np.add.at(takers, (records.course[records.attended], records.term[records.attended]), 1)

    def replaces(new: int, old: int) -> bool:
        end = np.flatnonzero(takers[old]).max() + 1
        is_new = takers[new, :end].sum() <= OVERLAP * takers[old].sum()
        return bool(on_offer[new] and is_new and (not on_offer[old] or takers[new, end:].any()))

    same = np.arange(catalogue.size)
    found = same.copy()
    for old, equivalents in catalogue.equivalent_to.items():
        if takers[old].any() and (later := [new for new in sorted(equivalents) if replaces(new, old)]):
            # Of several, the one that was taken most lately.
            found[old] = max(later, key=lambda new: takers[new, ::-1].tolist())
    if takers[found != same].sum() < WHOLESALE * takers.sum():
        # Where a course ran just once, its equivalent is more often another department's version than a new code.
        found = np.where(np.count_nonzero(takers, axis=1) > 1, found, same)
    # A course that was renumbered twice goes by its newest code.
    while (found != found[found]).any():
        found = found[found]
    return found


def renumbered(history: History, successor: np.ndarray) -> History:
    """The history as if each course had always had the code of its `successor`."""
    if (successor == np.arange(len(successor))).all():
        return history
    records, totals = history.records, history.totals
    return replace(
        history,
        catalogue=history.catalogue.with_successors(successor),
        records=records._replace(course=successor[records.course].astype(records.course.dtype)),
        totals=totals._replace(course=successor[totals.course].astype(totals.course.dtype)),
    )
