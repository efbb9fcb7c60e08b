"""The self-check that the pass, grade and risk models share: the model, its baseline, or neither."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.rows import IN_PROGRESS
from recommendations.engine.sampling import redrawn
from recommendations.engine.vocabulary import MIN_GROUP

MODEL, BASELINE, AVERAGE, NONE = "model", "baseline", "average", "none"
NOT_HELD_OUT = "The records are too few to hold a term out, so the {} was cross-validated by student."
FOLDS = 5
# A term is held out only with this many examples of each kind, both in it and before it.
ENOUGH_TO_HOLD_OUT = 30
# A forecast must depart from the plain average in the right direction by this many standard errors.
CERTAINTY = 2
# Below this AUC a forecast is no guide to a choice, and its lead over the average seldom lasts into the next term.
MIN_AUC = 0.6


class Examples(NamedTuple):
    """A row per example. Each is there twice: with the previous term's results known, and with them `pending`."""

    x: np.ndarray
    y: np.ndarray
    student: np.ndarray
    term: np.ndarray
    pending: np.ndarray

    def where(self, which: np.ndarray) -> "Examples":
        return Examples(*(column[which] for column in self))

    @staticmethod
    def joined(parts: "list[Examples]", width: int) -> "Examples":
        empty = (np.zeros((0, width), np.float32), *(np.zeros(0, kind) for kind in (float, int, int, bool)))
        return Examples(*map(np.concatenate, zip(empty, *parts, strict=True)))


# Learns from the first examples, and returns three columns for the second: model, baseline and plain average.
Forecast = Callable[[Examples, Examples], np.ndarray]


def enough(y: np.ndarray, least: int = MIN_GROUP) -> bool:
    """Whether there are that many examples of each kind. A grade counts as partly good and partly bad."""
    return bool(round(min(y.sum(), (1 - y).sum()), 6) >= least)


def awaiting_results(history: History) -> np.ndarray:
    """The students for whom most of the latest term is still in progress."""
    latest = (history.records.term == history.latest) & history.records.attended
    return 2 * history.total(latest & (history.records.status == IN_PROGRESS)) > history.total(latest)


def awaiting_share(history: History) -> float:
    """The share of the latest term's students who await its results, in tenths: a few stragglers change nothing."""
    return round(
        float(awaiting_results(history).sum() / max((history.last_term >= max(history.latest, 0)).sum(), 1)), 1
    )


def seen_as_today(examples: Examples, draws: np.ndarray, history: History) -> np.ndarray:
    """One view of each example, such that as large a share of students awaits results as today."""
    return examples.pending == (redrawn(draws, 0)[examples.student] < awaiting_share(history))


def folds(draws: np.ndarray) -> np.ndarray:
    """Each student's fold for cross-validation, from their `student_draws`."""
    return (draws * FOLDS).astype(int)


def cross_validate(examples: Examples, test: Examples, draws: np.ndarray, forecast: Forecast) -> np.ndarray:
    """The forecasts for `test`, each learnt from the examples of other students alone."""
    forecasts, learn_fold, test_fold = np.zeros((len(test.y), 3)), *(folds(draws)[e.student] for e in (examples, test))
    for fold in np.unique(test_fold):
        forecasts[test_fold == fold] = forecast(examples.where(learn_fold != fold), test.where(test_fold == fold))
    return forecasts


def verdict(test: Examples, forecasts: np.ndarray) -> str:
    """The model if it beats the baseline, or else the baseline, provided that it clearly beats the plain average.

    It must also tell the outcomes apart. For grades, those are the ones above and below the mean.
    """
    model, baseline = (of_use(test, forecasts[:, column], forecasts[:, 2]) for column in (0, 1))
    errors = ((forecasts - test.y[:, None]) ** 2).sum(0)
    better = errors[0] < errors[1] - 1e-9
    telling = (auc(test.y > test.y.mean(), forecasts[:, 0 if better else 1]) or 0) >= MIN_AUC
    if not telling or not (baseline or (model and better)):
        return NONE
    return MODEL if better else BASELINE


def of_use(test: Examples, forecast: np.ndarray, average: np.ndarray) -> bool:
    """Whether it has a smaller squared error than the average, and not by luck. Luck is judged by student."""
    departure, truth = forecast - average, test.y - average
    agreement = np.bincount(np.unique(test.student, return_inverse=True)[1], departure * truth)
    if len(agreement) < MIN_GROUP or ((truth - departure) ** 2).sum() >= (truth**2).sum() - 1e-9:
        return False
    return bool(agreement.mean() > CERTAINTY * agreement.std(ddof=1) / len(agreement) ** 0.5)


def chance_figures(y: np.ndarray, forecasts: np.ndarray) -> dict[str, Any]:
    """For the card: the AUC and the Brier score of model and baseline, and the Brier score of the plain average."""
    brier = ((forecasts - y[:, None]) ** 2).mean(0).round(4).tolist()
    figures = {kind: {"auc": auc(y, forecasts[:, i]), "brier": brier[i]} for i, kind in enumerate((MODEL, BASELINE))}
    return {**figures, AVERAGE: {"brier": brier[2]}}


def auc(y: np.ndarray, scores: np.ndarray) -> float | None:
    """The chance that a positive example scores above a negative one, or None without both."""
    # Rounded, so that scores which differ only by the order of a sum still tie.
    scores = scores.round(9)
    positive, negative = scores[y > 0], np.sort(scores[y == 0])
    if not len(positive) or not len(negative):
        return None
    below = np.searchsorted(negative, positive) + np.searchsorted(negative, positive, "right")
    return round(float(below.mean() / 2 / len(negative)), 4)


def describe(history: History, test: Examples, held_out: bool, when: str = "") -> str:
    """How a model was tested, as a sentence. Unless `when` says how the terms were seen, `test.pending` does."""
    first, last = (history.calendar.names[term] for term in (test.term.min(), test.term.max()))
    terms, students = first if first == last else f"{first} to {last}", len(np.unique(test.student))
    if when:
        terms += f", {when}"
    elif test.pending.all():
        terms += ", as seen before the previous term's grades were out"
    elif test.pending.any():
        terms += ", as seen when only some of the previous term's grades were out"
    elif history.pending_share > 0.5:
        terms += ", but with the previous term's grades known, unlike today"
    how = "Learnt from earlier terms and tested" if held_out else "With no term to hold out, cross-validated by student"
    return f"{how} on {students:,} students in {terms}."
