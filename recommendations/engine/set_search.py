"""Tries sets for one student, until one lets them graduate as soon as any could. Courses are positions in the catalogue."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, inf, isnan
from typing import NamedTuple

from recommendations.engine.combining import LISTED, Combiner
from recommendations.engine.pace import ORDINARY_SHARE
from recommendations.engine.remaining import Remaining, RemainingWork
from recommendations.engine.schedule import MAX_TERMS, TOLERANCE, Schedule

# Students pass about this many courses that the candidates' chances do not account for.
UNFORESEEN = 0.25
# Whatever a student has managed, their pace must finish the degree within this many terms, or no plan could be made.
SLOWEST = MAX_TERMS - 6


class ChosenSet(NamedTuple):
    courses: list[int]
    # The credits per term to plan with after the set. The set itself may be heavier.
    pace: float
    # For each course of the set that cannot wait, by how many terms leaving it would delay graduation at the least.
    terms_lost: dict[int, int]
    # For each needed course that is left out because its hours clash with a needed one of the set, that one.
    clashes: dict[int, int]


@dataclass
class SetSearch:
    """Adds courses of `order`, which has the best first, to those of `start`."""

    work: RemainingWork
    combiner: Combiner
    start: list[int]
    order: list[int]
    limit: float
    size: int | None
    load: float | None
    # Whether to ask the audit about each course that a cap could keep from counting.
    audited: bool = False

    def __post_init__(self) -> None:
        self.student = self.combiner.student
        self.remaining = self.work.students[self.student]
        self.ceiling = self.work.pace.ceiling.item(self.student)
        self.liked = self._liked()
        self.pace = self._pace()
        self.first_load = max(self.load or min(self.pace, self.ceiling), self.combiner.load(self.liked))

    def best(self) -> ChosenSet:
        """The proposal that graduates soonest. It is the first that no plan could beat, if there is one."""
        if (remaining := self.remaining) is None or not self.pace:
            return ChosenSet(self.liked, self.pace, {}, {})
        schedule = self._schedule(remaining)
        pressing = {step.course for step in schedule.by_urgency if schedule.is_pressing(step)}
        best, least = self.liked, (inf, 0, 0.0)
        for courses in filter(None, self._proposals(schedule)):
            steps = remaining.steps_among(courses)
            counted = sum(self.combiner.credits(c) for c in courses if self.work.useful.item(self.student, c))
            # The planner may do better than the estimate. So of equals, the set wins that leaves it least to do.
            cost = schedule.terms_after(steps, counted), len(pressing - steps), 0 if self.size else -counted
            if cost < least:
                best, least = courses, cost
            if least[0] <= schedule.fewest_terms:
                break
        lost = schedule.terms_lost(best, int(min(least[0], MAX_TERMS)))
        for course in remaining.stand_ins.values():
            lost.pop(course, None)
        return ChosenSet(best, self.pace, lost, self._clashes(best, schedule))

    def _liked(self) -> list[int]:
        """The set that follows the ranker alone, of the courses that count."""
        if self.size or self.load:
            courses = self._longest(min(self.load or inf, self.limit))
        else:
            courses = _likeliest(self.start, self._growing(min(self.limit, self.ceiling)), self.combiner.worth)
        return courses or next(self._growing(self.limit), [])

    def _pace(self) -> float:
        """What the student has chosen or managed, or more if their degree calls for it. A newcomer's is their set's."""
        pace = self.load or self.work.pace.managed.item(self.student)
        if isnan(pace) or not pace:
            pace = self.combiner.load(self.liked)
        if self.remaining:
            credits = [step.credits for step in self.remaining.steps]
            pace = max(pace, *credits, (sum(credits) + sum(self.remaining.room.values())) / SLOWEST)
        return min(float(ceil(pace - TOLERANCE)), self.limit)

    def _proposals(self, schedule: Schedule) -> Iterator[list[int]]:
        """Sets to try, from the one that follows the ranker most to the one that follows it least."""
        steps = [step for step in schedule.by_urgency if step.offered[0]]
        urgent = [self._codes[step.course] for step in steps]
        pressing = sum(map(schedule.is_pressing, steps))
        limit = min(self.load or inf, self.limit) if self.size else self.first_load
        if self.size or self.load:
            yield self._longest(limit, urgent[:pressing])
        else:
            enough = max(self.combiner.load(self.liked), ORDINARY_SHARE * self.pace) - TOLERANCE
            courses = self.start
            for courses in self._growing(limit, urgent[:pressing]):
                if self.combiner.load(courses) >= enough and set(urgent[:pressing]) <= set(courses):
                    yield courses
            yield courses
        # Where the pressing courses do not all fit, it matters which one waits.
        placed = self._longest(limit, urgent[:pressing])
        for course in (course for course in urgent[:pressing] if course not in placed):
            yield self._longest(limit, [course, *urgent[:pressing]])
        for count in range(pressing + 1, len(urgent) + 1):
            yield self._longest(limit, urgent[:count])
            if sum(step.credits for step in steps[:count]) >= limit:
                break
        # Another course in the place of one, or larger courses, may fill the term better.
        if not self.size and self.combiner.load(placed) < limit - TOLERANCE:
            for course in reversed(placed[len(self.start) :]):
                yield self._longest(limit, urgent[:pressing], without=course)
            yield self._longest(
                limit, [*urgent[:pressing], *sorted(self.order, key=self.combiner.credits, reverse=True)]
            )

    def _growing(self, limit: float, first: Sequence[int] = (), without: int | None = None) -> Iterator[list[int]]:
        order = (course for course in (*first, *self.order) if course != without)
        counts = self._counts if self.remaining else None
        return self.combiner.growing(self.start, order, limit, self.size or LISTED, counts)

    def _longest(self, limit: float, first: Sequence[int] = (), without: int | None = None) -> list[int]:
        return [self.start, *self._growing(limit, first, without)][-1]

    def _counts(self, chosen: Sequence[int], course: int) -> bool:
        # `order` has a course that is of no use only if it is to be kept.
        return not self.work.useful.item(self.student, course) or self.work.counts(
            self.student, chosen, course, self.audited
        )

    @cached_property
    def _codes(self) -> dict[int, int]:
        """For each step that can be in the set, the course to take: itself, or else its best stand-in."""
        step_of = self.remaining.step_of if self.remaining else {}
        usable = [c for c in (*self.start, *self.order) if c in step_of and self.combiner.fits_the_week([c])]
        return {step_of[c]: c for c in reversed(usable)} | {c: c for c in usable if step_of[c] == c}

    def _schedule(self, remaining: Remaining) -> Schedule:
        choices = [self.combiner.credits(course) for course in self.order if course not in remaining.step_of]
        unit = min(filter(None, choices), default=1)
        # A step that cannot be in the set, such as a dismissed course, is as good as not offered now.
        steps = [
            step._replace(offered=[False, *step.offered[1:]])
            if step.offered[0] and step.course not in self._codes
            else step
            for step in remaining.steps
        ]
        free = sum(remaining.room.values())
        return Schedule(
            steps, free, unit, self.pace, self.combiner.committed_credits, self.first_load, self.combiner.worth
        )

    def _clashes(self, chosen: list[int], schedule: Schedule) -> dict[int, int]:
        if self.combiner.week is None:
            return {}
        needed = [self._codes[step.course] for step in schedule.by_urgency if step.required and step.offered[0]]
        return {
            left_out: course
            for course in reversed(needed)
            for left_out in needed
            if course in chosen and left_out not in chosen and not self.combiner.fits_the_week([course, left_out])
        }


def _likeliest(start: list[int], longer: Iterable[list[int]], worth: Mapping[int, float]) -> list[int]:
    """Of sets that grow by ever less likely courses, the one with the best expected F1 against what is then passed."""
    expected = sum(worth.values()) + UNFORESEEN

    def f1(courses: list[int]) -> float:
        return 2 * sum(map(worth.__getitem__, courses)) / (len(courses) + expected) if courses else -1

    best, best_f1, length = start, f1(start), len(start)
    for courses in longer:
        # A course raises the expected F1 only if its chance is above half of it.
        if 2 * worth[courses[length]] <= best_f1:
            break
        if f1(courses) > best_f1:
            best, best_f1 = courses, f1(courses)
        length = len(courses)
    return best
