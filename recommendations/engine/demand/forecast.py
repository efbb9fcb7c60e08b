"""The students' chances, added up for each course, with an 80% interval that the institution's own past decides."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from recommendations.engine.demand import enrolling
from recommendations.engine.demand.levels import SEMESTERS, Enrolments
from recommendations.engine.demand.packing import unpacked
from recommendations.engine.history import History
from recommendations.engine.storage import State

COVERAGE = 0.8
CHECKED_TERMS = 3
# Courses count in the check, and in the record of past forecasts, where forecast and enrolment add up to this many.
CHECKED_FROM = 5
# The width of the interval where the past tells nothing, and the number of courses that this guess counts for.
USUAL_WIDTH, USUAL_WIDTH_COURSES = 1.25, 40
# The forecast's errors against those of the levels' shares alone, which is what the past is checked with.
GAIN_OVER_LEVELS = 0.65
# The interval of a course that has not run lately, against that of others.
NEW_COURSE_WIDTH = 1.4
# Beyond a course of this size, errors are a share of the enrolment more than they are chance.
LARGE_COURSE = 100
# Where fewer than this share of last year's newcomers are in the records, the others are taken as not yet listed.
LISTED_NEWCOMERS = 0.5


class Demand(NamedTuple):
    """`courses` has `course_id`, `expected`, `low` and `high`. `programmes` has `course_id`, `programme` and `expected`."""

    courses: pd.DataFrame
    programmes: pd.DataFrame


def fit(history: History) -> State:
    enrolments, on_offer = Enrolments(history), history.catalogue.offered(history.term, history.calendar) > 0
    newcomers = np.zeros(len(history.catalogue.programmes))
    for term, _ in enrolments.like_terms(history.now)[:1]:
        # In the first term on record everybody looks new, unless their start is stated.
        if term > history.begun[0] or history.students.start_stated.all():
            newcomers = enrolments.of_term(term).students[::SEMESTERS] * history.regular[history.now]
    return {
        "enrolling": enrolling.fit(history),
        "shares": sparse.csr_array(enrolments.shares(history.now).multiply(on_offer)),
        "on_offer": on_offer,
        "newcomers": newcomers,
        "width": _interval_width(history, enrolments),
    }


def forecast(state: State, students: pd.DataFrame, course_ids: list[str], programmes: list[str]) -> Demand:
    """`students` has the `programme`, `semester` and `take_chances` of everyone who is advised."""
    programme = pd.Index(programmes).get_indexer(students.programme)
    members = sparse.csr_array(
        (np.ones(len(students)), (programme, np.arange(len(students)))), (len(programmes), len(students))
    )
    listed = np.bincount(programme, students.semester.to_numpy() == 1, len(programmes))
    unlisted = np.where(listed < LISTED_NEWCOMERS * state["newcomers"], state["newcomers"] - listed, 0)
    by_programme = members @ unpacked(students.take_chances.tolist(), len(course_ids))
    by_programme = (by_programme + sparse.diags_array(unlisted.astype(float)) @ state["shares"][::SEMESTERS]).tocoo()

    ids, expected = np.array(course_ids, object), by_programme.sum(axis=0).round(1)
    # Square roots of counts have errors of about one size, and give the interval its longer upper half.
    root, margin = np.sqrt(expected), state["width"] * _error_scale(expected)
    margin[state["shares"].sum(axis=0) == 0] *= NEW_COURSE_WIDTH
    low, high = ((root - margin).clip(min=0) ** 2).round(), ((root + margin) ** 2).round()
    courses = pd.DataFrame({"course_id": ids, "expected": expected, "low": low.astype(int), "high": high.astype(int)})
    parts = pd.DataFrame(
        {
            "course_id": ids[by_programme.col],
            "programme": np.array(programmes, object)[by_programme.row],
            "expected": by_programme.data.round(1),
        }
    )
    return Demand(courses[state["on_offer"] | (expected > 0)].reset_index(drop=True), parts[parts.expected > 0])


def _error_scale(expected: np.ndarray) -> np.ndarray:
    return np.sqrt(1 + expected / LARGE_COURSE)


def _interval_width(history: History, enrolments: Enrolments) -> float:
    """The width that would have held `COVERAGE` of the enrolments in recent terms."""
    errors = []
    for term in history.past_terms[1:][-CHECKED_TERMS:].tolist():
        counts = enrolments.of_term(term)
        actual = counts.takers.sum(axis=0)
        expected = (
            counts.students @ enrolments.shares(term) * (history.catalogue.offered(history.calendar.names[term]) > 0)
        )
        error = np.abs(np.sqrt(actual) - np.sqrt(expected)) / _error_scale(expected)
        errors += error[(expected > 0) & (actual + expected >= CHECKED_FROM)].tolist()
    measured = GAIN_OVER_LEVELS * np.quantile(errors, COVERAGE) if errors else 0
    return float(np.average([USUAL_WIDTH, measured], weights=[USUAL_WIDTH_COURSES, len(errors)]))
