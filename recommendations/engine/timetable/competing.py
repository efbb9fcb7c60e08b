"""What the timetable does to a student's chance of taking each course. The ranker itself knows no hours.

A course loses if it meets when the student does not usually attend, or when another of their courses does. The student
still takes about as many courses, so what it loses goes to those that fit.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from recommendations.engine.arrays import places
from recommendations.engine.history import History
from recommendations.engine.odds import adding_up_to
from recommendations.engine.timetable.sections import DayPart
from recommendations.engine.timetable.weeks import WeekPlanner

# Only each student's likeliest courses are likely enough to keep another one out.
COMPETITORS = 10
# No course is so sure that it leaves nothing to another at its hours.
SUREST_COMPETITOR = 0.95
# A course at a time of day that the student attends a sixteenth as often as their usual one is half as likely.
HOURS_EXPONENT = 0.25
# Every time of day counts as attended this often, so that a few sections do not make a habit.
HOURS_PRIOR = 0.5


class Competition(NamedTuple):
    """An entry for each pair of a student and a course."""

    # What to multiply the chance by.
    factor: np.ndarray
    # Where a course has rivals: its own odds, and the odds of all that could fill its hours. Otherwise 0.
    claim: np.ndarray
    all_claims: np.ndarray

    @classmethod
    def none(cls, pairs: int) -> "Competition":
        return cls(np.ones(pairs), np.zeros(pairs), np.zeros(pairs))


def competition(history: History, students: np.ndarray, courses: np.ndarray, chances: np.ndarray) -> Competition:
    """The pairs of a student and a course come by student, the likeliest first."""
    if not history.catalogue.timetable(history.term):
        return Competition.none(len(students))
    liked = chances * liking_of_hours(history, students, courses)
    share, claim, all_claims = share_of_hours(history, students, courses, liked)
    found = adding_up_to(liked * share, students, np.bincount(students, chances, len(history)))
    factor = np.divide(found, chances, out=np.ones(len(students)), where=chances > 0)
    return Competition(factor, claim.round(3), all_claims.round(3))


def with_hours_freed(
    worth: Mapping[int, float],
    claims: Mapping[int, tuple[float, float]],
    barred: Collection[int],
    week: WeekPlanner,
    course_ids: list[str],
) -> Mapping[int, float]:
    """One student's `worth`, in which courses regain what they lost to a rival that is `barred` or cannot fit the week.

    `claims` has the `claim` and `all_claims` of the courses that have rivals.
    """
    gone = [course for course in claims if course in barred or not week.fits([course_ids[course]])]
    if not gone:
        return worth
    found, minutes = dict(worth), {course: week.timetable.fixed_minutes(course_ids[course]) for course in claims}
    for course in (claims.keys() & worth.keys()).difference(gone):
        freed = sum(claims[rival][0] for rival in gone if minutes[rival] & minutes[course])
        own, all_claims = claims[course]
        found[course] = min(worth[course] * all_claims / max(all_claims - freed, 1 + own), 1)
    return found


def liking_of_hours(history: History, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
    """For each pair: 1 if the course meets at the student's usual time of day, and less the more they avoid it."""
    catalogue, timetable = history.catalogue, history.catalogue.timetable(history.term)
    meets = np.zeros((catalogue.size, len(DayPart)), bool)
    for course in np.unique(courses).tolist():
        meets[course] = [part in timetable.day_parts(catalogue.course_ids[course]) for part in DayPart]
    attended = history.students.attended_day_parts + HOURS_PRIOR
    liking = (attended / attended.max(axis=1, keepdims=True))[students]
    return np.where(meets[courses], liking, 0).max(axis=1, initial=0) ** HOURS_EXPONENT


def share_of_hours(history: History, students: np.ndarray, courses: np.ndarray, chances: np.ndarray) -> Competition:
    """The share of each chance that is left, given that the student takes only one of courses that clash.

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
    all_claims, has_rivals = 1 + odds + rival_odds, rival_odds > 0
    return Competition((1 + odds) / all_claims, odds * has_rivals, all_claims * has_rivals)


def _always_clash(history: History, courses: np.ndarray) -> np.ndarray:
    """Courses × courses: whether the two share an hour whichever sections are chosen."""
    timetable, ids = history.catalogue.timetable(history.term), history.catalogue.course_ids
    fixed = np.array([timetable.fixed_minutes(ids[course]) for course in courses.tolist()], object)
    clashes, has_hours = np.zeros((len(courses), len(courses)), bool), fixed != 0
    clashes[np.ix_(has_hours, has_hours)] = np.bitwise_and.outer(fixed[has_hours], fixed[has_hours]) != 0
    return clashes
