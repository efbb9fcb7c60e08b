"""What the timetable does to a student's chance of taking each course. The ranker itself knows no hours.

A course loses if it meets when the student does not usually attend, or when another of their courses does. The student
still takes about as many courses, so what it loses goes to those that fit.
"""

from functools import reduce
from operator import and_, or_

import numpy as np

from recommendations.engine.arrays import places
from recommendations.engine.history import History
from recommendations.engine.odds import adding_up_to
from recommendations.engine.timetable.sections import DayPart, Timetable, minutes_of

# Only each student's likeliest courses are likely enough to keep another one out.
COMPETITORS = 10
# No course is so sure that it leaves nothing to another at its hours.
SUREST_COMPETITOR = 0.95
# A course at a time of day that the student attends a sixteenth as often as their usual one is half as likely.
HOURS_EXPONENT = 0.25
# Every time of day counts as attended this often, so that a few sections do not make a habit.
HOURS_PRIOR = 0.5


def timetable_factors(history: History, students: np.ndarray, courses: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """What to multiply each chance by. The pairs of a student and a course come by student, the likeliest first."""
    if not history.catalogue.timetable(history.term):
        return np.ones(len(students))
    found = chances * liking_of_hours(history, students, courses)
    found *= share_of_hours(history, students, courses, found)
    found = adding_up_to(found, students, np.bincount(students, chances, len(history)))
    return np.divide(found, chances, out=np.ones(len(students)), where=chances > 0)


def liking_of_hours(history: History, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
    """For each pair: 1 if the course meets at the student's usual time of day, and less the more they avoid it."""
    catalogue, timetable = history.catalogue, history.catalogue.timetable(history.term)
    meets = np.zeros((catalogue.size, len(DayPart)), bool)
    for course in np.unique(courses).tolist():
        meets[course] = [part in timetable.day_parts(catalogue.course_ids[course]) for part in DayPart]
    attended = history.students.attended_day_parts + HOURS_PRIOR
    liking = (attended / attended.max(axis=1, keepdims=True))[students]
    return np.where(meets[courses], liking, 0).max(axis=1, initial=0) ** HOURS_EXPONENT


def share_of_hours(history: History, students: np.ndarray, courses: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each pair, the share of its chance that is left, given that the student takes only one of courses that clash.

    Such courses, and taking none of them, share the hours in proportion to their odds.
    """
    distinct, course = np.unique(courses, return_inverse=True)
    clashes, place = _always_clash(history, distinct), places(students)
    first, count = np.arange(len(students)) - place, np.bincount(students)[students]
    chances = chances.clip(max=SUREST_COMPETITOR)
    odds, rival_odds = chances / (1 - chances), np.zeros(len(students))
    for rival_place in range(COMPETITORS):
        rows = np.flatnonzero((rival_place < count) & (rival_place != place))
        rival = first[rows] + rival_place
        rival_odds[rows] += odds[rival] * clashes[course[rows], course[rival]]
    return (1 + odds) / (1 + odds + rival_odds)


def _always_clash(history: History, courses: np.ndarray) -> np.ndarray:
    """Courses × courses: whether the two share an hour whichever sections are chosen."""
    timetable, ids = history.catalogue.timetable(history.term), history.catalogue.course_ids
    fixed = np.array([_fixed_minutes(timetable, ids[course]) for course in courses.tolist()], object)
    clashes, has_hours = np.zeros((len(courses), len(courses)), bool), fixed != 0
    clashes[np.ix_(has_hours, has_hours)] = np.bitwise_and.outer(fixed[has_hours], fixed[has_hours]) != 0
    return clashes


def _fixed_minutes(timetable: Timetable, course_id: str) -> int:
    """The minutes of the week that the course takes all term long, whichever sections are chosen."""
    by_kind = (
        [minutes_of(m for m in section.meetings if not m.first_day and not m.last_day) for section in sections]
        for sections in timetable.kinds(course_id).values()
    )
    return reduce(or_, (reduce(and_, minutes) for minutes in by_kind), 0)
