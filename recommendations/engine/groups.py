"""Counts over groups of past students, from which reasons are made. No group has fewer than `MIN_GROUP` members.

All count the *window*: the last `WINDOW` regular terms that have begun.

- **Peers.** Students who attended the same semester of study in the same programme, in the window, with nothing of
  that term still in progress. The group is the narrowest of these with enough members: those who by then had passed
  exactly the courses that this student has passed or is taking; those who had passed as many, counted in steps of
  `PACE_STEP`; all of them. `peers_took` took the course in that term, and `peers_passed` passed it.
- **Timing.** `takers` first attended the course in the window while in this programme, `takers_now` of them in the
  semester of study that this student is about to begin.
- **Retakes.** For `retakers`, the record that follows their first failure or absence in the course lies in the window
  and has a result. `retakers_passed` passed then.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from recommendations.engine.arrays import firsts, look_up, running_total
from recommendations.engine.history import History
from recommendations.engine.reasons import Peers
from recommendations.engine.rows import IN_PROGRESS, PASSED
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

WINDOW = 10
PACE_STEP = 3
LOAD_PERCENTILE = 90


def fit(history: History) -> State:
    records = history.records
    recent = np.isin(records.term, history.past_terms[-WINDOW:])
    order = history.by_course
    return {
        "peers": _peers(history, recent, order),
        **_timing(history, recent, order[records.attended[order]]),
        **_retakes(history, recent, order),
        "loads": _loads(history, recent),
    }


def counts(state: State, history: History, students: np.ndarray, courses: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that the module's description names, for pairs of a student and a course. 0 means too few."""
    records, size = history.records, history.catalogue.size
    held = history.matrix(records.passed | (records.status == IN_PROGRESS))
    passed = [held.indices[start:end].tolist() for start, end in pairwise(held.indptr)]
    peers = state["peers"]
    kind, group = np.zeros(len(history), np.int8), np.full(len(history), -1)
    for level, keys in _peer_keys(history.programme, history.semester, passed).items():
        found = np.array([peers["numbers"].get(key, -1) for key in keys], int)
        kind[found >= 0], group[found >= 0] = level, found[found >= 0]
    # Before the first semester there is no record to be alike in.
    kind[(np.diff(held.indptr) == 0) & (history.semester == 1) & (group >= 0)] = Peers.SAME_SEMESTER
    cells = group[students] * size + courses
    in_programme = history.programme[students].astype(np.int64) * size + courses
    return {
        "peers_kind": kind[students],
        "peers": np.append(peers["sizes"], np.int32(0))[group[students]],
        "peers_took": _count(peers["took"], cells),
        "peers_passed": _count(peers["passed"], cells),
        "takers": _count(state["takers"], in_programme),
        "takers_now": _count(state["takers_by_semester"], in_programme << 16 | history.semester[students]),
        "retakers": state["retakers"][courses],
        "retakers_passed": state["retakers_passed"][courses],
    }


def _peer_keys(programmes: np.ndarray, semesters: np.ndarray, passed: list[list[int]]) -> dict[Peers, list[str]]:
    """The name of each student's group, for each kind of group from the widest to the narrowest."""
    cohorts = [
        f"{programme} {semester}" for programme, semester in zip(programmes.tolist(), semesters.tolist(), strict=True)
    ]
    students = list(zip(cohorts, passed, strict=True))
    return {
        Peers.SAME_SEMESTER: cohorts,
        Peers.SAME_PACE: [f"{cohort} {len(courses) // PACE_STEP}" for cohort, courses in students],
        Peers.SAME_COURSES: [f"{cohort} {sorted(courses)}" for cohort, courses in students],
    }


def _tally(keys: np.ndarray, at_least: int = 1) -> list[np.ndarray]:
    unique, count = np.unique(keys, return_counts=True)
    return [unique[count >= at_least], count[count >= at_least].astype(np.int32)]


def _count(tally: list[np.ndarray], keys: np.ndarray) -> np.ndarray:
    return look_up(tally[0], tally[1], keys)


def _peers(history: History, recent: np.ndarray, order: np.ndarray) -> State:
    records = history.records
    passes = order[records.passed[order]]
    first_pass = np.zeros(len(order), bool)
    first_pass[passes[firsts(records.student[passes], records.course[passes])]] = True

    # From here on, arrays have an entry for each term of each student. `opens` are the first records of those terms.
    opens = firsts(records.student, records.term)
    term_of_record = np.cumsum(opens) - 1
    semester = np.zeros(opens.sum(), int)
    semester[term_of_record[history.record_opens_semester]] = history.record_semester[history.record_opens_semester]
    counted = recent[opens] & (semester > 0) & (np.bincount(term_of_record, records.status == IN_PROGRESS) == 0)
    courses, starts = records.course[first_pass].tolist(), np.flatnonzero(opens)[counted]
    passes_before = np.cumsum(first_pass) - first_pass
    own_start = np.searchsorted(records.student, records.student[starts])
    passed = [courses[start:end] for start, end in zip(passes_before[own_start], passes_before[starts], strict=True)]

    by_kind = _peer_keys(history.record_programme[starts], semester[counted], passed).values()
    sizes = {key: size for keys in by_kind for key, size in Counter(keys).items() if size >= MIN_GROUP}
    numbers = {key: number for number, key in enumerate(sizes)}
    groups = np.full((len(by_kind), len(semester)), -1)
    groups[:, counted] = [[numbers.get(key, -1) for key in keys] for keys in by_kind]
    group = groups[:, term_of_record[records.attended]]
    cells = group * history.catalogue.size + records.course[records.attended]
    return {
        "numbers": numbers,
        "sizes": np.array(list(sizes.values()), np.int32),
        "took": _tally(cells[group >= 0]),
        "passed": _tally(cells[(group >= 0) & (records.status[records.attended] == PASSED)]),
    }


def _timing(history: History, recent: np.ndarray, attended: np.ndarray) -> State:
    records = history.records
    first = attended[firsts(records.student[attended], records.course[attended])]
    first = first[recent[first]]
    cells = history.record_programme[first].astype(np.int64) * history.catalogue.size + records.course[first]
    keys, takers = _tally(cells, MIN_GROUP)
    shown = look_up(keys, takers, cells) > 0
    return {
        "takers": [keys, takers],
        "takers_by_semester": _tally((cells << 16 | history.record_semester[first])[shown]),
    }


def _retakes(history: History, recent: np.ndarray, order: np.ndarray) -> State:
    records, size = history.records, history.catalogue.size
    opens, failed = firsts(records.student[order], records.course[order]), records.failed[order]
    first_failure = failed & (running_total(failed, opens) == 1)
    retakes = order[1:][first_failure[:-1] & ~opens[1:]]
    retakes = retakes[recent[retakes] & records.settled[retakes]]
    tried = np.bincount(records.course[retakes], minlength=size).astype(np.int32)
    passed = np.bincount(records.course[retakes[records.passed[retakes]]], minlength=size).astype(np.int32)
    return {"retakers": tried * (tried >= MIN_GROUP), "retakers_passed": passed * (tried >= MIN_GROUP)}


def _loads(history: History, recent: np.ndarray) -> np.ndarray:
    """For each programme, a high percentile of the credits that its students took in a term."""
    records, catalogue = history.records, history.catalogue
    taken = np.flatnonzero(records.attended & (recent if recent.any() else True))
    opens = firsts(records.student[taken], records.term[taken])
    loads = pd.Series(np.bincount(np.cumsum(opens) - 1, catalogue.credits[records.course[taken]]), dtype=float)
    limits = np.full(len(catalogue.programmes), loads.quantile(LOAD_PERCENTILE / 100, "higher") if len(loads) else 0.0)
    by_programme = loads.groupby(history.record_programme[taken[opens]])
    own = by_programme.quantile(LOAD_PERCENTILE / 100, "higher")[by_programme.size() >= MIN_GROUP]
    limits[own.index] = own
    return limits
