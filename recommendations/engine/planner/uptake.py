"""How common and how hard each course is in each programme. A run works it out once, for all plans."""

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.vocabulary import MIN_GROUP

RECENT_TERMS = 6
# By course id, from 0 to 1: how common it is, and the share of its results that were no pass.
Figures = tuple[dict[str, float], dict[str, float]]


def by_programme(history: History) -> dict[str, Figures]:
    """From the results of the latest terms. A course with fewer than `MIN_GROUP` of them has no difficulty."""
    records, catalogue = history.records, history.catalogue
    counted = records.settled & np.isin(records.term, history.begun[-RECENT_TERMS:])
    cells = history.record_programme[counted].astype(np.int64) * catalogue.size + records.course[counted]
    cells, cell, taken = np.unique(cells, return_inverse=True, return_counts=True)
    programmes, courses = np.divmod(cells, catalogue.size or 1)
    most = np.zeros(len(catalogue.programmes), int)
    np.maximum.at(most, programmes, taken)
    common, lost = np.sqrt(taken / most[programmes]), np.bincount(cell, ~records.passed[counted]) / taken
    found: dict[str, Figures] = {}
    columns = (programmes, courses, taken, common.round(3), lost.round(3))
    for programme, course, count, share, failing in zip(*(column.tolist() for column in columns), strict=True):
        shares, difficulty = found.setdefault(catalogue.programmes[programme], ({}, {}))
        shares[catalogue.course_ids[course]] = share
        if count >= MIN_GROUP:
            difficulty[catalogue.course_ids[course]] = failing
    return found
