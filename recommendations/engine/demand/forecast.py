"""The students' chances, added up for each course, with a range around the sum."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from recommendations.engine.demand import enrolling, plan_changes, ranges
from recommendations.engine.demand.levels import SEMESTERS, Enrolments
from recommendations.engine.demand.packing import unpacked
from recommendations.engine.history import History
from recommendations.engine.storage import State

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
    shares = sparse.csr_array(enrolments.shares(history.now).multiply(on_offer))
    return {
        "enrolling": enrolling.fit(history),
        "shares": shares,
        "on_offer": on_offer,
        "newcomers": newcomers,
        "newcomers_shares": _newcomers_shares(history, shares[::SEMESTERS], on_offer),
        "widths": ranges.widths(history, enrolments),
    }


def _newcomers_shares(history: History, usual: sparse.csr_array, on_offer: np.ndarray) -> sparse.csr_array:
    """Programmes × courses: what newcomers took before, but for changes in the study plan."""
    catalogue = history.catalogue
    versions = np.array([catalogue.curricula.number(programme, history.term) for programme in catalogue.programmes])
    newcomers = plan_changes.Followers(versions, np.full(len(versions), history.now), np.ones(len(versions)))
    return plan_changes.adjusted(usual, history, newcomers, usual, np.broadcast_to(on_offer, usual.shape))


def forecast(state: State, students: pd.DataFrame, course_ids: list[str], programmes: list[str]) -> Demand:
    """`students` has the `programme`, `semester` and `take_chances` of everyone who is advised."""
    programme = pd.Index(programmes).get_indexer(students.programme)
    members = sparse.csr_array(
        (np.ones(len(students)), (programme, np.arange(len(students)))), (len(programmes), len(students))
    )
    listed = np.bincount(programme, students.semester.to_numpy() == 1, len(programmes))
    unlisted = np.where(listed < LISTED_NEWCOMERS * state["newcomers"], state["newcomers"] - listed, 0)
    chances = unpacked(students.take_chances.tolist(), len(course_ids))
    by_programme = members @ chances
    by_programme = (by_programme + sparse.diags_array(unlisted.astype(float)) @ state["newcomers_shares"]).tocoo()

    ids, expected = np.array(course_ids, object), by_programme.sum(axis=0).round(1)
    # Only a registration has a chance of 1. The range is about the students who may still come.
    registered = np.bincount(chances.indices[chances.data == 1], minlength=len(course_ids))
    low, high = (registered + end for end in ranges.around(expected - registered, state["widths"]))
    courses = pd.DataFrame({"course_id": ids, "expected": expected, "low": low, "high": high})
    parts = pd.DataFrame(
        {
            "course_id": ids[by_programme.col],
            "programme": np.array(programmes, object)[by_programme.row],
            "expected": by_programme.data.round(1),
        }
    )
    return Demand(courses[state["on_offer"] | (expected > 0)].reset_index(drop=True), parts[parts.expected > 0])
