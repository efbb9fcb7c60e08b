"""Who has left, who may have finished, and whose outcome the records cannot tell yet."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.curricula import Curricula, Curriculum
from recommendations.engine.degrees.overview import overview
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED, IN_PROGRESS, LEFT, NO_OUTCOME

# Where credits cannot tell, someone who stops after more semesters than this may have graduated.
EARLY_SEMESTERS = 5
# With this share of the degree's credits earned or in progress, the requirements are nearly met.
NEARLY = 0.85
# With less than this share on record, nobody is nearly done, even if some courses count for two requirements.
AUDITED_FROM = 0.6


class Progress(NamedTuple):
    """An entry per student."""

    # What counts for the degree once the courses in progress are passed. NaN for those who are far off, or gone.
    credits: np.ndarray
    # What the degree asks for, or 0 where no requirements are stated.
    required: np.ndarray
    nearly_done: np.ndarray
    # Credits cannot tell how near the end is: there are no requirements, or the records may begin too late.
    untold: np.ndarray
    may_have_finished: np.ndarray


def progress(history: History) -> Progress:
    catalogue, records = history.catalogue, history.records
    held = history.total(records.credits * (records.passed | (records.status == IN_PROGRESS)))
    credits, required = _audited_credits(history, held)
    nearly_done = (required > 0) & (credits >= NEARLY * required)
    no_start = unknown_start(history)
    # Someone with all the credits that a degree asks for may have graduated under rules that are not on record.
    untold = ~nearly_done & ((held >= required) | history.truncated | no_start | (not catalogue.credits_known.any()))
    late = (history.semester > EARLY_SEMESTERS + 1) | no_start
    return Progress(credits, required, nearly_done, untold, nearly_done | (untold & late))


def unknown_start(history: History) -> np.ndarray:
    """Those who are in the first term on record and have no stated start. They may be newcomers or seniors."""
    students = history.students
    return ~students.start_stated & (students.start <= history.past_terms.min(initial=history.now))


def _audited_credits(history: History, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The credits that count for the main programme, and those that it asks for.

    Training looks at every student in several terms, so only those whose credits `held` could be enough are audited.
    """
    curricula = history.catalogue.curricula
    versions, version = np.unique(history.versions[:, 0], return_inverse=True)
    required = np.array([_required_credits(curricula, curricula.versions[number]) for number in versions])[version]
    waived = np.bincount(history.waivers.student, minlength=len(history)) > 0
    could_be_near = (held + history.registered_credits >= AUDITED_FROM * required) | waived | history.truncated
    audited = np.flatnonzero((required > 0) & could_be_near & ~np.isin(history.outcome, (GRADUATED, LEFT)))
    credits, size = np.full(len(history), np.nan), history.catalogue.block_size
    for start in range(0, len(audited), size):
        block = audited[start : start + size]
        found = overview(Eligibility(history.select(block)))
        credits[block] = (found.needed - found.missing).round(6)
    return credits, required


def _required_credits(curricula: Curricula, curriculum: Curriculum) -> float:
    if not curriculum.has_rules:
        return 0.0
    rulebook = curricula.rulebook([curriculum])
    return rulebook.size_of(rulebook.programmes[0])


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
