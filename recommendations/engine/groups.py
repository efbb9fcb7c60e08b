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
    held = records.passed | (records.status == IN_PROGRESS)
    student, course = np.divmod(np.unique(records.student[held].astype(np.int64) * size + records.course[held]), size)
    marks = np.zeros(len(history), np.uint64)
    np.add.at(marks, student, _marks(history)[course])
    passes = np.bincount(student, minlength=len(history))

    peers = state["peers"]
    kind, group = np.zeros(len(history), np.int8), np.full(len(history), -1)
    for level, keys in _peer_keys(history.programme, history.semester, passes, marks).items():
        found = look_up(peers["keys"], np.arange(len(peers["keys"])), keys, -1)
        kind[found >= 0], group[found >= 0] = level, found[found >= 0]
    # Before the first semester there is no record to be alike in.
    kind[(passes == 0) & (history.semester == 1) & (group >= 0)] = Peers.SAME_SEMESTER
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


def _marks(history: History) -> np.ndarray:
    """A random number per course, whose sum identifies a set of courses."""
    return pd.util.hash_array(np.arange(1, history.catalogue.size + 1))


def _peer_keys(
    programme: np.ndarray, semester: np.ndarray, passes: np.ndarray, marks: np.ndarray
) -> dict[Peers, np.ndarray]:
    """A number that identifies each student's group, for each kind of group from the widest to the narrowest."""
    cohort = (programme.astype(np.int64) << 16 | semester) << 2
    alike = {Peers.SAME_SEMESTER: 0 * marks, Peers.SAME_PACE: passes // PACE_STEP, Peers.SAME_COURSES: marks}
    return {kind: pd.util.hash_array(cohort | int(kind)) + value.astype(np.uint64) for kind, value in alike.items()}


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
    marks = _marks(history)[records.course] * first_pass

    # A *visit* is one student's term.
    opens, own = firsts(records.student, records.term), firsts(records.student)
    visit = np.cumsum(opens) - 1
    semester = np.zeros(opens.sum(), int)
    semester[visit[history.record_opens_semester]] = history.record_semester[history.record_opens_semester]
    counted = recent[opens] & (semester > 0) & (np.bincount(visit, records.status == IN_PROGRESS) == 0)
    by_kind = _peer_keys(
        history.record_programme[opens],
        semester,
        (running_total(first_pass, own) - first_pass)[opens],
        (running_total(marks, own) - marks)[opens],
    )
    keys, sizes = _tally(np.concatenate([of_kind[counted] for of_kind in by_kind.values()]), MIN_GROUP)
    taken = counted[visit] & records.attended
    group = np.array([look_up(keys, np.arange(len(keys)), k, -1)[visit[taken]] for k in by_kind.values()])
    cells = group * history.catalogue.size + records.course[taken]
    return {
        "keys": keys,
        "sizes": sizes,
        "took": _tally(cells[group >= 0]),
        "passed": _tally(cells[(group >= 0) & (records.status[taken] == PASSED)]),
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
