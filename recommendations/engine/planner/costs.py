"""Which of two plans of the same length is better. The cheaper is, and a cost of 1 is about one ordinary course."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import isnan

import numpy as np

from recommendations.engine.catalogue import Availability
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.planner.routes import course_of
from recommendations.engine.planner.task import Places

# What is added for a term in which the course may not run, and for each term away from the study plan.
MAY_NOT_RUN, OFF_SCHEDULE = 1.5, 0.1
# What is added for a further pass of a repeatable course, and for a course that is to be avoided.
REPEAT, AVOIDED = 1.0, 20.0
# Each term's wait costs this much of a course's worth.
WAIT = 0.06
# A required course that is not open yet has no rank. It waits as if it had this worth, ahead of unlikely electives.
WORTH_IF_REQUIRED = 0.3
# What is taken off for leaving a course where the student put it, and for keeping it at all.
STAYS, KEPT = 12.0, 6.0
# What a course of the recommended set gains in worth, in the first term.
ADVISED = 0.5
# A course that everybody fails takes this many times more effort than one that nobody does.
HARD = 4.0
# The cost of an ordinary course's effort in the hardest term.
PEAK = 0.8


@dataclass(frozen=True)
class PlanPreferences:
    """By course id, from 0 to 1: how well it is ranked for the student, and how hard it is. What is absent is 0."""

    worth: Mapping[str, float] = field(default_factory=dict)
    difficulty: Mapping[str, float] = field(default_factory=dict)
    # The set that is recommended for the first term.
    advised: Collection[str] = ()


class Costs:
    """`kept` has the places of a plan that is to change as little as it can."""

    def __init__(
        self, context: PlanContext, preferences: PlanPreferences, kept: Places, avoided: Collection[str]
    ) -> None:
        self._context, self._preferences, self.kept, self._avoided = context, preferences, kept, avoided
        self._unit = float(np.median(context.catalogue.credits)) or 1.0
        now, names = int(context.history.semester[0]), context.catalogue.course_ids
        self._scheduled = {
            names[course]: max(semester - now, 0)
            for curriculum in reversed(context.history.curricula())
            for course, semester in curriculum.semesters.items()
            if not isnan(semester)
        }
        self._required = {names[course] for own in context.history.curricula() for course in own.required_courses}

    def of(self, name: str, place: int) -> float:
        context, course_id, worth = self._context, course_of(name), self._preferences.worth.get(name, 0)
        weight = 1.5 - worth - ADVISED * (place == 0 and name in self._preferences.advised)
        haste = self._preferences.worth.get(name, WORTH_IF_REQUIRED * (name in self._required))
        price = 0.1 + context.credits_of(course_id) / self._unit * weight + WAIT * (0.1 + haste) * place
        price += MAY_NOT_RUN * (context.offered.item(context.catalogue.index[course_id], place) == Availability.UNKNOWN)
        price += REPEAT * (name != course_id) + AVOIDED * (course_id in self._avoided)
        price += OFF_SCHEDULE * abs(place - self._scheduled.get(name, place))
        if name in self.kept:
            price -= STAYS if place == self.kept[name] else KEPT - OFF_SCHEDULE * abs(place - self.kept[name])
        return price

    def per_credit(self, name: str, place: int) -> float:
        return self.of(name, place) / max(self._context.credits_of(course_of(name)), 0.1)

    def effort(self, name: str) -> float:
        difficulty = self._preferences.difficulty.get(course_of(name), 0)
        return self._context.load_of(course_of(name)) / self._unit * (1 + (HARD - 1) * difficulty)

    def total(self, places: Places) -> float:
        efforts = np.bincount(list(places.values()), [self.effort(name) for name in places], 1)
        return sum(self.of(name, place) for name, place in places.items()) + PEAK * efforts.max()
