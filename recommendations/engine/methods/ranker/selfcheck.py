"""The ranker against the simple methods, on a term that it has not learnt from. The winner gives the advice."""

from typing import Any

import numpy as np

from recommendations.engine.methods.ranker import boosting
from recommendations.engine.methods.ranker.examples import Examples, recall
from recommendations.engine.methods.ranker.features import Features
from recommendations.engine.outcomes.checking import CERTAINTY
from recommendations.engine.sampling import redrawn
from recommendations.engine.vocabulary import MIN_GROUP

RANKER, POPULAR = "ranker", "popular"
# Besides `popular`, each of these features is a chance of taking the course, and so a method on its own.
SIMPLE_METHODS = {
    "ridge": "a ridge regression",
    "follows": "what usually follows a student's latest courses",
    "department_habit": "the departments that a student usually chooses from",
    POPULAR: "popularity",
}
FOLDS = 3
# A simple method must be ahead by this share of the ranker's recall. Smaller leads come and go from term to term.
CLEAR_LEAD = 0.15


def simple_chances(name: str, features: Features) -> np.ndarray:
    # The quick score breaks ties, and orders the courses of which the method knows nothing.
    chances = 0.99 * np.nan_to_num(features[name]).clip(0, 1) + 0.01 * features["prior"].clip(0, 1)
    return chances + features.tried_before * np.float32(boosting.RETAKEN) * (1 - chances)


def can_learn(took: np.ndarray) -> bool:
    return bool(min(took.sum(), (~took).sum()) >= MIN_GROUP)


def self_check(
    earlier: list[Examples], held_out: Examples, parameters: boosting.Hyperparameters
) -> tuple[str, dict[str, Any]]:
    """The method to use, and the figures for the model card."""
    by_term = bool(earlier) and can_learn(np.concatenate([term.took for term in earlier]))
    if by_term:
        chances = boosting.chances(boosting.train(earlier, parameters), held_out.features)
    else:
        chances = _cross_validated(held_out, parameters)
    ours = recall(held_out, chances)
    theirs = {POPULAR: held_out.popular_hits / held_out.load}
    for name in SIMPLE_METHODS.keys() - {POPULAR}:
        theirs[name] = recall(held_out, simple_chances(name, held_out.features))
    simple = {name: round(float(theirs[name].mean()), 4) for name in (POPULAR, *SIMPLE_METHODS)}
    rival = max(simple, key=simple.__getitem__)
    # The ranker that is used has learnt from one more term than the one tested, so a rival's lead must be clear.
    lead = theirs[rival] - ours
    clear_lead = lead.mean() > max(CLEAR_LEAD * ours.mean(), CERTAINTY * lead.std() / len(lead) ** 0.5)
    beaten = clear_lead or ours.mean() <= theirs[POPULAR].mean()
    return rival if beaten else RANKER, {
        "by": "term" if by_term else "students",
        "students": len(ours),
        "recall": round(float(ours.mean()), 4),
        "baseline_recall": simple[POPULAR],
        "simple_recalls": simple,
    }


def _cross_validated(term: Examples, parameters: boosting.Hyperparameters) -> np.ndarray:
    """Each student's chances, learnt from the other students of the term."""
    chances = np.zeros(len(term.took), np.float32)
    folds = (redrawn(term.student_draws, -1) * FOLDS).astype(int)[term.students]
    for fold in range(FOLDS):
        if can_learn(term.took[folds != fold]):
            model = boosting.train([term.where(folds != fold)], parameters)
            chances[folds == fold] = boosting.chances(model, term.where(folds == fold).features)
    return chances
