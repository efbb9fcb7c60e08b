"""Each student's risk, its reasons, and what it would be if they passed their set."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.current_courses.model import prospects
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.outcomes.checking import awaiting_results
from recommendations.engine.risk import leaving
from recommendations.engine.risk.factors import factors
from recommendations.engine.risk.features import FEATURES, Factor, matrix
from recommendations.engine.risk.scenario import risk_if_passed
from recommendations.engine.risk.scorer import Scorer
from recommendations.engine.risk.situations import situations
from recommendations.engine.storage import State

# A third reason is given only if it moves the log odds by this much.
NOTABLE = 0.05
# The decimal places of a reason's values. The others are whole numbers.
DIGITS = {"usual": 1, "average": 2, "usual_grade": 2, "credits": 1, "required": 1}


def predict(
    state: State, eligibility: Eligibility, students: np.ndarray, courses: np.ndarray, audit: Overview | None = None
) -> pd.DataFrame | None:
    """`student_id`, `risk`, `reasons` and `risk_if_passed` for a block, given the pairs that make up its sets.

    None where the history supports no model. The pipeline drops those who opted out or whose programme has risk off.
    A student's row must not depend on who else is in the block. Several threads may call this at once.
    """
    if "weights" not in state:
        return None
    history, scorer = eligibility.history, Scorer.of(state)
    done = leaving.progress(history, leaving.audited_credits(history, audit=audit))
    running = prospects(state["totals"], history)
    found = factors(history, state["norms"], done, running)
    x, pending = matrix(found), awaiting_results(history)
    risk = scorer.risk(x, pending).round(6)
    expected = history.assuming_failed(running.chance < 0.5)
    return pd.DataFrame(
        {
            "student_id": history.students.ids,
            "risk": risk,
            "reasons": _reasons(found, scorer.contributions(x, pending), situations(history, done, running)),
            "risk_if_passed": risk_if_passed(state, expected, done, risk, students, courses).round(6),
        }
    )


def _reasons(found: list[Factor], contributions: np.ndarray, notes: list[Factor]) -> list[list[dict[str, Any]]]:
    """The factors that move each risk furthest in its direction, up or down from an ordinary student's.

    Where fewer than two do, the strongest of the others follow. The student's situation always comes first.
    """
    codes = [factor.code for factor in found]
    effects = np.zeros((len(contributions), len(found)))
    for feature, column in zip(FEATURES.values(), contributions.T, strict=True):
        effects[:, codes.index(feature.factor)] += column
    effects = effects.round(3) + 0.0
    along = effects * np.where(effects.sum(1).round(3) >= 0, 1, -1)[:, None]
    applies = np.column_stack([factor.applies for factor in found])
    always = applies & (np.array(codes) == "no_record")
    order = np.lexsort((-np.abs(effects), along <= 0, ~always, ~applies))[:, :3]
    given = np.take_along_axis(applies, order, 1)
    given[:, 2] &= np.take_along_axis(along, order, 1)[:, 2] >= NOTABLE

    reasons: list[list[dict[str, Any]]] = [[] for _ in effects]
    for note in notes:
        given[note.applies, 2] = False
        _give(reasons, note, np.flatnonzero(note.applies))
    for place in range(3):
        for number, factor in enumerate(found):
            who = np.flatnonzero(given[:, place] & (order[:, place] == number))
            _give(reasons, factor, who, effect=effects[who, number].tolist())
    return reasons


def _give(reasons: list[list[dict[str, Any]]], factor: Factor, who: np.ndarray, **more: list[float]) -> None:
    columns = {name: _shown(name, values[who]) for name, values in factor.values.items()} | more
    for student, *values in zip(who.tolist(), *columns.values(), strict=True):
        reasons[student].append({"code": factor.code, "values": dict(zip(columns, values, strict=True))})


def _shown(name: str, values: np.ndarray) -> list[float]:
    # Rounding twice keeps the order in which numbers were added from deciding a half.
    rounded = values.astype(float).round(5).round(DIGITS.get(name, 0)).tolist()
    return [int(value) if value.is_integer() else value for value in rounded]
