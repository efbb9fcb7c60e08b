"""Who has left, who may have finished, and whose outcome the records cannot tell yet."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.curricula import Curricula, Curriculum
from recommendations.engine.degrees.overview import Overview, overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED, IN_PROGRESS, LEFT, NO_OUTCOME

# Where credits cannot tell, someone who stops after more semesters than this may have graduated.
EARLY_SEMESTERS = 5
# With this share of the degree's credits earned or in progress, the requirements are nearly met.
NEARLY = 0.85
# With less than this share on record, nobody is nearly done, even if some courses count for two requirements.
AUDITED_FROM = 0.6


class DegreeCredits(NamedTuple):
    """An entry per student."""

    # What counts for the degree once the courses in progress are passed. NaN for those who are far off, or gone.
    credits: np.ndarray
    # What the degree asks for, or 0 where no requirements are stated.
    required: np.ndarray
    nearly_done: np.ndarray
    # Credits cannot tell how near the end is: there are no requirements, or the records may begin too late.
    untold: np.ndarray
    may_have_finished: np.ndarray


def progress(history: History, credits: np.ndarray | None = None) -> DegreeCredits:
    """`credits` are those that count for each student's degree. Without them, the students are audited."""
    credits = audited_credits(history) if credits is None else credits
    required, no_start = _required(history), unknown_start(history)
    nearly_done = (required > 0) & (credits >= NEARLY * required)
    # Someone with all the credits that a degree asks for may have graduated under rules that are not on record.
    untold = (held_credits(history) >= required) | history.truncated | no_start
    untold = ~nearly_done & (untold | (not history.catalogue.credits_known.any()))
    late = (history.semester > EARLY_SEMESTERS + 1) | no_start
    return DegreeCredits(credits, required, nearly_done, untold, nearly_done | (untold & late))


def unknown_start(history: History) -> np.ndarray:
    """Those with no stated start who were here when the records began. They may be newcomers or seniors."""
    return ~history.students.start_stated & (history.students.start <= first_full_term(history))


def first_full_term(history: History) -> int:
    """The term in which the records really begin. A few older rows do not count."""
    calendar, sizes = history.calendar, history.catalogue.coverage.get("sizes", {})
    regular = {
        calendar.position[name]: size for name, size in sizes.items() if history.regular[calendar.position[name]]
    }
    if not regular:
        return int(history.past_terms.min(initial=history.now))
    return min(term for term, size in regular.items() if size >= np.median(list(regular.values())) / 4)


def held_credits(history: History) -> np.ndarray:
    """All credits that are earned or in progress, whether or not they count for the degree."""
    records = history.records
    return history.total(records.credits * (records.passed | (records.status == IN_PROGRESS)))


def audited_credits(history: History, who: np.ndarray | bool = True, audit: Overview | None = None) -> np.ndarray:
    """The credits that count for the main programme, for those of `who` who could be near its end. Otherwise NaN.

    `audit` saves the work where the caller has everyone's already.
    """
    required, waived = _required(history), np.bincount(history.waivers.student, minlength=len(history)) > 0
    held = held_credits(history) + history.registered_credits
    who = who & (required > 0) & ((held >= AUDITED_FROM * required) | waived | history.truncated)
    who &= ~np.isin(history.outcome, (GRADUATED, LEFT))
    if audit is not None:
        return np.where(who, (audit.needed - audit.missing).round(6), np.nan)
    audited = np.flatnonzero(who)
    # Students of one programme are audited much faster together.
    audited = audited[np.argsort(history.versions[audited, 0], kind="stable")]
    credits, size = np.full(len(history), np.nan), history.catalogue.block_size
    for start in range(0, len(audited), size):
        block = audited[start : start + size]
        overview = overview_of(Eligibility(history.select(block)))
        credits[block] = (overview.needed - overview.missing).round(6)
    return credits


def _required(history: History) -> np.ndarray:
    curricula = history.catalogue.curricula
    versions, version = np.unique(history.versions[:, 0], return_inverse=True)
    return np.array([_required_credits(curricula, curricula.versions[number]) for number in versions])[version]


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


def fates(history: History, done: DegreeCredits | None = None) -> np.ndarray:
    """What it means if a student's records stop where they do: 1 for having left, 0 for graduating, NaN if unknown."""
    if done is None:
        away = silent(history)
        done = progress(history, np.where(away, audited_credits(history, away), held_credits(history)))
    outcome = history.outcome
    left = (outcome == LEFT) | ((outcome == NO_OUTCOME) & ~done.may_have_finished & ~registered(history))
    return np.where(outcome == GRADUATED, 0, np.where(left & (history.last_term >= 0), 1, np.nan))
