"""The sets of a run's block of students, as columns."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recommendations.engine.remaining import RemainingWork
from recommendations.engine.sets import choose_set
from recommendations.engine.timetable.competing import Competition
from recommendations.engine.timetable.seating import SEAT_MARKS, Seating
from recommendations.engine.timetable.spreading import Seats


class Sets(NamedTuple):
    # For each pair of a student and a course.
    in_set: np.ndarray
    # Further columns of `Advice.courses`, which say what the course does for the degree.
    facts: dict[str, Any]
    # For each student, the credits per term to plan with after the set. The set itself may be heavier.
    pace: np.ndarray


def choose_sets(
    work: RemainingWork,
    students: np.ndarray,
    courses: np.ndarray,
    worth: np.ndarray,
    limits: np.ndarray,
    sizes: np.ndarray | None = None,
    seats: Seats | None = None,
    hours: Competition | None = None,
) -> Sets:
    """From pairs of a student and a course that are sorted by student. Only eligible courses join a set.

    A method that states the `sizes` of its sets, as a paper's does, gets exactly its best courses.
    """
    history, pairs = work.eligibility.history, (students, courses)
    eligible = work.eligibility.eligible[pairs]
    bounds = np.searchsorted(students[eligible], np.arange(len(limits) + 1)).tolist()
    candidates, values = courses[eligible].tolist(), worth[eligible].tolist()
    seating = Seating(work, seats or Seats()) if history.catalogue.timetable(history.term) else None
    claims = _claims(students, courses, hours) if hours else {}
    in_set, terms_lost = np.zeros(work.useful.shape, bool), np.zeros(work.useful.shape, np.int8)
    clashes: dict[str, dict[tuple[int, int], int]] = defaultdict(dict)
    pace = np.zeros(len(limits))
    for student, limit in enumerate(limits.tolist()):
        own = slice(bounds[student], bounds[student + 1])
        own_worth = dict(zip(candidates[own], values[own], strict=True))
        size = None if sizes is None else int(sizes[student])
        choose = partial(choose_set, work, student, limit=limit, size=size, as_ranked=sizes is not None)
        chosen = seating.choose(student, own_worth, claims.get(student, {}), choose) if seating else choose(own_worth)
        in_set[student, chosen.courses], pace[student] = True, chosen.pace
        for course, terms in chosen.terms_lost.items():
            terms_lost[student, course] = terms
        for left_out, course in chosen.clashes.items():
            clashes["clashes_with"][student, left_out] = course
            clashes["instead_of"].setdefault((student, course), left_out)
    facts = {
        "counts": work.useful[pairs],
        "opens_the_way": work.opens_the_way(*pairs),
        "terms_lost": terms_lost[pairs],
        "terms_per_year": np.full(len(students), work.catalogue.calendar.terms_per_year, np.int8),
        **{name: _course_ids(work, clashes[name], pairs) for name in ("clashes_with", "instead_of")},
        **(seating.facts(*pairs) if seating else dict.fromkeys(SEAT_MARKS, np.zeros(len(students), bool))),
    }
    return Sets(in_set[pairs], facts, pace)


def _claims(students: np.ndarray, courses: np.ndarray, hours: Competition) -> dict[int, dict[int, tuple[float, float]]]:
    """For each student, the claims on the hours of those of their courses that have rivals."""
    found: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    columns = (column[hours.all_claims > 0].tolist() for column in (students, courses, hours.claim, hours.all_claims))
    for student, course, claim, all_claims in zip(*columns, strict=True):
        found[student][course] = claim, all_claims
    return found


def _course_ids(work: RemainingWork, named: dict[tuple[int, int], int], pairs: tuple[np.ndarray, np.ndarray]) -> Any:
    """A text column with the id of the course that is `named` for each pair, or ""."""
    codes = np.zeros(work.useful.shape, np.int32)
    for pair, course in named.items():
        codes[pair] = course + 1
    return pd.array(["", *work.catalogue.course_ids], dtype="str").take(codes[pairs])
