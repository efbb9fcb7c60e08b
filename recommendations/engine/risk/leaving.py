"""Who has left, who may have finished, and whose outcome the records cannot tell yet."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED, IN_PROGRESS, LEFT, NO_OUTCOME

# Where credits cannot tell, someone who stops after more semesters than this may have graduated.
EARLY_SEMESTERS = 5
# With this share of the degree's credits earned or in progress, the requirements are nearly met.
NEARLY = 0.85


class Progress(NamedTuple):
    """An entry per student."""

    # Earned or in progress.
    credits: np.ndarray
    # What the degree asks for, or 0 where no requirements are stated.
    required: np.ndarray
    nearly_done: np.ndarray
    # Credits cannot tell how near the end is: there are no requirements, or the records begin too late.
    untold: np.ndarray
    may_have_finished: np.ndarray


def progress(history: History) -> Progress:
    records, catalogue = history.records, history.catalogue
    required = np.array(
        [
            sum(catalogue.credits[g.courses].sum() if g.credits is None else g.credits for g in version.groups)
            for version in catalogue.curricula.versions
        ],
        float,
    )[history.versions[:, 0]]
    hoped = history.matrix(records.passed | (records.status == IN_PROGRESS))
    credits = (hoped.astype(bool) @ catalogue.credits).round(6)
    nearly_done = (required > 0) & (credits >= NEARLY * required)
    untold = ~nearly_done & ((required == 0) | history.truncated | (not catalogue.credits_known.any()))
    return Progress(
        credits, required, nearly_done, untold, nearly_done | (untold & (history.semester > EARLY_SEMESTERS + 1))
    )


def registered(history: History) -> np.ndarray:
    return np.bincount(history.registered.student, minlength=len(history)) > 0


def silent(history: History) -> np.ndarray:
    """Those who have studied here, but neither in the latest term nor with a registration for the next."""
    return (history.last_term >= 0) & (history.last_term < history.latest) & ~registered(history)


def fates(history: History, done: Progress) -> np.ndarray:
    """What it means if a student's records stop where they do: 1 for having left, 0 for graduating, NaN if unknown."""
    outcome = history.outcome
    left = (outcome == LEFT) | ((outcome == NO_OUTCOME) & ~done.may_have_finished & ~registered(history))
    return np.where(outcome == GRADUATED, 0, np.where(left & (history.last_term >= 0), 1, np.nan))
