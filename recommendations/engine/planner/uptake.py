"""How common and how hard each course is in each programme. A run works it out once, for all plans."""

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.vocabulary import MIN_GROUP

RECENT_TERMS = 6
# By course id, from 0 to 1: how common it is, and the share of its results that were no pass.
Figures = tuple[dict[str, float], dict[str, float]]


def by_programme(history: History) -> dict[str, Figures]:
    """From the results of the latest terms. Fewer than `MIN_GROUP` could tell of one student, and are left out."""
    records, catalogue = history.records, history.catalogue
    counted = records.settled & np.isin(records.term, history.begun[-RECENT_TERMS:])
    cells = history.record_programme[counted].astype(np.int64) * catalogue.size + records.course[counted]
    cells, cell, taken = np.unique(cells, return_inverse=True, return_counts=True)
    programmes, courses = np.divmod(cells, catalogue.size or 1)
    most = np.zeros(len(catalogue.programmes), int)
    np.maximum.at(most, programmes, taken)
    common, lost = np.sqrt(taken / most[programmes]), np.bincount(cell, ~records.passed[counted]) / taken
    found: dict[str, Figures] = {}
    columns = (column[taken >= MIN_GROUP].tolist() for column in (programmes, courses, common.round(3), lost.round(3)))
    for programme, course, share, failing in zip(*columns, strict=True):
        shares, difficulty = found.setdefault(catalogue.programmes[programme], ({}, {}))
        shares[catalogue.course_ids[course]], difficulty[catalogue.course_ids[course]] = share, failing
    return found
