"""Gradient-boosted trees for the chance that a student takes a candidate course."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost

from recommendations.engine.methods.ranker.features import REQUIRED
from recommendations.engine.storage import State

SETTINGS = {
    "objective": "binary:logistic",
    # One thread, so that the trees are the same on every machine. Runs are parallel over parts and blocks instead.
    "nthread": 1,
    "max_depth": 4,
    "eta": 0.14,
    "max_bin": 32,
    "min_child_weight": 2,
    "colsample_bynode": 0.2,
    "reg_lambda": 5,
}
ROUNDS = 90
# Four times the trees in steps a quarter as long, each grown on a sample of the rows. It is steadier, and slower.
BAGGED, BAGGED_ROUNDS = {"eta": 0.035, "subsample": 0.6, "max_depth": 5}, 360
HASHED_ROWS = 1_024
BINNING_ROWS = 8_000
PLAN_PLACES = 5
# A course that was not passed is taken again about every other time. That is assumed until the trees have seen enough retakes.
RETAKEN, RETAKES_TO_LEARN = 0.5, 150
# These are chances themselves, and have seen one term more than any example has: they share in the result.
BLEND = {"ridge": 0.15, "follows": 0.15}
# More of these never makes a course less likely. That keeps trees sensible where the history is short.
RISING = {
    *("prior", "ridge", "follows", "follows_most", "uptake", "uptake_latest", "uptake_semester"),
    *("near_share", "near_uptake", "wide_share", "wide_uptake"),
    *(
        "share",
        "share_latest",
        "share_season",
        "share_level",
        "share_overall",
        "share_of_alike",
        "share_when_offered",
        "share_of_department",
    ),
    *("need", "of_best", "of_all", "department", "department_latest", "alike_taken"),
    *("ridge_of_all", "alike_chosen", "department_chosen"),
}
FALLING = {"place", "offered_in_vain"}
# With more examples than this, most of the unlikely courses that were not taken are left out, and the rest weigh more.
THIN_ABOVE = 10_000
# The place from which a candidate is unlikely, and one in how many of those is kept.
THINNING, BAGGED_THINNING = (12, 6), (15, 3)


def train(pieces: list[np.ndarray], took: np.ndarray, names: list[str], bagged: bool = False) -> State:
    """`pieces` are the rows of features, which are not joined: most of them are left out."""

    def each(values: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.concatenate([values(piece) for piece in pieces])

    # Ordered by content, so that neither ids nor the order of rows reach the trees.
    lot = each(_lots)
    order, weight = np.lexsort((took, lot)), np.ones(len(took), np.float32)
    if len(took) > THIN_ABOVE:
        likely, one_in = BAGGED_THINNING if bagged else THINNING
        unlikely = ~took & each(lambda rows: rows[:, names.index("place")] >= likely)
        weight[unlikely] = one_in * ((lot[unlikely] >> 16) % one_in == 0)
        order = order[weight[order] > 0]
    features = _rows(pieces, order)
    # The bins come from a sample: finding them among all weighted rows takes as long as growing the trees.
    binning: dict[str, Any] = {"max_bin": SETTINGS["max_bin"], "nthread": 1}
    bins = xgboost.QuantileDMatrix(features[:: len(order) // BINNING_ROWS + 1], **binning)
    data = xgboost.QuantileDMatrix(features, took[order], weight=weight[order], ref=bins, **binning)
    settings = SETTINGS | {"monotone_constraints": tuple((name in RISING) - (name in FALLING) for name in names)}
    booster = xgboost.train(settings | BAGGED, data, BAGGED_ROUNDS) if bagged else xgboost.train(settings, data, ROUNDS)
    place = each(lambda rows: _plan_place(rows, names))
    uptake = np.bincount(place, took, PLAN_PLACES) / (np.bincount(place, minlength=PLAN_PLACES) + 5)
    uptake[0] = 0
    retakes = took[each(lambda rows: ~np.isnan(rows[:, names.index("tried_ago")]))].sum()
    return {
        "trees": booster.save_raw("ubj"),
        "plan_uptake": uptake.astype(np.float32),
        "retake_floor": RETAKEN * max(0, 1 - retakes / RETAKES_TO_LEARN),
    }


def chances(model: State, features: np.ndarray, names: list[str]) -> np.ndarray:
    if not len(features):
        return np.zeros(0, np.float32)
    if "booster" not in model:
        model["booster"] = xgboost.Booster({"nthread": 1}, model_file=bytearray(model["trees"]))
    trees = model["booster"].inplace_predict(features)
    mixed = (1 - sum(BLEND.values())) * trees
    for name, weight in BLEND.items():
        own = features[:, names.index(name)]
        mixed += weight * np.where(np.isnan(own), trees, own.clip(0, 1))
    # Trees rarely meet a new course in a study plan. It is as likely as others in the same place of the plan have been.
    new = np.flatnonzero(np.isnan(features[:, names.index("usual_semester")]))
    mixed[new] = np.maximum(mixed[new], model["plan_uptake"][_plan_place(features[new], names)])
    tried = ~np.isnan(features[:, names.index("tried_ago")])
    mixed[tried] += model["retake_floor"] * (1 - mixed[tried])
    return mixed


def _rows(pieces: list[np.ndarray], wanted: np.ndarray) -> np.ndarray:
    rows, start = np.empty((len(wanted), pieces[0].shape[1]), np.float32), 0
    for piece in pieces:
        own = (wanted >= start) & (wanted < start + len(piece))
        rows[own] = piece[wanted[own] - start]
        start += len(piece)
    return rows


def _lots(features: np.ndarray) -> np.ndarray:
    """A hash of each row, blind to the last bits of its values. Pieces that fit the processor's cache are quicker."""
    mixers = np.random.default_rng(0).integers(0, 2**31, features.shape[1], np.uint32) * 2 + 1
    pieces = np.array_split(features, len(features) // HASHED_ROWS + 1)
    return np.concatenate([np.einsum("ij,j->i", np.fmax(piece, -99).view(np.uint32) >> 9, mixers) for piece in pieces])


def _plan_place(features: np.ndarray, names: list[str]) -> np.ndarray:
    """0 for a course that is not due, else 1 to 4 by whether it is overdue and whether it is required."""
    late, need, tried = (features[:, names.index(name)] for name in ("plan_late", "need", "tried_ago"))
    return np.where((late >= 0) & np.isnan(tried), 1 + (late > 0) + 2 * (need == REQUIRED), 0)
