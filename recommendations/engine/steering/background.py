"""What puts one student's advice in context: the loads they have managed, where a course leads, what to expect."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import IF_PASSED, Eligibility
from recommendations.engine.expressions import named_courses
from recommendations.engine.history import History
from recommendations.engine.rows import IN_PROGRESS, PASSED, UNKNOWN

# Expected credits are shown with this share of the load on either side.
EXPECTED_MARGIN = 0.08


class PastLoad(NamedTuple):
    term: str
    taken: float
    passed: float
    # Some of the term's results are not known, so `passed` is only a lower bound.
    open: bool


def past_loads(history: History) -> list[PastLoad]:
    """The credits of each semester that the student attended, oldest first."""
    records, loads = history.records, []
    credits = history.catalogue.credits[records.course]
    for term in np.unique(records.term[history.record_opens_semester]).tolist():
        own = (records.term == term) & records.attended
        status = records.status[own]
        loads.append(
            PastLoad(
                history.calendar.names[term],
                float(credits[own].sum()),
                float(credits[own][status == PASSED].sum()),
                bool(((status == IN_PROGRESS) | (status == UNKNOWN)).any()),
            )
        )
    return loads


def leads_to(eligibility: Eligibility, course_ids: list[str]) -> dict[str, list[str]]:
    """For each course, those still ahead of the student whose unmet prerequisites name it.

    With a curriculum only its own courses count, the earliest in the study plan first.
    """
    catalogue, circuit = eligibility.catalogue, eligibility.catalogue.prerequisite_circuit
    ahead = ~(
        eligibility.done | eligibility.taking | eligibility.registered | eligibility.elsewhere | eligibility.waived
    )[0]
    semester = catalogue.curricula.semester[eligibility.history.versions[0]].max(axis=0)
    if (semester >= 0).any():
        ahead &= semester >= 0
    named = np.isin(circuit.leaves, [catalogue.index[course_id] for course_id in course_ids])
    found: dict[str, list[str]] = {course_id: [] for course_id in course_ids}
    followers = np.unique(circuit.owners[named & ahead[circuit.owners]]).tolist()
    for follower in sorted(followers, key=lambda course: (semester[course] <= 0, semester[course])):
        left = eligibility.remaining(catalogue.prerequisites[follower], level=IF_PASSED)
        for course_id in found.keys() & set(named_courses(left)):
            found[course_id].append(catalogue.course_ids[follower])
    return found


def expected_credits(
    catalogue: Catalogue, rows: Mapping[str, Mapping[str, Any]], course_ids: list[str]
) -> tuple[int, int] | None:
    """A range around the credits to be expected from these courses, or None unless each has a chance of passing."""
    credits = catalogue.credits[[catalogue.index[course_id] for course_id in course_ids]]
    chances = [rows[course_id]["pass_probability"] if course_id in rows else np.nan for course_id in course_ids]
    expected, total = float(credits @ chances), credits.sum()
    if not course_ids or math.isnan(expected):
        return None
    margin = EXPECTED_MARGIN * total
    return max(0, math.floor(expected - margin)), math.ceil(min(total, expected + margin))
