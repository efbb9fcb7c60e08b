"""One student's eligibility, carried on through the terms of a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility, Obstacle
from recommendations.engine.expressions import Rule
from recommendations.engine.history import History
from recommendations.engine.vocabulary import Status

# No plan reaches further than this.
MAX_TERMS = 24
# Sums of credits are compared to within this.
TOLERANCE = 1e-6
_GRADES = (Status.PASSED, Status.FAILED, Status.ABSENT)
ENDINGS = (*_GRADES, Status.WITHDRAWN)


@dataclass(frozen=True)
class Draft:
    """A plan: each course's term, the courses that are to stay there, the terms off, and the most credits in a term.

    The solver puts no `postponed` course in the first term.
    """

    limit: float
    courses: Mapping[str, str] = field(default_factory=dict)
    pins: frozenset[str] = frozenset()
    off: frozenset[str] = frozenset()
    postponed: frozenset[str] = frozenset()


class Facts(NamedTuple):
    """Leaves × terms: what holds if all goes to plan, and that with all that the records leave open."""

    sure: np.ndarray
    possible: np.ndarray


class PlanContext(Eligibility):
    """The eligibility of a history's only student. `terms` are those that a plan can use, the history's own first.

    Courses in progress count as passed, and registered ones as part of the first term.

    `results` has the statuses, by course id, that have arrived for the first term since it was advised. Such a course
    has `ended` there. Once one is `graded`, it is too late to add others to that term.
    """

    def __init__(self, history: History, results: Mapping[str, str] | None = None) -> None:
        super().__init__(history)
        self.ended = {course_id for course_id, status in (results or {}).items() if status in ENDINGS}
        self.graded = any(status in _GRADES for status in (results or {}).values())
        self.terms, self.offered = _ahead(self.catalogue, history.term)
        self.place = {term: place for place, term in enumerate(self.terms)}
        self.booked = self.ids(self.registered)
        self.booked_credits = float(history.registered_credits[0])

    def place_of(self, course_id: str, term: str) -> int | None:
        """None where the term is over, at least for this course."""
        place = self.place.get(term)
        return None if place == 0 and course_id in self.ended and course_id not in self.booked else place

    def credits_of(self, course_id: str) -> float:
        return float(self.catalogue.credits.item(self.catalogue.index[course_id]))

    def barred(self, course_id: str) -> Obstacle | None:
        """Why the course has no place in any term that is still to plan."""
        course = self.catalogue.index[course_id]
        return next((obstacle for obstacle, marks in self._bars.items() if marks[course]), None)

    @cached_property
    def plannable(self) -> np.ndarray:
        """For each course, whether it is not `barred`."""
        return ~np.any(list(self._bars.values()), axis=0)

    def gain(self, course_id: str) -> float:
        """The credits that passing it would add."""
        course = self.catalogue.index[course_id]
        return 0 if self.passed[0, course] or self.taking[0, course] else self.credits_of(course_id)

    def facts(self, places: Mapping[str, int], count: int) -> tuple[Facts, Facts]:
        """For each of the first `count` terms: what holds before it, and what holds with its own courses as well."""
        shape = (len(self._met_if_passed), count + 1)
        held, credits = np.zeros(shape, bool), np.full(count + 1, self.credits_if_passed[0], float)
        held[: self.catalogue.size] = (self.done | self.taking).T
        for course_id, place in {**places, **dict.fromkeys(self.booked, 0)}.items():
            held[self.catalogue.index[course_id], place + 1 :] = True
            credits[place + 1 :] += self.gain(course_id)
        held = self._with_equivalents(held, credits)
        sure, possible = held | self._met_if_passed, held | self._possible | self._equivalents_of(held)
        before, beside = Facts(sure[:, :-1], possible[:, :-1]), Facts(sure[:, :-1].copy(), possible[:, :-1].copy())
        for marks in beside:
            marks[: self.catalogue.size] |= held[: self.catalogue.size, 1:]
        return before, beside

    def rules(self, course_id: str) -> tuple[Rule | None, Rule | None]:
        """The prerequisites that apply to this student, and the corequisites."""
        course = self.catalogue.index[course_id]
        prerequisites = None if self.waived[0, course] else self.catalogue.prerequisites[course]
        return prerequisites, self.catalogue.corequisites[course]

    def unmet(self, rule: Rule | None, facts: np.ndarray) -> Rule | None:
        """What is left of a rule, given one term's column of `Facts`."""
        return self._strike(rule, facts)

    @cached_property
    def _bars(self) -> dict[Obstacle, np.ndarray]:
        limit = self.catalogue.institution.max_attempts
        return {
            Obstacle.PASSED: self.passed[0],
            Obstacle.DONE: self.done[0],
            Obstacle.IN_PROGRESS: self.taking[0],
            Obstacle.REGISTERED: self.registered[0],
            Obstacle.MET_ELSEWHERE: self.elsewhere[0],
            Obstacle.EQUIVALENT: self._repeats[: self.catalogue.size, 0],
            Obstacle.NO_ATTEMPTS: self.attempts[0].astype(int) >= (limit or np.inf),
        }


def terms_ahead(catalogue: Catalogue, first: str) -> list[str]:
    """The terms that a plan can use: `first`, and the regular ones after it."""
    return _ahead(catalogue, first)[0]


@lru_cache(maxsize=4)
def _ahead(catalogue: Catalogue, first: str) -> tuple[list[str], np.ndarray]:
    """The terms from `first` on, and each course's `Availability` in each (courses × terms)."""
    calendar = catalogue.calendar_with(first).extended(first, MAX_TERMS - 1)
    terms = [first, *calendar.regular_after(first)][:MAX_TERMS]
    return terms, np.stack([catalogue.offered(term, calendar) for term in terms], axis=1)
