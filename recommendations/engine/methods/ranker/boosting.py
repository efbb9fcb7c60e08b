"""Gradient-boosted trees for the chance that a student takes a candidate course."""

from typing import NamedTuple

import numpy as np
import xgboost
from scipy.special import expit

from recommendations.engine.methods.ranker.examples import Examples
from recommendations.engine.methods.ranker.features import REQUIRED, Features
from recommendations.engine.sampling import redrawn
from recommendations.engine.storage import State


class Hyperparameters(NamedTuple):
    trees: int
    depth: int
    learning_rate: float
    # The share of the students whom each tree learns from.
    student_share: float
    # To save time, of the candidates from this place on that were not taken, only one in `keep_one_in` is learnt from.
    unlikely_from: int
    keep_one_in: int
    # The bins of a feature's values are found from about this many of them.
    values_for_bins: int


QUICK = Hyperparameters(
    trees=90, depth=4, learning_rate=0.14, student_share=1, unlikely_from=8, keep_one_in=10, values_for_bins=2_000
)
# Steadier and about two seconds slower, for institutions whose runs are short anyway.
BAGGED = Hyperparameters(
    trees=360,
    depth=5,
    learning_rate=0.035,
    student_share=0.75,
    unlikely_from=15,
    keep_one_in=3,
    values_for_bins=100_000,
)
# For the self-check where the trees are bagged. Its verdict on so few students is unsteady if they are thinned as much.
QUICK_FOR_FEW = QUICK._replace(unlikely_from=12, keep_one_in=6, values_for_bins=BAGGED.values_for_bins)
# With no more examples than this, all of them are learnt from.
FEW_EXAMPLES = 10_000
BINS = 32
SETTINGS = {
    # One thread, so that the trees are the same on every machine. Runs are parallel over parts and blocks instead.
    "nthread": 1,
    "max_bin": BINS,
    "min_child_weight": 2,
    "colsample_bynode": 0.2,
    "reg_lambda": 5,
    # A change in one tree must not shift the random draws of all later ones.
    "seed_per_iteration": True,
}
# More of these features never makes a course less likely. That keeps the trees sensible where the history is short.
RISING = {
    *("prior", "ridge", "follows", "follows_most", "uptake", "uptake_latest", "uptake_semester"),
    *("near_share", "near_uptake", "wide_share", "wide_uptake"),
    *("share", "share_latest", "share_season", "share_level", "share_overall"),
    *("share_of_alike", "share_when_offered", "share_of_department"),
    *("need", "of_best", "of_all", "department", "department_latest", "department_habit", "alike_taken"),
    *("ridge_of_all", "alike_chosen", "department_chosen"),
}
FALLING = {"place", "offered_in_vain"}
# These features are chances themselves, and know one term more than the trees' examples do, so they share in the result.
BLEND = {"ridge": 0.15, "follows": 0.15}
# A course that was not passed is taken again about every other time. That is assumed until the examples hold so many retakes.
RETAKEN, RETAKES_TO_LEARN = 0.5, 150
DUE_KINDS = 5


def train(terms: list[Examples], parameters: Hyperparameters) -> State:
    weights = _weights(terms, parameters)
    kept = [(term, np.flatnonzero(weight)) for term, weight in zip(terms, weights, strict=True)]
    features = Features(np.vstack([term.features.values[rows] for term, rows in kept]), terms[0].features.names)
    took = np.concatenate([term.took[rows] for term, rows in kept])
    draws = np.concatenate([term.student_draws[term.students[rows]] for term, rows in kept])
    weight = np.concatenate([weight[weight > 0] for weight in weights])

    due = _due_kind(features)
    due_uptake = np.bincount(due, took, DUE_KINDS) / (np.bincount(due, weight, DUE_KINDS) + 5)
    due_uptake[0] = 0
    return {
        "trees": _grow(features, took, weight, draws, parameters).save_raw("ubj"),
        "due_uptake": due_uptake.astype(np.float32),
        "retake_floor": RETAKEN * max(0, 1 - took[features.tried_before].sum() / RETAKES_TO_LEARN),
    }


def chances(model: State, features: Features) -> np.ndarray:
    if not len(features.values):
        return np.zeros(0, np.float32)
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(model["trees"]))
    trees = expit(booster.inplace_predict(features.values, predict_type="margin"))
    mixed = (1 - sum(BLEND.values())) * trees
    for name, weight in BLEND.items():
        mixed += weight * np.where(np.isnan(features[name]), trees, features[name].clip(0, 1))
    # The trees have rarely met a new course that is due in the study plan. It is as likely as other due ones have been.
    new = np.isnan(features["usual_semester"])
    mixed[new] = np.maximum(mixed, model["due_uptake"][_due_kind(features)])[new]
    return mixed + features.tried_before * np.float32(model["retake_floor"]) * (1 - mixed)


def _weights(terms: list[Examples], parameters: Hyperparameters) -> list[np.ndarray]:
    """What each example counts for: 0 if it is left out, and more than 1 if it stands for others that are."""
    thinned = sum(len(term.took) for term in terms) > FEW_EXAMPLES
    weights = []
    for term in terms:
        unlikely = thinned & ~term.took & (term.features["place"] >= parameters.unlikely_from)
        weights.append(np.where(unlikely, parameters.keep_one_in * (term.draws < 1 / parameters.keep_one_in), 1))
    return weights


def _grow(
    features: Features, took: np.ndarray, weight: np.ndarray, draws: np.ndarray, parameters: Hyperparameters
) -> xgboost.Booster:
    """XGBoost would sample rows by their position, so one more row would redraw them all. Students are drawn here."""
    students, student = np.unique(draws, return_inverse=True)
    tree_numbers = iter(range(parameters.trees))

    def logistic_loss(log_odds: np.ndarray, data: xgboost.DMatrix) -> tuple[np.ndarray, np.ndarray]:
        drawn = redrawn(students, next(tree_numbers)) < parameters.student_share
        chance, counts = expit(log_odds), weight * drawn[student]
        return counts * (chance - took), counts * chance * (1 - chance)

    settings = SETTINGS | {
        "objective": "binary:logistic",
        "base_score": float(np.average(took, weights=weight)),
        "max_depth": parameters.depth,
        "eta": parameters.learning_rate,
        "monotone_constraints": tuple((name in RISING) - (name in FALLING) for name in features.names),
    }
    # The bins come from the rows in a fixed order, because finding them is approximate and depends on it.
    in_order = np.sort(features.values, axis=0)[:: max(len(took) // parameters.values_for_bins, 1)]
    bins = xgboost.QuantileDMatrix(in_order, max_bin=BINS, nthread=1)
    data = xgboost.QuantileDMatrix(features.values, ref=bins, max_bin=BINS, nthread=1)
    return xgboost.train(settings, data, parameters.trees, obj=logistic_loss)


def _due_kind(features: Features) -> np.ndarray:
    """0 for a course that is not due in the study plan, else 1 to 4 by whether it is overdue and whether required."""
    late = features["plan_late"]
    return np.where((late >= 0) & ~features.tried_before, 1 + (late > 0) + 2 * (features["need"] == REQUIRED), 0)
