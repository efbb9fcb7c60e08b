"""Whether running totals count: they must have told something in the past, and today's must look like real ones."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.current_courses.features import BASELINE_FEATURES, COLUMN, margin
from recommendations.engine.current_courses.learning import COURSE, chances, learn
from recommendations.engine.history import History
from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import MODEL, NONE, Examples, enough
from recommendations.engine.sampling import in_sample, student_draws
from recommendations.engine.vocabulary import MIN_GROUP

_COMPARED = ("student_record", "other_courses")
# With no earlier term to test on, totals must agree with one of those by this many standard errors.
CLEAR_AGREEMENT = 3


def self_check(history: History, examples: Examples, today: Examples) -> dict[str, Any]:
    """The part of the model card. `today` are the latest term's records, whose results are not known."""
    agreement, error = _agreement(today)
    if not enough(examples.y, checking.ENOUGH_TO_HOLD_OUT) or len(np.unique(examples.student)) < MIN_GROUP:
        check = "Too few earlier totals have results, so this term's were only compared with the students' other work."
        return {"used": MODEL if (agreement > CLEAR_AGREEMENT * error).any() else NONE, "check": check, "tested": False}

    def forecast(known: Examples, test: Examples) -> np.ndarray:
        size = history.catalogue.size
        baseline = chances(learn(_without_own_totals(known), size), _without_own_totals(test).x)
        return np.column_stack([chances(learn(known, size), test.x), baseline, np.full(len(test.y), known.y.mean())])

    usual = bool((agreement + error >= _agreement(examples)[0] / 2).all())
    draws = student_draws(history)
    examples = examples.where(in_sample(draws, examples.student))
    last = examples.term == examples.term.max()
    held_out = all(enough(examples.y[rows], checking.ENOUGH_TO_HOLD_OUT) for rows in (last, ~last))
    if held_out:
        test = examples.where(last)
        forecasts = forecast(examples.where(~last), test)
    else:
        test = examples
        forecasts = checking.cross_validate(examples, test, draws, forecast)
    telling = checking.of_use(test, forecasts[:, 0], forecasts[:, 1])
    return {
        "used": MODEL if telling and usual else NONE,
        "check": checking.describe(history, test, held_out, "at the same time of term as today"),
        "tested": True,
        "unusual": telling and not usual,
        **checking.chance_figures(test.y, forecasts),
    }


def messages(card: dict[str, Any]) -> list[str]:
    if card["used"] == MODEL:
        return [] if card["tested"] else ["No earlier term shows how much running totals tell, so usual weights apply."]
    if card["tested"] and not card["unusual"]:
        why = "In earlier terms, running totals said no more about passing than the students' records did"
    else:
        why = "This term's running totals do not agree with the students' other work as totals usually do"
    return [f"{why}, so every course in progress counts as passed."]


def _without_own_totals(examples: Examples) -> Examples:
    x = examples.x.copy()
    x[:, len(BASELINE_FEATURES) : COURSE] = 0
    return examples._replace(x=x)


def _agreement(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Within each class, how a total correlates with the student's record and with their other totals.

    The standard errors of the two come second. They are infinite where there is nothing to compare.
    """
    x, _, student, term, _ = examples.where(examples.x[:, COLUMN["has_total"]] > 0)
    frame = pd.DataFrame({"total": margin(x), **{name: x[:, COLUMN[name]] for name in _COMPARED}})
    centred = frame - frame.groupby([term, x[:, COURSE]]).transform("mean")
    found, errors = np.zeros(2), np.full(2, np.inf)
    for place, name in enumerate(_COMPARED):
        known = (frame[name] != 0).to_numpy()
        pair, students = centred.loc[known, ["total", name]], len(np.unique(student[known]))
        if students >= MIN_GROUP and pair.std().min() > 1e-9:
            found[place], errors[place] = pair.corr().iat[0, 1], students**-0.5
    return found, errors
