"""Each student's chance of enrolling in each course."""

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import best, marked_cells, places
from recommendations.engine.demand import enrolling, plan_changes
from recommendations.engine.demand.levels import level_of
from recommendations.engine.demand.packing import LEAST_CHANCE, packed
from recommendations.engine.odds import adding_up_to
from recommendations.engine.scenarios import BlockScores
from recommendations.engine.storage import State

# The weight of what students of the same level usually take. The method's scores have the rest.
LEVEL_WEIGHT = 0.4
# Where a method's scores are not chances, each of its best courses is taken as this much less likely than the one before.
RANKS, RANK_DECAY = 20, 0.8


def take_chances(state: State, scores: BlockScores) -> list[bytes]:
    """For each student of the block, their chances. `packing.unpacked` reads them."""
    history = scores.as_scored.history
    enrols, load = enrolling.predict(state["enrolling"], history)
    now = history.registered.term == history.now
    registered = np.zeros(scores.possible.shape, bool)
    registered[history.registered.student[now], history.registered.course[now]] = True
    # Whoever has begun a course over several terms is in its next term too, if it is listed there.
    continues = history.record_continues & state["on_offer"][history.records.course]
    registered[history.records.student[continues], history.records.course[continues]] = True
    enrols[registered.any(axis=1)] = 1
    load = (load - registered.sum(axis=1)).clip(min=0.5)

    by_method = _adding_up_to(_by_method(scores, scores.possible & ~registered), load)
    # Students also take courses whose prerequisites are not on record, so only what they have passed is ruled out.
    shares = state["shares"][level_of(history.programme, history.semester)]
    usual = shares.tocoo()
    passed = history.matrix(history.records.passed | history.record_awaits_result).toarray() > 0
    # A course that they are registered for in a session before this term is behind them too.
    passed[history.registered.student, history.registered.course] = True
    usual.data = usual.data * ~(passed | registered)[usual.row, usual.col]
    by_level = _adding_up_to(usual, load)

    # The methods learn from regular terms, so in a summer session they only stand in where the level tells nothing.
    weight = np.where(history.regular[history.now], LEVEL_WEIGHT, by_level.sum(axis=1) > 0)
    mixed = sparse.diags_array(1 - weight) @ by_method + sparse.diags_array(weight) @ by_level
    followers = plan_changes.Followers(history.versions[:, 0], history.entered, history.semester)
    if_enrolled = plan_changes.adjusted(mixed, history, followers, shares, scores.expected.eligible & ~registered)
    chances = sparse.diags_array(enrols) @ if_enrolled + sparse.csr_array(registered)
    # Those who have opted out of aggregates are not counted.
    return packed(sparse.csr_array(chances.multiply(~history.students.no_training[:, None])))


def _by_method(scores: BlockScores, allowed: np.ndarray) -> sparse.coo_array:
    values = scores.if_open * scores.open_chance
    if scores.set_sizes is None:
        students, courses = marked_cells(allowed & (values >= LEAST_CHANCE))
        return sparse.coo_array((values[students, courses].astype(float), (students, courses)), allowed.shape)
    students, courses = best(values, allowed & (values > 0), RANKS)
    return sparse.coo_array((RANK_DECAY ** (places(students) + 1), (students, courses)), allowed.shape)


def _adding_up_to(chances: sparse.coo_array, totals: np.ndarray) -> sparse.coo_array:
    return sparse.coo_array((adding_up_to(chances.data, chances.row, totals), chances.coords), chances.shape)
