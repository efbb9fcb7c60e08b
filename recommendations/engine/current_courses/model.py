"""Learning how much running totals tell, testing it, and applying it.

Students' advice uses a model that has never seen a hidden total. The dropout risk, which is for advisors, trains its own
`with_hidden`.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from recommendations.engine.current_courses import snapshots
from recommendations.engine.current_courses.features import FEATURES, FROM_RECORDS, features, pass_rates
from recommendations.engine.current_courses.snapshots import EVERY_DAY, Snapshot
from recommendations.engine.history import History
from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import MODEL, NONE, Examples, enough
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.rows import IN_PROGRESS, take
from recommendations.engine.sampling import student_draws
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# Terms are taken, newest first, until they hold this many results.
WANTED_RESULTS, MAX_TERMS = 10_000, 8
PRIOR = Prior(
    np.array([usual for usual, _ in FEATURES.values()], float), 2, np.array([s for _, s in FEATURES.values()])
)
# How firmly each course is held to what totals tell in the institution as a whole.
COURSE_STRENGTH = 8
COLUMN = {name: column for column, name in enumerate(FEATURES)}
# In the examples, the course follows the features.
COURSE = len(FEATURES)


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
    card = _self_check(history, examples, _agreement(history, term, with_hidden))
    as_of = np.datetime64(snapshots.first_day(history, with_hidden) + days_in, "D")
    state |= {"card": card | {"as_of": str(as_of)}, "messages": _messages(card)}
    if card["used"] == NONE:
        return state
    return state | {"term": term, **_learn(examples, history.catalogue.size)}


def in_use(state: State) -> bool:
    return "weights" in state


def as_of_earlier_term(state: State, view: History) -> State:
    """The model for the latest term of an earlier `view` of everyone, at the same time of term as today."""
    until = snapshots.same_time_of_term(view, state["days_in"], state["with_hidden"]) if in_use(state) else None
    return {} if until is None else state | {"term": _term(view, state["with_hidden"], until)}


def prospects(state: State, history: History) -> Prospects:
    """A student's figures do not depend on who else is in `history`."""
    count = len(history.records.term)
    found = Prospects(*np.full((4, count), np.nan), np.zeros(count, bool))
    if not in_use(state):
        return found
    rows, now, x = _described(history, state["term"], state["with_hidden"])
    chance = expit(_log_odds(state, x, history.records.course[rows])).round(6)
    informed = (x[:, COLUMN["has_total"]] > 0) | (x[:, COLUMN["no_total"]] > 0)
    awaited = history.records.status[rows] == IN_PROGRESS
    for column, values in zip(found, (chance, now.quality, now.missed, now.days_away, informed), strict=True):
        column[rows[awaited]] = values[awaited]
    return found


def share_untold(history: History) -> float:
    """The share of the latest term's records that are in progress, with no visible total to tell how they will end."""
    told = prospects(fit(history), history).informed.sum()
    return history.pending_share - float(told / max(len(snapshots.latest_rows(history)), 1))


def _term(history: History, with_hidden: bool, until: int) -> State:
    """What one student's rows cannot tell about the latest term."""
    rows = snapshots.latest_rows(history)
    now = snapshots.snapshot(history, rows, with_hidden, until)
    return {"until": until, "pass_rates": pass_rates(history), "classes": snapshots.classes(history, now, rows)}


def _described(history: History, term: State, with_hidden: bool) -> tuple[np.ndarray, Snapshot, np.ndarray]:
    rows = snapshots.latest_rows(history)
    now = snapshots.snapshot(history, rows, with_hidden, term["until"])
    return rows, now, features(history, rows, now, term)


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
        x = np.column_stack([x, own.course])
        parts.append(Examples(x, passed.astype(float), own.student, own.term, np.zeros(len(x), bool)).where(settled))
        if sum(len(part.y) for part in parts) >= WANTED_RESULTS:
            break
    return Examples.joined(parts, COURSE + 1)


def _learn(examples: Examples, size: int) -> State:
    """The institution's weights, and for each course a shift and a further slope on the total."""
    x, course = examples.x[:, :COURSE], examples.x[:, COURSE].astype(int)
    if not enough(examples.y):
        return {"weights": np.r_[0, PRIOR.weights], "by_course": np.zeros((size, 2))}
    weights = regress(x, examples.y, np.ones(len(x)), PRIOR)
    log_odds, own = linear(weights, x), np.column_stack([np.ones(len(x)), _margin(x)])
    # Each course has a regression of its own with two weights, so small that a few steps of Newton's method solve all at once.
    by_course = np.zeros((size, 2))
    for _ in range(5):
        chance = expit(log_odds + (own * by_course[course]).sum(axis=1))
        gradient, curvature = -COURSE_STRENGTH * by_course, np.tile(COURSE_STRENGTH * np.eye(2), (size, 1, 1))
        np.add.at(gradient, course, own * (examples.y - chance)[:, None])
        # The curvature at even odds is the largest there is, so no step overshoots.
        np.add.at(curvature, course, own[:, :, None] * own[:, None, :] / 4)
        by_course += np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
    # A higher total never lowers the chance.
    by_course[:, 1] = by_course[:, 1].clip(
        min=-min(weights[1 + COLUMN["above_pass_mark"]], -weights[1 + COLUMN["below_pass_mark"]])
    )
    return {"weights": weights, "by_course": by_course}


def _margin(x: np.ndarray) -> np.ndarray:
    return x[:, COLUMN["above_pass_mark"]] - x[:, COLUMN["below_pass_mark"]]


def _log_odds(model: State, x: np.ndarray, course: np.ndarray) -> np.ndarray:
    shift, slope = model["by_course"][course].T
    return linear(model["weights"], x[:, :COURSE]) + shift + slope * _margin(x)


def _correlation(x: np.ndarray) -> float:
    """Between the totals and the students' earlier records."""
    pairs = np.array([_margin(x), x[:, COLUMN["student_record"]]])[:, x[:, COLUMN["has_total"]] > 0]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.shape[1] > 1 and pairs.std(axis=1).min() > 1e-9 else 0.0


def _agreement(history: History, term: State, with_hidden: bool) -> tuple[float, float]:
    """The latest term's `_correlation`, and its standard error."""
    rows, now, x = _described(history, term, with_hidden)
    return _correlation(x), max(len(np.unique(history.records.student[rows][~np.isnan(now.quality)])), 1) ** -0.5


def _self_check(history: History, examples: Examples, agreement: tuple[float, float]) -> dict[str, Any]:
    """Totals count if they improved on the record alone in the past, and today's look like those of the past."""
    correlation, error = agreement
    if not enough(examples.y, checking.ENOUGH_TO_HOLD_OUT) or len(np.unique(examples.student)) < MIN_GROUP:
        check = "Too few earlier totals have results, so this term's were only compared with the students' records."
        return {"used": MODEL if correlation > checking.CERTAINTY * error else NONE, "check": check, "tested": False}

    def forecast(learn: Examples, test: Examples) -> np.ndarray:
        width = len(FROM_RECORDS)
        plain = regress(learn.x[:, :width], learn.y, np.ones(len(learn.y)), Prior(PRIOR.weights[:width], 1))
        model = _log_odds(_learn(learn, history.catalogue.size), test.x, test.x[:, COURSE].astype(int))
        average = np.full(len(test.y), learn.y.mean())
        return np.column_stack([expit(model), expit(linear(plain, test.x[:, :width])), average])

    last = examples.term == examples.term.max()
    held_out = all(enough(examples.y[rows], checking.ENOUGH_TO_HOLD_OUT) for rows in (last, ~last))
    test = examples.where(last) if held_out else examples
    if held_out:
        forecasts = forecast(examples.where(~last), test)
    else:
        forecasts = checking.cross_validate(examples, test, student_draws(history), forecast)
    telling = checking.of_use(test, forecasts[:, 0], forecasts[:, 1])
    usual = correlation > _correlation(examples.x) / 2 - error
    return {
        "used": MODEL if telling and usual else NONE,
        "check": checking.describe(history, test, held_out, "at the same time of term as today"),
        "tested": True,
        "unusual": telling and not usual,
        **checking.chance_figures(test.y, forecasts),
    }


def _messages(card: dict[str, Any]) -> list[str]:
    if card["used"] == MODEL:
        return [] if card["tested"] else ["No earlier term shows how much running totals tell, so usual weights apply."]
    if card["tested"] and not card["unusual"]:
        why = "In earlier terms, running totals said no more about passing than the students' records did"
    else:
        why = "This term's running totals do not agree with the students' records as totals usually do"
    return [f"{why}, so every course in progress counts as passed."]
