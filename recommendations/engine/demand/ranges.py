"""The 80% range around a course's expected enrolment, which the institution's own past decides.

Square roots of counts have errors of about one size, and give the range its longer upper half. So errors and widths are
measured in square roots.
"""

from typing import NamedTuple

import numpy as np

from recommendations.engine.demand.levels import Enrolments
from recommendations.engine.history import History

COVERAGE = 0.8
CHECKED_TERMS = 3
# Courses count in the check, and in the record of past forecasts, where forecast and enrolment add up to this many.
CHECKED_FROM = 5
# Beyond a course of this size, errors are a share of the enrolment more than they are chance.
LARGE_COURSE = 100
# The usual width counts for as much as this many checked courses.
USUAL_WIDTH_COURSES = 40


class Kind(NamedTuple):
    # The width where the past tells nothing.
    usual_width: float
    # The forecast's errors against those of the levels' shares alone, which is what the past is checked with.
    gain_over_levels: float


# A course that ran in the same season last year is far easier to forecast than one that is new or has moved.
RECURRING, NEW_OR_MOVED = Kind(usual_width=1.25, gain_over_levels=0.8), Kind(usual_width=2.3, gain_over_levels=0.5)


def widths(history: History, enrolments: Enrolments) -> np.ndarray:
    """For each course, the width that would have held `COVERAGE` of the courses of its kind in recent terms."""
    recurring, others = list[float](), list[float]()
    for term in history.past_terms[1:][-CHECKED_TERMS:].tolist():
        errors, recurred = _errors(history, enrolments, term), enrolments.ran_a_year_before(term)
        recurring += errors[recurred & ~np.isnan(errors)].tolist()
        others += errors[~recurred & ~np.isnan(errors)].tolist()
    recurs = enrolments.ran_a_year_before(history.now)
    return np.where(recurs, _width(RECURRING, recurring), _width(NEW_OR_MOVED, others))


def around(expected: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest enrolment of each course's range."""
    root, margin = np.sqrt(expected), widths * _error_scale(expected)
    return ((root - margin).clip(min=0) ** 2).round().astype(int), ((root + margin) ** 2).round().astype(int)


def _errors(history: History, enrolments: Enrolments, term: int) -> np.ndarray:
    """How far each course strayed from the levels' shares in a past term. NaN for those too small to count."""
    counts, shares = enrolments.of_term(term), enrolments.shares(term).tocoo()
    expected = np.bincount(shares.col, shares.data * counts.could_take(shares.row, shares.col), history.catalogue.size)
    expected = expected * (history.catalogue.offered(history.calendar.names[term]) > 0)
    actual = counts.takers.sum(axis=0)
    errors = np.abs(np.sqrt(actual) - np.sqrt(expected)) / _error_scale(expected)
    return np.where(actual + expected >= CHECKED_FROM, errors, np.nan)


def _width(kind: Kind, errors: list[float]) -> float:
    measured = kind.gain_over_levels * np.quantile(errors, COVERAGE) if errors else 0
    return float(np.average([kind.usual_width, measured], weights=[USUAL_WIDTH_COURSES, len(errors)]))


def _error_scale(expected: np.ndarray) -> np.ndarray:
    return np.sqrt(1 + expected / LARGE_COURSE)
