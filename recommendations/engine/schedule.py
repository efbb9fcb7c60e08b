"""A quick estimate of how many terms a student still needs.

The planner finds the shortest plan, which takes too long to do for every student of a run. This lays the courses out
term by term instead, the most pressing first, in a small fraction of a millisecond.
"""

from collections.abc import Collection, Mapping, Sequence
from math import ceil
from typing import NamedTuple

# No plan reaches further than this many terms. They are counted from 0, which is the advised term.
MAX_TERMS = 24
# Sums of credits are compared to within this.
TOLERANCE = 1e-6


class Step(NamedTuple):
    """A course that the student has to take."""

    course: int
    credits: float
    # For each term, whether the course can be taken in it.
    offered: Sequence[bool]
    # The other steps' courses that must be passed before it, and the further credits that must be earned before it.
    after: frozenset[int] = frozenset()
    credits_before: float = 0
    # The last term in which to take it.
    due: int = MAX_TERMS
    duration: int = 1
    # False for a course that was picked from several which would do.
    required: bool = True


def first_offered(offered: Sequence[bool], term: int) -> int:
    """The first term from this one on in which a course is offered, or else the end of all plans."""
    while term < MAX_TERMS and not offered[term]:
        term += 1
    return term


class Schedule:
    """`steps`, each listed after those that it waits for, and `free_credits` of courses that the student may choose.

    The free credits come in courses of `unit` credits. The first term holds `first_load` credits, of which `booked`
    are taken already, and each later one `pace`. `worth` decides between steps that are as pressing as each other.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        free_credits: float,
        unit: float,
        pace: float,
        booked: float,
        first_load: float,
        worth: Mapping[int, float],
    ) -> None:
        self.steps, self.free_credits, self.unit, self.pace, self.booked = steps, free_credits, unit, pace, booked
        self._first_load = first_load
        ends = self._earliest_ends()
        by_credits = self._terms_for(sum(step.credits for step in steps) + free_credits + booked)
        # No plan is shorter than this. Steps that are not required leave it alone, as other courses might be quicker.
        self.fewest_terms = max([by_credits, *(end for step, end in zip(steps, ends, strict=True) if step.required)])
        self._terms = max([by_credits, *ends])
        self._latest = self._latest_starts(self._terms)
        # The most pressing first.
        self.by_urgency = sorted(
            steps, key=lambda step: (self._latest[step.course], -step.credits, -worth.get(step.course, 0))
        )

    def is_pressing(self, step: Step) -> bool:
        """Whether the shortest plan that could exist, or a deadline, needs the step in the first term."""
        return self._latest[step.course] <= 0

    def terms_after(self, first: Collection[int], credits: float) -> int:
        """The number of terms, if the first holds these courses and they come to so many credits."""
        passed_by = {step.course: step.duration for step in self.steps if step.course in first}
        waiting = [step for step in self.by_urgency if step.course not in passed_by]
        free = self.free_credits - credits + sum(step.credits for step in self.steps if step.course in passed_by)
        term, earned = 1, credits + self.booked
        while (waiting or free > TOLERANCE) and term < MAX_TERMS:
            room, later = self.pace + TOLERANCE, []
            passed = {course for course, end in passed_by.items() if end <= term}
            for step in waiting:
                if (
                    step.credits <= room
                    and step.offered[term]
                    and step.after <= passed
                    and step.credits_before <= earned
                ):
                    room -= step.credits
                    passed_by[step.course] = term + step.duration
                else:
                    later.append(step)
            free -= room // self.unit * self.unit
            term, waiting, earned = term + 1, later, earned + self.pace + TOLERANCE - room % self.unit
        return max([term, *passed_by.values()])

    def terms_lost(self, courses: Collection[int], terms: int) -> dict[int, int]:
        """For those of `courses` that a plan of so many terms cannot put off: by at least how many it would be longer."""
        latest = self._latest if terms == self._terms else self._latest_starts(terms)
        pressing = [s.course for s in self.steps if s.required and s.course in courses and latest[s.course] <= 0]
        lengths = {
            course: max(end for step, end in zip(self.steps, self._earliest_ends(course), strict=True) if step.required)
            for course in pressing
        }
        return {course: length - terms for course, length in lengths.items() if terms < length <= MAX_TERMS}

    def _terms_for(self, credits: float) -> int:
        return 1 + max(ceil((credits - self._first_load) / self.pace - TOLERANCE), 0)

    def _earliest_ends(self, postponed: int | None = None) -> list[int]:
        """For each step, the number of terms to its end that prerequisites and offerings alone call for."""
        ends: dict[int, int] = {}
        for step in self.steps:
            term = max(map(ends.__getitem__, step.after), default=int(step.course == postponed))
            if step.credits_before:
                term = max(term, self._terms_for(step.credits_before))
            ends[step.course] = first_offered(step.offered, term) + step.duration
        return list(ends.values())

    def _latest_starts(self, terms: int) -> dict[int, int]:
        """For each step, the last term in which it can begin in a plan of so many terms."""
        ends, starts = dict[int, int](), {}
        for step in reversed(self.steps):
            term = min(ends.get(step.course, terms) - step.duration, step.due, MAX_TERMS - 1)
            while term > 0 and not step.offered[term]:
                term -= 1
            starts[step.course] = term
            for course in step.after:
                ends[course] = min(term, ends.get(course, terms))
        return starts
