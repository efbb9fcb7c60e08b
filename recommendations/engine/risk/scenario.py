"""The risk that a student would have after passing their set, given only where students who did so bear it out."""

import numpy as np
import pandas as pd

from recommendations.engine.current_courses.model import prospects
from recommendations.engine.history import History
from recommendations.engine.outcomes.checking import awaiting_results
from recommendations.engine.risk import leaving
from recommendations.engine.risk.factors import factors
from recommendations.engine.risk.features import matrix
from recommendations.engine.risk.scorer import Scorer
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# A student's peers had a risk between the same two of these, and passed a set that was small or not, like theirs.
RISK_BANDS, SMALL_SET = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.75]), 3
# The figure may differ from the share of peers who left by one standard error, and by this much more.
TOLERANCE = 0.05


def risk_if_passed(
    state: State,
    history: History,
    done: leaving.DegreeCredits,
    risk: np.ndarray,
    students: np.ndarray,
    courses: np.ndarray,
) -> np.ndarray:
    """For each student, given the pairs that make up the sets. NaN without a set, and where it does not hold."""
    planned = history.registered.term == history.now
    students = np.concatenate([students, history.registered.student[planned]])
    courses = np.concatenate([courses, history.registered.course[planned]])
    figure = _after_passing(state, history, done, students, courses)
    size = np.bincount(students, minlength=len(history))
    return np.where((size > 0) & holds(state["peers"], risk, size, figure), figure, np.nan)


def count_peers(passed: pd.DataFrame) -> np.ndarray:
    """For each group of peers, how many there are and how many left. Small groups are left empty.

    `passed` has a row for each `student` and term in which they passed everything: the `size` of that set, their
    `risk` before it, and whether they had `left` by the end of the term after it.
    """
    groups = passed.groupby(_group(passed.risk.to_numpy(), passed["size"].to_numpy()))
    counts = groups.left.agg(["size", "sum"])[groups.student.nunique() >= MIN_GROUP]
    return counts.reindex(range(2 * (len(RISK_BANDS) + 1)), fill_value=0).to_numpy(int)


def holds(peers: np.ndarray, risk: np.ndarray, size: np.ndarray, figure: np.ndarray) -> np.ndarray:
    count, left = peers[_group(risk, size)].T
    share = (left + 0.5) / (count + 1)
    return (count > 0) & (np.abs(figure - share) <= np.sqrt(share * (1 - share) / (count + 1)) + TOLERANCE)


def median_grades(history: History, keys: np.ndarray, size: int, least: int = 1) -> np.ndarray:
    """The median quality of the passes with each key (one per record), or NaN with fewer than `least`."""
    records = history.records
    graded = records.passed & ~np.isnan(records.quality)
    grades = pd.Series(records.quality[graded].astype(float).round(6)).groupby(keys[graded])
    return grades.median()[grades.size() >= least].reindex(range(size)).to_numpy()


def _group(risk: np.ndarray, size: np.ndarray) -> np.ndarray:
    return 2 * np.searchsorted(RISK_BANDS, risk.round(6)) + (size > SMALL_SET)


def _after_passing(
    state: State, history: History, done: leaving.DegreeCredits, students: np.ndarray, courses: np.ndarray
) -> np.ndarray:
    """Wagner's scenario: each course is passed with the mean of the student's and the course's median grade."""
    own, usual = median_grades(history, history.records.student, len(history))[students], state["medians"][courses]
    after = history.after_passing(students, courses, (np.fmax(own, usual) + np.fmin(own, usual)) / 2)
    # The audit has counted the registrations already, and a recommended course counts for the degree.
    added = leaving.held_credits(after) - leaving.held_credits(history) - history.registered_credits
    credits = np.where(np.isnan(done.credits), leaving.held_credits(after), done.credits + added)
    x = matrix(factors(after, state["norms"], leaving.progress(after, credits), prospects({}, after)))
    return Scorer.of(state).risk(x, awaiting_results(after))
