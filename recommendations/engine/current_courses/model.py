"""Learning how much running totals tell, testing it, and applying it.

Students' advice uses a model that has never seen a hidden total. The dropout risk, which is for advisors, trains its own
`with_hidden`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommendations.engine.current_courses import selfcheck, snapshots
from recommendations.engine.current_courses.features import COLUMN, features, pass_rates
from recommendations.engine.current_courses.learning import COURSE, chances, learn
from recommendations.engine.current_courses.snapshots import EVERY_DAY, Snapshot
from recommendations.engine.history import History
from recommendations.engine.outcomes.checking import NONE, Examples
from recommendations.engine.rows import FAILED, IN_PROGRESS, PASSED, WITHDRAWN, Records, take
from recommendations.engine.storage import State

# Terms are taken, newest first, until they hold this many results.
WANTED_RESULTS, MAX_TERMS = 10_000, 8
# Below one of these chances, a course in progress is a likely retake. All are under a half, because advising a retake
# that is not needed is worse than keeping it in reserve.
RETAKE_LIMITS = (0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1)
# The share of students who may be expected to pass a course that was called a likely retake.
NEEDLESS_RETAKES = 0.05


class Prospects(NamedTuple):
    """An entry per record. All are NaN but for the latest term's courses in progress, where totals are in use."""

    chance: np.ndarray
    # The running total, from 0 to 1.
    quality: np.ndarray
    missed: np.ndarray
    days_away: np.ndarray
    # Whether the chance rests on a total, or on the lack of one that the class has. Otherwise it rests on the record.
    informed: np.ndarray


def fit(history: History, with_hidden: bool = False) -> State:
    """The state's `card` says under "used" whether totals count. Without totals of the latest term there is no card."""
    awaited = (history.records.status == IN_PROGRESS)[snapshots.latest_rows(history)].any()
    days_in = snapshots.days_into_term(history, with_hidden) if awaited else None
    if days_in is None:
        return {}
    state: State = {"with_hidden": with_hidden, "days_in": days_in}
    term, examples = _term(history, with_hidden, EVERY_DAY), _examples(history, state)
    rows, _, x = _described(history, term, with_hidden)
    card = selfcheck.self_check(history, examples, _as_examples(take(history.records, rows), x, np.nan))
    as_of = np.datetime64(snapshots.first_day(history, with_hidden) + days_in, "D")
    state |= {"card": card | {"as_of": str(as_of)}, "messages": selfcheck.messages(card)}
    if card["used"] == NONE:
        return state
    state |= {"term": term, **learn(examples, history.catalogue.size)}
    return state | {"retake_below": _retake_limit(history, prospects(state, history))}


def in_use(state: State) -> bool:
    return "weights" in state


def as_of_earlier_term(state: State, view: History) -> State:
    """The model for the latest term of an earlier `view` of everyone, at the same time of term as today."""
    until = snapshots.same_time_of_term(view, state["days_in"], state["with_hidden"]) if in_use(state) else None
    return {} if until is None else state | {"term": _term(view, state["with_hidden"], until)}


def prospects(state: State, history: History) -> Prospects:
    """A student's figures do not depend on who else is in `history`."""
    count = len(history.records.term)
    chance, quality, missed, days_away = np.full((4, count), np.nan)
    found = Prospects(chance, quality, missed, days_away, np.zeros(count, bool))
    if not in_use(state):
        return found
    rows, now, x = _described(history, state["term"], state["with_hidden"])
    chance = chances(state, x).round(6)
    informed = (x[:, COLUMN["has_total"]] > 0) | (x[:, COLUMN["no_total"]] > 0)
    awaited = history.records.status[rows] == IN_PROGRESS
    for column, values in zip(found, (chance, now.quality, now.missed, now.days_away, informed), strict=True):
        column[rows[awaited]] = values[awaited]
    return found


def with_results(history: History, found: Prospects, failed: np.ndarray) -> History:
    """The courses in progress that totals tell about end as passed, or as `failed` (a mask). Totals become grades."""
    records, scale = history.records, history.catalogue.institution.scale
    told, pass_mark = found.informed & history.record_awaits_result, scale.quality(scale.passing)
    status = np.where(failed, np.where(np.isnan(found.quality), WITHDRAWN, FAILED), PASSED)
    quality = np.where(failed, np.minimum(found.quality, pass_mark), np.maximum(found.quality, pass_mark))
    return replace(
        history,
        records=records._replace(
            status=np.where(told, status, records.status).astype(records.status.dtype),
            quality=np.where(told, quality, records.quality).astype(records.quality.dtype),
        ),
    )


def with_likeliest_results(history: History) -> History:
    """Everyone's history as the visible totals say that the latest term will end."""
    if not in_use(state := fit(history)):
        return history
    found = prospects(state, history)
    return with_results(history, found, found.chance < 0.5)


def _retake_limit(history: History, found: Prospects) -> float:
    """The highest limit that keeps to `NEEDLESS_RETAKES`. The less certain the totals leave things, the lower it is."""
    student, chance = history.records.student[found.informed], found.chance[found.informed]
    for limit in RETAKE_LIMITS:
        fails_all = np.exp(np.bincount(student, np.log1p(-chance * (chance < limit))))
        if (1 - fails_all).sum() <= NEEDLESS_RETAKES * len(np.unique(student)):
            break
    return limit


def _term(history: History, with_hidden: bool, until: int) -> State:
    """What one student's rows cannot tell about the latest term."""
    rows = snapshots.latest_rows(history)
    now = snapshots.snapshot(history, rows, with_hidden, until)
    return {"until": until, "pass_rates": pass_rates(history), "classes": snapshots.classes(history, now, rows)}


def _described(history: History, term: State, with_hidden: bool) -> tuple[np.ndarray, Snapshot, np.ndarray]:
    rows = snapshots.latest_rows(history)
    now = snapshots.snapshot(history, rows, with_hidden, term["until"])
    return rows, now, np.column_stack([features(history, rows, now, term), history.records.course[rows]])


def _examples(history: History, state: State) -> Examples:
    """The results of earlier terms, with their totals at the same time of term as today."""
    parts: list[Examples] = []
    for term in history.past_terms[-2::-1][:MAX_TERMS].tolist():
        view = history.at(term + 1, pending=True)
        if (until := snapshots.same_time_of_term(view, state["days_in"], state["with_hidden"])) is None:
            continue
        rows, _, x = _described(view, _term(view, state["with_hidden"], until), state["with_hidden"])
        own, then = take(view.records, rows), history.records.term == term
        # A course counts as passed if any attempt of that term was.
        passed, settled = (
            history.matrix(then & which)[own.student, own.course] > 0
            for which in (history.records.passed, history.records.settled)
        )
        parts.append(_as_examples(own, x, passed).where(settled))
        if sum(len(part.y) for part in parts) >= WANTED_RESULTS:
            break
    return Examples.joined(parts, COURSE + 1)


def _as_examples(records: Records, x: np.ndarray, passed: np.ndarray | float) -> Examples:
    return Examples(x, np.full(len(x), passed, float), records.student, records.term, np.zeros(len(x), bool))
