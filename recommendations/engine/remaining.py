"""What each student of a block still has to take for their degree: certain courses, and credits of their choice."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from math import ceil
from typing import NamedTuple

import numpy as np

from recommendations.engine.arrays import marked_cells
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.eligibility import NOT_KNOWN, Eligibility
from recommendations.engine.expressions import Credits, Expression, Leaf, Needs, fold
from recommendations.engine.limited_courses import LimitedCourses
from recommendations.engine.pace import pace_of
from recommendations.engine.schedule import MAX_TERMS, TOLERANCE, Step, first_offered

# Prerequisites of prerequisites, and stand-ins for stand-ins, are followed this far.
MAX_DEPTH = MAX_TERMS
# For a requirement whose open courses do not suffice, this many of its others are looked at.
LOCKED_CHOICES = 30
# The key in `Remaining.room` for credits from any course at all. `Overview.group` has it where a course counts nowhere.
ANY_COURSE = 0


@dataclass
class Remaining:
    """One student's work. `room` has the credits to choose for each requirement, by its position in `Overview.names`."""

    steps: list[Step]
    room: dict[int, float]
    # For each course that could be taken now in the place of a step, that step's course.
    stand_ins: dict[int, int]
    # For each course of the catalogue, the requirement that it would count for, and its credits.
    group: np.ndarray
    credits: np.ndarray

    @cached_property
    def step_of(self) -> dict[int, int]:
        """For each course that is a step or stands in for one, the step's course."""
        return self.stand_ins | {step.course: step.course for step in self.steps}

    def steps_among(self, courses: Iterable[int]) -> set[int]:
        return {self.step_of[course] for course in courses if course in self.step_of}

    def counts(self, chosen: Iterable[int], course: int) -> bool:
        """Whether the course still counts towards something beside those that are chosen."""
        if course in self.step_of:
            return not self.stand_ins or self.step_of[course] not in self.steps_among(chosen)
        room = dict(self.room)
        for other in (*chosen, course):
            if other not in self.step_of:
                group = self.group.item(other) if room.get(self.group.item(other), 0) > TOLERANCE else ANY_COURSE
                counts = room.get(group, 0) > TOLERANCE
                room[group] = room.get(group, 0) - self.credits.item(other)
        return counts


class RemainingWork:
    """`needed` and `useful` are students × courses, and mark only eligible courses.

    A course is needed if it is one of the student's steps. It is useful if it is needed, stands in for a step, or counts
    towards a requirement that has room. To a student whose programme has no rules, every course is useful.
    """

    def __init__(self, eligibility: Eligibility, overview: Overview) -> None:
        self.eligibility, self.overview, self.catalogue = eligibility, overview, eligibility.catalogue
        offered = self.catalogue.terms_ahead(eligibility.history.term, MAX_TERMS)[1] > 0
        self.offered: list[list[bool]] = offered.tolist()
        held = eligibility.held
        self.takeable = (~held | eligibility.may_repeat) & ~eligibility.out_of_attempts & offered.any(axis=1)
        self.unlocked = (eligibility.prerequisite_level >= NOT_KNOWN) & ~eligibility.needs_partner
        self.locked = np.ascontiguousarray(self.takeable & ~self.unlocked)
        # Not a method's cache, which would refer back to this object and keep its arrays until garbage is collected.
        self.handiness = cache(partial(_handiness, self.catalogue, self.offered))
        self.has_repeatable = bool(self.catalogue.repeat_credits.any())
        self.limited = LimitedCourses(eligibility)
        self.pace = pace_of(eligibility.history)
        self.students = [
            _Builder(self, student).build() if has_rules else None
            for student, has_rules in enumerate((overview.needed > 0).tolist())
        ]

        needed, useful = np.zeros((2, *held.shape), bool)
        has_room = np.zeros(overview.room.shape, bool)
        for student, remaining in enumerate(self.students):
            if remaining is None or ANY_COURSE in remaining.room:
                useful[student] = True
            if remaining:
                needed[student, [step.course for step in remaining.steps]] = True
                useful[student, list(remaining.stand_ins)] = True
                has_room[student, list(remaining.room)] = True
        useful |= needed | np.take_along_axis(has_room, overview.group, axis=1)
        self.needed, self.useful = needed & eligibility.eligible, useful & eligibility.eligible

    def opens_the_way(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """For each pair, whether the course counts for no requirement itself, but is needed for one that does."""
        return self.needed[students, courses] & (self.overview.group[students, courses] == 0)

    def counts(self, student: int, chosen: Sequence[int], course: int, audited: bool = True) -> bool:
        """Whether a useful course still counts beside those that are chosen. Unless `audited`, caps are not heeded."""
        if (remaining := self.students[student]) is None:
            return True
        if not remaining.counts(chosen, course):
            return False
        # A course may be of use only as a prerequisite, or for the credits that a thesis asks for.
        has_other_use = course in remaining.step_of or ANY_COURSE in remaining.room
        return not audited or has_other_use or self.limited.counts(student, chosen, course)

    @cached_property
    def unlocked_credits(self) -> np.ndarray:
        """Students × requirements: the credits of the courses that count towards each and wait for no other."""
        group, width = self.overview.group, len(self.overview.names)
        students, courses = marked_cells(
            (group > 0) & ~self.overview.route & np.ascontiguousarray(self.takeable & self.unlocked)
        )
        credits = np.fmax(self.catalogue.credits, self.catalogue.repeat_credits)[courses]
        return np.bincount(students * width + group[students, courses], credits, len(group) * width).reshape(-1, width)


def _handiness(catalogue: Catalogue, offered: list[list[bool]], course: int) -> tuple[int, float, str]:
    """Sorts first the courses that run most often and earn most, whatever their ids are."""
    return -sum(offered[course]), -catalogue.credits.item(course), catalogue.titles[course]


class _Way(NamedTuple):
    """A way to meet a rule: the courses that it names, all the steps that those entail, and the credits it asks for."""

    courses: frozenset[int] = frozenset()
    entailed: frozenset[int] = frozenset()
    credits: float = 0
    # The number of terms that its courses take, by prerequisites and offerings alone.
    terms: int = 0


_MET = _Way()


@dataclass
class _Builder:
    """Works out one student's `Remaining`. Where a rule has alternatives, it takes the soonest that adds least."""

    work: RemainingWork
    student: int
    # Each course that was looked at, after those that it waits for, with the way to take it or None.
    _ways: dict[int, _Way | None] = field(default_factory=dict)
    _steps: dict[int, Step] = field(default_factory=dict)
    _depth: int = 0

    @cached_property
    def _route(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.work.overview.route[self.student]).tolist())

    def build(self) -> Remaining:
        overview, catalogue = self.work.overview, self.work.catalogue
        groups, room = overview.group[self.student], overview.room[self.student].tolist()
        chosen: set[int] = set()
        stand_ins: dict[int, int] = {}
        for course in sorted(self._route):
            room[groups.item(course)] -= catalogue.credits.item(course)
            if way := self._under_any_code(course):
                chosen |= way.entailed
                if len(way.courses) == 1:
                    stand_ins |= dict.fromkeys(self._standing_in(course) - way.courses, min(way.courses))
        self._count(chosen - self._route, room)
        for group, credits in enumerate(room):
            if group and credits > self.work.unlocked_credits.item(self.student, group) + TOLERANCE:
                self._unlock(group, chosen, room)
            elif group and credits > TOLERANCE and self.work.has_repeatable:
                self._repeat(group, chosen, room)
        steps = [step for course, step in self._steps.items() if course in chosen]
        room[ANY_COURSE] = 0
        # A thesis may ask for more credits than the requirements before it bring.
        most = max((step.credits_before for step in steps), default=0)
        at_hand = sum(max(credits, 0) for credits in room) + sum(s.credits for s in steps if not s.credits_before)
        room[ANY_COURSE] = most - at_hand
        open_room = {group: credits for group, credits in enumerate(room) if credits > TOLERANCE}
        return Remaining(steps, open_room, stand_ins, groups, catalogue.credits)

    def _count(self, courses: Iterable[int], room: list[float]) -> None:
        for course in courses:
            room[self.work.overview.group.item(self.student, course)] -= self.work.catalogue.credits.item(course)

    def _unlock(self, group: int, chosen: set[int], room: list[float]) -> None:
        """Makes steps of the requirement's nearest locked courses, until the rest can be chosen from its open ones."""
        work, student, credits = self.work, self.student, self.work.catalogue.credits.item
        locked = np.flatnonzero((work.overview.group[student] == group) & work.locked[student]).tolist()
        lacking = room[group] - work.unlocked_credits.item(student, group)
        ways, direct = [], 0.0
        for course in sorted(locked, key=work.handiness)[:LOCKED_CHOICES]:
            if way := self._take(course):
                ways.append(way)
                # No course is nearer than one that needs nothing besides what is chosen anyway.
                direct += credits(course) * (way.entailed - chosen == {course})
                if direct >= lacking:
                    break
        for way in sorted(ways, key=lambda way: (len(way.entailed - chosen), way.terms)):
            if lacking <= TOLERANCE:
                break
            self._count(new := way.entailed - chosen, room)
            lacking -= sum(map(credits, new.intersection(locked)))
            chosen |= new

    def _repeat(self, group: int, chosen: set[int], room: list[float]) -> None:
        """A requirement that only repeats of one course can meet, such as an ensemble, takes a term for each."""
        work, student = self.work, self.student
        courses = np.flatnonzero((work.overview.group[student] == group) & work.takeable[student]).tolist()
        if len(courses) != 1 or not work.catalogue.repeat_credits[course := courses[0]] or course in chosen:
            return
        if (credits := work.catalogue.credits.item(course)) and (way := self._take(course)):
            self._steps[course] = self._steps[course]._replace(duration=ceil(room[group] / credits), required=True)
            self._count(way.entailed - chosen, room)
            chosen |= way.entailed

    def _standing_in(self, course: int) -> set[int]:
        catalogue = self.work.catalogue
        if not (others := catalogue.equivalent_to.get(course)):
            return set()
        return {course, *others.intersection(catalogue.stand_ins(course))}

    def _under_any_code(self, course: int) -> _Way | None:
        """The course itself if it can be taken in the first term, and otherwise the least of it and its stand-ins."""
        own = self._take(course)
        if course not in self.work.catalogue.equivalent_to or self.work.eligibility.eligible.item(self.student, course):
            return own
        others = [way for other in self.work.catalogue.stand_ins(course) if (way := self._take(other))]
        now = [way for way in others if self.work.eligibility.eligible.item(self.student, min(way.courses))]
        return self._least(now) or own or self._least(others)

    def _take(self, course: int) -> _Way | None:
        if course not in self._ways and self._depth < MAX_DEPTH:
            # A course that is met again on the way to itself is no way.
            self._ways[course] = None
            self._depth += 1
            if self.work.takeable.item(self.student, course):
                self._ways[course] = self._add_step(course)
            self._depth -= 1
        return self._ways.get(course)

    def _add_step(self, course: int) -> _Way | None:
        work, student, catalogue = self.work, self.student, self.work.catalogue
        before = beside = _MET
        offered = work.offered[course]
        if not work.unlocked.item(student, course):
            rule = None if work.eligibility.waived.item(student, course) else catalogue.prerequisites[course]
            if (found := self._meet(rule)) is None:
                return None
            before = found
            # Corequisites often name each other, so one that leads back here is no obstacle.
            if catalogue.corequisites[course]:
                beside = self._meet(work.eligibility.together(course, student)) or _MET
        if offered[0] and not work.eligibility.eligible.item(student, course):
            offered = [False, *offered[1:]]
        after = before.courses
        for partner in beside.courses:
            after |= self._steps[partner].after
        self._steps[course] = Step(
            course,
            catalogue.credits.item(course),
            offered,
            after,
            before.credits,
            work.overview.due.item(student, course),
            catalogue.duration.item(course),
            work.overview.required.item(student, course),
        )
        own, end = frozenset([course]), first_offered(offered, before.terms) + catalogue.duration.item(course)
        return _Way(own, before.entailed | beside.entailed | own, 0, end)

    def _meet(self, rule: Expression | None) -> _Way | None:
        return fold(rule, self._meet_leaf, _together, self._least) if rule else _MET

    def _meet_leaf(self, leaf: Leaf) -> _Way | None:
        eligibility, catalogue = self.work.eligibility, self.work.catalogue
        row = catalogue.leaf(leaf)
        if eligibility.leaf_level.item(self.student, row) >= NOT_KNOWN:
            return _MET
        if isinstance(leaf, Credits):
            return _Way(credits=leaf.amount - eligibility.credits_if_passed.item(self.student))
        # An average cannot be planned, and a course that is registered or still running is on its way.
        course = catalogue.index.get(leaf.course_id) if isinstance(leaf, Needs) else None
        if course is None or eligibility.in_hand.item(self.student, row):
            return _MET
        return self._under_any_code(course)

    def _least(self, ways: Collection[_Way | None]) -> _Way | None:
        pace = max(1, self.work.pace.managed.item(self.student))

        def cost(way: _Way) -> tuple[int, float, int]:
            return len(way.entailed - self._route), max(way.terms, way.credits / pace), len(way.entailed)

        return min(filter(None, ways), key=cost, default=None)


def _together(parts: list[_Way | None]) -> _Way | None:
    ways = [way for way in parts if way]
    if len(ways) < len(parts):
        return None
    return _Way(
        frozenset().union(*(way.courses for way in ways)),
        frozenset().union(*(way.entailed for way in ways)),
        max(way.credits for way in ways),
        max(way.terms for way in ways),
    )
