"""Courses that compete for the same hours. A student takes at most one of them, so the less likely one ranks lower."""

from functools import reduce
from operator import and_, or_

import numpy as np

from recommendations.engine.arrays import places
from recommendations.engine.history import History
from recommendations.engine.timetable.sections import Timetable, minutes_of

# Only each student's likeliest courses are likely enough to keep another one out.
COMPETITORS = 10


def chance_of_free_hours(history: History, students: np.ndarray, courses: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each pair, the chance that no likelier course takes its hours. Pairs come by student, the likeliest first."""
    timetable, free = history.catalogue.timetable(history.term), np.ones(len(students))
    if not timetable:
        return free
    distinct, course = np.unique(courses, return_inverse=True)
    fixed = np.array([_fixed_minutes(timetable, history.catalogue.course_ids[c]) for c in distinct.tolist()], object)
    place, has_hours = places(students), fixed != 0
    clashes = np.zeros((len(distinct), len(distinct)), bool)
    clashes[np.ix_(has_hours, has_hours)] = np.bitwise_and.outer(fixed[has_hours], fixed[has_hours]) != 0
    for likelier in range(COMPETITORS):
        rows = np.flatnonzero(place > likelier)
        other = rows - place[rows] + likelier
        free[rows] *= 1 - scores[other] * clashes[course[rows], course[other]]
    return free


def _fixed_minutes(timetable: Timetable, course_id: str) -> int:
    """The minutes of the week that the course takes all term long, whichever sections are chosen."""
    by_kind = (
        [minutes_of(m for m in section.meetings if not m.first_day and not m.last_day) for section in sections]
        for sections in timetable.kinds(course_id).values()
    )
    return reduce(or_, (reduce(and_, minutes) for minutes in by_kind), 0)
