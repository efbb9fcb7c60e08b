"""Ridge regression, linear or logistic, whose weights are drawn towards what holds at most institutions."""

from typing import NamedTuple

import numpy as np

ROWS_AT_ONCE = 8_192
MAX_STEPS = 30
TOLERANCE = 1e-4


class Prior(NamedTuple):
    """Each feature's weight where the examples say nothing, and how firmly it is held there.

    `signs` keeps a weight from going below (1) or above (-1) zero.
    """

    weights: np.ndarray
    strength: float
    signs: np.ndarray | None = None


def expit(log_odds: np.ndarray) -> np.ndarray:
    """As in `scipy.special`, which takes longer to import than these models take to apply."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def regress(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    prior: Prior,
    logistic: bool = True,
    near: np.ndarray | None = None,
) -> np.ndarray:
    """The intercept, then a weight per column of `x`. Each example counts as `counts` of them.

    `near` is the result for the same examples with other counts, and saves steps.
    """
    usual = np.concatenate([[0], prior.weights])
    signs = np.zeros(len(usual)) if prior.signs is None else np.concatenate([[0], prior.signs])
    penalty = np.concatenate([[1e-3], np.full(len(prior.weights), prior.strength)])
    # Newton's method can overshoot from anywhere else than zero or close by.
    weights = np.zeros(len(usual)) if near is None else near
    for _ in range(MAX_STEPS if logistic else 1):
        slope, curvature = penalty * (usual - weights), np.diag(penalty)
        for start in range(0, len(y), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            design = np.empty((len(y[rows]), len(usual)), order="F")
            design[:, 0], design[:, 1:] = 1, x[rows]
            fitted = expit(design @ weights) if logistic else design @ weights
            slope += design.T @ (counts[rows] * (y[rows] - fitted))
            design *= np.sqrt(counts[rows] * (fitted * (1 - fitted) if logistic else 1))[:, None]
            curvature += design.T @ design
        before, weights = weights, _summit(curvature, slope + curvature @ weights, signs)
        if np.abs(weights - before).max() < TOLERANCE:
            break
    return weights


def linear(weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`x` times the weights, column by column: a matrix product would round each row according to its place."""
    total = np.full(len(x), weights[0])
    for weight, column in zip(weights[1:], x.T, strict=True):
        total += weight * column
    return total


def _summit(curvature: np.ndarray, pull: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Solve `curvature @ weights = pull`, holding at zero, worst first, each weight that takes the wrong sign."""
    free = np.ones(len(pull), bool)
    while True:
        weights = np.zeros(len(pull))
        weights[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        if (weights * signs).min() >= 0:
            return weights
        free[np.argmin(weights * signs)] = False
