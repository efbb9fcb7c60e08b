"""The regression from `features.py` to the chance of passing: the institution's, and each course's departure from it."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from recommendations.engine.current_courses.features import COLUMN, FEATURES, margin
from recommendations.engine.outcomes.checking import Examples, enough
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.storage import State

PRIOR = Prior(
    np.array([usual for usual, _ in FEATURES.values()], float), 2, np.array([s for _, s in FEATURES.values()])
)
# How firmly each course is held to what totals tell in the institution as a whole.
COURSE_STRENGTH = 8
# In the examples, the course follows the features.
COURSE = len(FEATURES)


def learn(examples: Examples, size: int) -> State:
    """The institution's weights, and for each course a shift and a further slope on the total."""
    x, course = examples.x[:, :COURSE], examples.x[:, COURSE].astype(int)
    if not enough(examples.y):
        return {"weights": np.r_[0, PRIOR.weights], "by_course": np.zeros((size, 2))}
    weights = regress(x, examples.y, np.ones(len(x)), PRIOR)
    log_odds, own = linear(weights, x), np.column_stack([np.ones(len(x)), margin(x)])
    # Each course has a regression of its own with two weights, so small that a few steps of Newton's method solve all at once.
    by_course = np.zeros((size, 2))
    by_example = sparse.csr_array((np.ones(len(x)), (course, np.arange(len(x)))), (size, len(x)))
    # The curvature at even odds is the largest there is, so no step overshoots.
    curvature = (by_example @ (own[:, :, None] * own[:, None, :]).reshape(-1, 4)).reshape(size, 2, 2) / 4
    curvature += COURSE_STRENGTH * np.eye(2)
    for _ in range(5):
        chance = expit(log_odds + (own * by_course[course]).sum(axis=1))
        gradient = by_example @ (own * (examples.y - chance)[:, None]) - COURSE_STRENGTH * by_course
        by_course += np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
    # A higher total never lowers the chance.
    by_course[:, 1] = by_course[:, 1].clip(
        min=-min(weights[1 + COLUMN["above_pass_mark"]], -weights[1 + COLUMN["below_pass_mark"]])
    )
    return {"weights": weights, "by_course": by_course}


def chances(model: State, x: np.ndarray) -> np.ndarray:
    shift, slope = model["by_course"][x[:, COURSE].astype(int)].T
    return expit(linear(model["weights"], x[:, :COURSE]) + shift + slope * margin(x))
