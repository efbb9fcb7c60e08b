"""The chance of passing a course, and the grade to expect: the overall mean plus a course's and a student's bias."""

import numpy as np

from recommendations.engine.eligibility import Standing
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.storage import State

# A bias is shrunk as if there were this many more records at the mean.
SHRINK = 3


def fit(history: History, options: Options) -> State:
    """The state's `card` goes into the model card under "outcomes", and its `messages` to the operator."""
    state: State = {"card": {"model": "biases"}, "messages": []}
    for name, (known, values) in _targets(history).items():
        if known.any():
            mean, course = float(values[known].mean()), history.records.course[known]
            state[name] = {"mean": mean, "course": _bias(course, values[known] - mean, history.catalogue.size)}
        else:
            state["messages"].append(f"The records hold no {name} yet, so none are predicted.")
    return state


def predict(
    state: State, standing: Standing, students: np.ndarray, courses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of a student (ascending) and a course: the chance of passing and the grade's quality, or NaN.

    A student's figures must not depend on who else is in the block. Several threads may call this at once.
    """
    history, predictions = standing.history, []
    for name, (known, values) in _targets(history).items():
        if name not in state:
            predictions.append(np.full(len(students), np.nan))
            continue
        expected = state[name]["mean"] + state[name]["course"]
        residuals = values[known] - expected[history.records.course[known]]
        own = _bias(history.records.student[known], residuals, len(history))
        predictions.append(np.clip(expected[courses] + own[students], 0, 1))
    return predictions[0].clip(0.01, 0.99), predictions[1]


def _targets(history: History) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    records = history.records
    return {
        "results": (records.settled, records.passed.astype(float)),
        "grades": (records.settled & ~np.isnan(records.quality), records.quality.astype(float)),
    }


def _bias(keys: np.ndarray, residuals: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(keys, residuals, size) / (np.bincount(keys, minlength=size) + SHRINK)
