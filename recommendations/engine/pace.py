"""The credits per term that a student has shown they can pass."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.arrays import firsts, places
from recommendations.engine.history import History
from recommendations.engine.rows import IN_PROGRESS, PASSED, UNKNOWN, WITHDRAWN

# A term with this share of a student's pace is an ordinary one. No set is lighter if there are courses to fill it.
ORDINARY_SHARE = 2 / 3


class Pace(NamedTuple):
    """An entry per student, in credits per term."""

    # What to expect of them. NaN until they have finished a semester.
    managed: np.ndarray
    # The most to advise. Infinite unless they passed nothing in their latest semester.
    ceiling: np.ndarray


def pace_of(history: History) -> Pace:
    """Each semester moves `managed` half way to the credits passed in it, unless it was ordinary and all were passed.

    After a semester in which nothing was passed, the ceiling is its load. If the student withdrew from all of it, the
    ceiling is well below that, as their advice then may have been lighter than what they took.
    """
    records = history.records
    rows = np.flatnonzero(records.attended & history.regular[records.term])
    opens, status = firsts(records.student[rows], records.term[rows]), records.status[rows]
    semester = np.cumsum(opens) - 1
    credits = records.credits[rows] / history.catalogue.duration[records.course[rows]]
    # Of a course's attempts within a term, only the last counts.
    last_attempt = np.roll(firsts(semester, records.course[rows]), -1)
    taken = np.bincount(semester, credits * last_attempt)
    passed = np.bincount(semester, credits * last_attempt * np.isin(status, [PASSED, UNKNOWN]))
    finished = np.bincount(semester, status == IN_PROGRESS) == 0
    withdrew = (np.bincount(semester, status != WITHDRAWN) == 0)[finished]
    student, taken, passed = records.student[rows][opens][finished], taken[finished], passed[finished]

    managed, ceiling = np.full(len(history), np.nan), np.full(len(history), np.inf)
    place = places(student)
    for number in range(place.max(initial=-1) + 1):
        own = place == number
        who, load, kept = student[own], taken[own], passed[own]
        before = managed[who]
        after = np.where(np.isnan(before), kept, (before + kept) / 2)
        after = np.where((kept >= load) & (kept >= ORDINARY_SHARE * before), np.fmax(before, after), after)
        ceiling[who] = np.select([kept > 0, withdrew[own]], [np.inf, ORDINARY_SHARE * load], load)
        managed[who] = np.minimum(after, ceiling[who])
    ceiling[records.student[(records.status == IN_PROGRESS) & (records.term == history.latest)]] = np.inf
    return Pace(managed, ceiling)
