"""Ridge regression, linear or logistic, whose weights are drawn towards what holds at most institutions."""

from typing import NamedTuple

import numpy as np

# The intercept is practically free. This little keeps it finite where all the examples have the same outcome.
INTERCEPT_STRENGTH = 1e-3


class Prior(NamedTuple):
    """Each feature's weight where the examples say nothing, and how firmly it is held there.

    `signs` keeps a weight from going below (1) or above (-1) zero.
    """

    weights: np.ndarray
    strength: float
    signs: np.ndarray | None = None


def regress(x: np.ndarray, y: np.ndarray, counts: np.ndarray, prior: Prior, logistic: bool = True) -> np.ndarray:
    """The intercept, then a weight per column of `x`. Each example counts as `counts` of them."""
    design, usual = np.vstack([np.ones(len(y)), x.T]).T, np.r_[0, prior.weights]
    strength = np.r_[INTERCEPT_STRENGTH, np.full(len(prior.weights), prior.strength)]
    if not logistic:
        weighted = design.T * counts
        return np.linalg.solve(weighted @ design + np.diag(strength), weighted @ y + strength * usual)

    # Only training needs it, so the process that reads the records and those that advise need not wait for this import.
    from scipy.optimize import Bounds, minimize

    # The search takes several times fewer steps when all its variables are on the same scale.
    scale = np.sqrt(counts @ design**2 / 5 + strength)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled / scale
        log_odds, pull = design @ weights, strength * (weights - usual)
        # This is `np.logaddexp(0, log_odds)`, which takes twice as long.
        softplus = log_odds.clip(min=0) + np.log1p(np.exp(-np.abs(log_odds)))
        value = counts @ (softplus - y * log_odds) + pull @ (weights - usual) / 2
        return value, ((counts * (np.exp(log_odds - softplus) - y)) @ design + pull) / scale

    signs = np.zeros(len(usual)) if prior.signs is None else np.r_[0, prior.signs]
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    precision = {"ftol": 0, "gtol": 1e-3, "maxcor": 40}
    return minimize(loss, usual * scale, jac=True, method="L-BFGS-B", bounds=bounds, options=precision).x / scale


def linear(weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The intercept plus `x` times the other weights.

    It adds column by column. A matrix product rounds a row according to where it stands, so a student's figures would
    depend on who else is in the block.
    """
    total = np.full(len(x), weights[0])
    for weight, column in zip(weights[1:], x.T, strict=True):
        total += weight * column
    return total
