"""The regression that turns features into a risk."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recommendations.engine.outcomes.checking import BASELINE, MODEL, Examples, enough
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.risk.features import BASELINE_FEATURES, FEATURES, FROM_TOTALS
from recommendations.engine.storage import State

# How much is known of a student's latest term. Each view has weights of its own.
VIEWS = RESULTS_KNOWN, RESULTS_PENDING, TOTALS_KNOWN = range(3)
# What an example counts for when it is seen the other way: with results known rather than pending, or the reverse.
OTHER_VIEW = 0.2
# How firmly weights are held to the usual ones. The baseline has so few that it can follow the examples.
STRENGTH = {MODEL: 2, BASELINE: 0.3}
# Warning signs overlap, so that their sum may overstate the highest risks. Above this sum it gets a slope of its own.
BEND, LEAST_SLOPE, STRAIGHT = 1.5, 0.2, Prior(np.array([1.0, 1, 0, 0]), 10)
# After the features come two columns that mark kinds of example.
WIDTH = len(FEATURES)
LATE, PARTIAL = WIDTH, WIDTH + 1
SILENT = list(FEATURES).index("no_record")
OF_TOTALS = np.array([name in FROM_TOTALS for name in FEATURES])


class Scorer(NamedTuple):
    """Each array has a row for each of `VIEWS`."""

    weights: np.ndarray
    centres: np.ndarray
    # From the sum of the contributions to the log odds: the value at `BEND`, and the slopes below and above it.
    calibration: np.ndarray

    @classmethod
    def of(cls, state: State) -> "Scorer":
        return cls(*(state[field] for field in cls._fields))

    def contributions(self, x: np.ndarray, pending: np.ndarray) -> np.ndarray:
        """Students × features: what each adds to the log odds."""
        view = views(x, pending)
        return np.nan_to_num(x[:, :WIDTH] - self.centres[view]) * self.weights[view]

    def risk(self, x: np.ndarray, pending: np.ndarray) -> np.ndarray:
        parts = _bent(linear(np.r_[0, np.ones(WIDTH)], self.contributions(x, pending)))
        return expit(np.choose(views(x, pending), [linear(line, parts) for line in self.calibration]))


def views(x: np.ndarray, pending: np.ndarray) -> np.ndarray:
    has_totals = ~np.isnan(x[:, :WIDTH][:, OF_TOTALS]).all(axis=1)
    return np.where(pending, np.where(has_totals, TOTALS_KNOWN, RESULTS_PENDING), RESULTS_KNOWN)


def enrolled(examples: Examples) -> np.ndarray:
    return np.isnan(examples.x[:, SILENT])


def learn(examples: Examples, kind: str) -> Scorer:
    """`kind` is `MODEL` or `BASELINE`."""
    chosen = np.array([kind == MODEL or name in BASELINE_FEATURES for name in FEATURES])
    known, pending = (_learn_view(examples, examples.pending == view, chosen & ~OF_TOTALS, kind) for view in (0, 1))
    with_totals = views(examples.x, examples.pending) == TOTALS_KNOWN
    if enough(examples.y[with_totals]):
        totals = _learn_view(examples.where(with_totals), np.ones(with_totals.sum(), bool), chosen, kind)
    else:
        # No earlier term has totals to learn from. Only the outright warning signs then count, at their usual weights.
        usual = np.array([feature.usual * (not feature.centred) for feature in FEATURES.values()])
        totals = (pending[0] + usual * OF_TOTALS, *pending[1:])
    return Scorer(*map(np.array, zip(known, pending, totals, strict=True)))


def _learn_view(examples: Examples, same: np.ndarray, used: np.ndarray, kind: str) -> tuple[np.ndarray, ...]:
    """A row of each array of `Scorer`, for the features `used` and the view of the examples `same`."""
    _, usual, signs, centred = (np.array(column) for column in zip(*FEATURES.values(), strict=True))
    prior = Prior(np.r_[usual[used], 0, 0], STRENGTH[kind], np.r_[signs[used], 0, 0])
    x, weights = examples.x[:, :WIDTH], np.zeros(WIDTH)
    typical = x[same & enrolled(examples)]
    centres = (centred & used) * np.nansum(typical, 0, float) / (~np.isnan(typical)).sum(0).clip(min=1)
    design, counts = np.nan_to_num(x - centres)[:, used], np.where(same, 1, OTHER_VIEW)
    # Not coming back for a term is rarer than leaving by its end, so those examples get an intercept of their own.
    partial = (examples.x[:, PARTIAL] > 0) & enrolled(examples)
    kinds = np.column_stack([~same * 1.0, partial * 5.0])
    weights[used] = regress(np.hstack([design, kinds]), examples.y, counts, prior)[1:-2]
    line = regress(np.hstack([_bent(design @ weights[used]), kinds]), examples.y, counts, STRAIGHT)
    return weights, centres, np.r_[line[0], line[1:3].clip(min=LEAST_SLOPE)]


def _bent(score: np.ndarray) -> np.ndarray:
    return np.column_stack([(score - BEND).clip(max=0), (score - BEND).clip(min=0)])
