"""Figures with bootstrap intervals. Students are resampled whole, since one student's rows are not independent."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.vocabulary import MIN_GROUP

RESAMPLES = 200
# `value`, the 95% interval from `low` to `high`, and the number of `students`. None where too few students tell.
Figure = dict[str, Any] | None


def mean(values: pd.Series, students: pd.Series, sizes: pd.Series | None = None, root: bool = False) -> Figure:
    """The mean of the values that are not NaN, each counting for its size, or the square root of that mean."""
    numbers = values.to_numpy(float)
    counts = np.ones(len(numbers)) if sizes is None else sizes.to_numpy(float)
    known = ~np.isnan(numbers) & (counts > 0)
    student, names = pd.factorize(students[known], sort=True)
    if len(names) < MIN_GROUP:
        return None
    sums, counts = (_resamples(len(names)) @ np.bincount(student, part[known]) for part in (numbers * counts, counts))
    return _figure(np.sqrt(sums / counts) if root else sums / counts, len(names))


def auc(truth: pd.Series, scores: pd.Series, students: pd.Series) -> Figure:
    """The chance that a random true row has a higher score than a random false one; a tie counts half."""
    student, names = pd.factorize(students, sort=True)
    levels, level = np.unique(scores.to_numpy(float), return_inverse=True)
    true = truth.to_numpy(bool)

    def statistic(weights: np.ndarray) -> float:
        above, below = (np.bincount(level, weights[student] * side, len(levels)) for side in (true, ~true))
        pairs = above.sum() * below.sum()
        return above @ (below.cumsum() - below / 2) / pairs if pairs else np.nan

    if len(names) < MIN_GROUP or true.all() or not true.any():
        return None
    return _figure(np.array([statistic(weights) for weights in _resamples(len(names))]), len(names))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(predicted[truth].mean() + (~predicted[~truth]).mean()) / 2


def set_f1(hits: Any, passed: Any, size: Any) -> Any:
    """Wagner's F1 between a set of `size` courses and the `passed` ones, which have `hits` in common."""
    return 2 * hits / (passed + size)


def calibration(truth: pd.Series, chance: pd.Series, students: pd.Series, bins: int = 10) -> list[dict[str, Any]]:
    """Predicted against observed shares, in bins of equal size."""
    bins = max(1, min(bins, students.nunique() // (3 * MIN_GROUP)))
    rows = pd.DataFrame({"truth": truth, "chance": chance, "student": students})
    return [
        {"predicted": round(float(part.chance.mean()), 4), "observed": observed}
        for _, part in rows.groupby(np.ceil(chance.rank(pct=True) * bins))
        if (observed := mean(part.truth, part.student))
    ]


@lru_cache(maxsize=4)
def _resamples(students: int) -> np.ndarray:
    """How often each student is drawn, in each resample. The first row is the sample itself.

    Hundreds of figures rest on the same students, and drawing takes many times longer than a figure does.
    """
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(students, size=students), minlength=students) for _ in range(RESAMPLES))
    return np.array([np.ones(students), *draws])


def _figure(values: np.ndarray, students: int) -> Figure:
    value, low, high = np.round([values[0], *np.nanpercentile(values[1:], [2.5, 97.5])], 4).tolist()
    return {"value": value, "low": low, "high": high, "students": students}
