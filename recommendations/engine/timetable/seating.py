"""The sets of a block of students under the term's timetable and seats."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from recommendations.engine.remaining import RemainingWork
from recommendations.engine.sets import ChosenSet
from recommendations.engine.timetable.competing import with_hours_freed
from recommendations.engine.timetable.spreading import Seats, seat_priority
from recommendations.engine.timetable.weeks import WeekPlanner

# The columns that say why a course has no place in the set. They are there without sections too.
SEAT_MARKS = ("full", "seats_short", "clashes_with_registered")


class Seating:
    """Chooses each student's set from the courses that have a seat for them, and notes why others are left out."""

    def __init__(self, work: RemainingWork, seats: Seats) -> None:
        self.work, self.seats, self.history = work, seats, work.eligibility.history
        self.timetable = work.catalogue.timetable(self.history.term)
        self.priority = np.zeros(work.useful.shape)
        self.seats_short, self.clashes_with_registered = np.zeros((2, *work.useful.shape), bool)
        self._planners: dict[tuple, WeekPlanner] = {}

    def choose(
        self,
        student: int,
        worth: Mapping[int, float],
        claims: Mapping[int, tuple[float, float]],
        choose_set: Callable[..., ChosenSet],
    ) -> ChosenSet:
        """`choose_set` takes `worth` and `week`, and is called again for as long as its set has a course too many.

        `claims` are as `with_hours_freed` takes them.
        """
        ids, week = self.work.catalogue.course_ids, self._planner(student)
        for course in worth if week.registered else ():
            if self.work.needed.item(student, course) and not week.is_full(ids[course]):
                self.clashes_with_registered[student, course] = not week.fits([ids[course]])
        without_seat: list[int] = []
        while True:
            worth_now = with_hours_freed(worth, claims, without_seat, week, ids)
            chosen = choose_set(worth_now, week=week)
            lost = []
            for course in chosen.courses:
                self.priority[student, course] = priority = seat_priority(
                    self.history.students.ids[student],
                    ids[course],
                    delays_graduation=chosen.terms_lost.get(course, 0) > 0,
                    is_needed=self.work.needed.item(student, course),
                    worth=worth_now[course],
                )
                if priority < self.seats.cutoffs.get(ids[course], 0):
                    lost.append(course)
            if not lost:
                return chosen
            self.seats_short[student, lost] = True
            without_seat += lost
            worth = {course: value for course, value in worth.items() if course not in lost}

    def facts(self, students: np.ndarray, courses: np.ndarray) -> dict[str, Any]:
        """Columns of `Advice.courses`, for pairs of a student and a course."""
        ids, is_full = self.work.catalogue.course_ids, np.zeros(self.work.catalogue.size, bool)
        for course in np.unique(courses).tolist():
            is_full[course] = self.seats.registrations.left_in_course(self.timetable, ids[course]) < 1
        return {
            "full": is_full[courses],
            "seats_short": self.seats_short[students, courses],
            "seat_priority": self.priority[students, courses],
            "clashes_with_registered": self.clashes_with_registered[students, courses],
        }

    def _planner(self, student: int) -> WeekPlanner:
        """What fits depends only on a student's registrations, so most students share one planner and its cache."""
        own = WeekPlanner.of(self.history, student, registrations=self.seats.registrations)
        return self._planners.setdefault((tuple(own.registered), own.registered_sections), own)
