"""One student's eligibility, carried on through the terms of a plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from recommendations.engine.curricula import Curriculum
from recommendations.engine.degrees.audit import Audit, Auditor
from recommendations.engine.eligibility import Eligibility, Obstacle
from recommendations.engine.expressions import Average, Expression
from recommendations.engine.history import History
from recommendations.engine.rows import NEVER
from recommendations.engine.vocabulary import Status

# No plan reaches further than this.
MAX_TERMS = 24
# Stands for "at least one more result" among amounts of credits.
ANY_CREDITS = 0.01
_GRADES = (Status.PASSED, Status.FAILED, Status.ABSENT)
ENDINGS = (*_GRADES, Status.WITHDRAWN)

# A course id and a position in `PlanContext.terms`.
Placed = tuple[str, int]


@dataclass(frozen=True)
class Draft:
    """A plan: each course's term, the courses that are to stay there, the terms off, and the most credits in a term.

    Unless they are pinned, the solver puts no `postponed` or `avoided` course in the first term, and uses an avoided one
    later only where no plan does without. `repeats` has the further passes of courses that are repeated for credit, each
    as a course id and a term.
    """

    limit: float
    courses: Mapping[str, str] = field(default_factory=dict)
    pins: frozenset[str] = frozenset()
    off: frozenset[str] = frozenset()
    postponed: frozenset[str] = frozenset()
    avoided: frozenset[str] = frozenset()
    repeats: tuple[tuple[str, str], ...] = ()


class Facts(NamedTuple):
    """Leaves × terms: what holds if all goes to plan, and that with all that the records leave open."""

    sure: np.ndarray
    possible: np.ndarray


class PlanContext(Eligibility):
    """The eligibility of a history's only student. A *place* is a position in `terms`, which begin with the history's own.

    Courses in progress count as passed, and `booked` (registered) ones as part of the first term. `under_way` has those,
    and the courses over several terms that go on in the first, each with the number of terms that it still takes.

    `results` has the statuses, by course id, that have arrived for the first term since it was advised. Such a course
    has `ended` there. Once one is `graded`, it is too late to add others to that term.
    """

    def __init__(self, history: History, results: Mapping[str, str] | None = None) -> None:
        super().__init__(history)
        self._results = results or {}
        self.ended = {course_id for course_id, status in self._results.items() if status in ENDINGS}
        self.graded = any(status in _GRADES for status in self._results.values())
        self.terms, self.offered = self.catalogue.terms_ahead(history.term, MAX_TERMS)
        self.place = {term: place for place, term in enumerate(self.terms)}
        self.booked = self.ids(self.registered)
        self._continuing = self._terms_to_go()
        self.under_way = {course_id: self.span_of(course_id) for course_id in self.booked} | self._continuing
        # The credits that are earned before the first term, if all that ends before it is passed.
        self.credits_before = float(self.credits_if_passed[0]) - sum(map(self.credits_of, self._continuing))

    def following(self, curricula: Sequence[Curriculum]) -> "PlanContext":
        """The same student in these programmes instead. Those that are new to them begin in the first term."""
        history, students = self.history, self.history.students
        followed = {curriculum.programme for curriculum in history.curricula()}
        since = dict(zip(students.programmes[0].tolist(), students.entered[0].tolist(), strict=True))
        codes = [self.catalogue.programme_index[one.programme] for one in (*curricula[:1], *curricula)]
        entered = [since[code] if self.catalogue.programmes[code] in followed else history.now for code in codes]
        # The first column only stands in while no other enrolment has begun.
        until = [-1, *[NEVER] * len(curricula)]
        changed = students._replace(programmes=np.array([codes]), entered=np.array([entered]), until=np.array([until]))
        return PlanContext(replace(history, students=changed), self._results)

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(self)

    @cached_property
    def audit(self) -> Audit:
        """With no plan supposed."""
        return self.auditor.audit()

    def audit_with(self, planned: Iterable[Placed]) -> Audit:
        position = self.history.calendar.position
        # A term that is not in the calendar yet comes after all that are.
        return self.auditor.audit(0, [(name, position.get(self.terms[at], len(position) + at)) for name, at in planned])

    def place_of(self, course_id: str, term: str) -> int | None:
        """None where the term is over, at least for this course."""
        place = self.place.get(term)
        return None if place == 0 and course_id in self.ended and course_id not in self.booked else place

    def credits_of(self, course_id: str) -> float:
        return float(self.catalogue.credits.item(self.catalogue.index[course_id]))

    def span_of(self, course_id: str) -> int:
        """The number of terms over which the course runs."""
        return int(self.catalogue.duration.item(self.catalogue.index[course_id]))

    def load_of(self, course_id: str) -> float:
        """The credits that the course takes up in each of its terms."""
        return self.credits_of(course_id) / self.span_of(course_id)

    @cached_property
    def carried(self) -> list[float]:
        """For each term, the credits that the courses `under_way` take up."""
        loads = [0.0] * len(self.terms)
        rows = self.history.registered
        for course, term, credits in zip(rows.course.tolist(), rows.term.tolist(), rows.credits.tolist(), strict=True):
            if term == self.history.now and (course_id := self.catalogue.course_ids[course]) not in self._continuing:
                for place in range(min(span := self.span_of(course_id), len(loads))):
                    loads[place] += credits / span
        for course_id, span in self._continuing.items():
            for place in range(min(span, len(loads))):
                loads[place] += self.load_of(course_id)
        return loads

    def barred(self, course_id: str) -> Obstacle | None:
        """Why the course has no place in any term that is still to plan."""
        course = self.catalogue.index[course_id]
        return next((obstacle for obstacle, marks in self._bars.items() if marks[course]), None)

    @cached_property
    def plannable(self) -> np.ndarray:
        """For each course, whether it is not `barred`."""
        return ~np.any(list(self._bars.values()), axis=0)

    def is_repeatable(self, course_id: str) -> bool:
        return bool(self.catalogue.repeat_credits[self.catalogue.index[course_id]])

    def credits_left(self, course_id: str) -> float:
        """What the course can still earn in all, beyond the passes that are over before the first term."""
        course = self.catalogue.index[course_id]
        if course_id in self._continuing or not (self.passed[0, course] or self.taking[0, course]):
            earned = 0.0
        elif self.is_repeatable(course_id):
            earned = self.history.transcript.earned_if_passed[self.history.records.course == course].sum()
        else:
            return 0
        return max(float(self.catalogue.repeat_credits[course] or self.credits_of(course_id)) - earned, 0)

    def gain(self, course_id: str, earlier: int = 0) -> float:
        """The credits that passing it would add, after so many `earlier` passes in the plan."""
        credits = self.credits_of(course_id)
        return max(min(credits, self.credits_left(course_id) - earlier * credits), 0)

    def credits_for_average(self, rule: Average) -> float:
        """The credits that a plan must have with the best grade before the average can be this good. It may be infinite."""
        institution, transcript = self.catalogue.institution, self.history.transcript
        asked = institution.scale.quality(institution.scale.points(rule.min_grade))
        own = float(institution.scale.quality(transcript.average[0]))
        if isnan(own) or own >= asked:
            return ANY_CREDITS
        if asked >= 1:
            return inf
        weight = float(transcript.average_weight[0]) * (asked - own) / (1 - asked)
        credits = weight if institution.average.weighted else weight * float(np.median(self.catalogue.credits))
        return max(credits - (self.credits_before - float(self.credits[0])), ANY_CREDITS)

    def facts(self, planned: Iterable[Placed], count: int) -> tuple[Facts, Facts]:
        """For each of the first `count` terms: what holds before it, and what holds with its own courses as well."""
        index, size = self.catalogue.index, self.catalogue.size
        passed, begun = np.zeros((2, len(self._met_if_passed), count + 1), bool)
        credits, earlier = np.full(count + 1, self.credits_before), dict[str, int]()
        passed[[index[course_id] for course_id in self.in_progress[0] if course_id not in self._continuing]] = True
        ahead = [(name, 0, span) for name, span in self.under_way.items()]
        for course_id, place, span in [*ahead, *((name, at, self.span_of(name)) for name, at in planned)]:
            passed[index[course_id], place + span :] = begun[index[course_id], place:] = True
            credits[place + span :] += self.gain(course_id, earlier.get(course_id, 0))
            earlier[course_id] = earlier.get(course_id, 0) + 1
        held = self.facts_after(passed, credits)
        for rule, leaf in self.catalogue.other_leaves.items():
            if isinstance(rule, Average):
                held[leaf] |= credits - self.credits_before >= self.credits_for_average(rule)
        sure, possible = held | self._met_if_passed, held | self._possible | self._maker.equivalents_of(held)
        alongside = self.facts_after(passed | begun, np.append(credits[1:], credits[-1]))[:size, :-1]
        before, beside = Facts(sure[:, :-1], possible[:, :-1]), Facts(sure[:, :-1].copy(), possible[:, :-1].copy())
        for marks in beside:
            marks[:size] |= alongside
        return before, beside

    def rules(self, course_id: str) -> tuple[Expression | None, Expression | None]:
        """The prerequisites that apply to this student, and the corequisites."""
        course = self.catalogue.index[course_id]
        prerequisites = None if self.waived[0, course] else self.catalogue.prerequisites[course]
        return prerequisites, self.catalogue.corequisites[course]

    def unmet(self, rule: Expression | None, facts: np.ndarray) -> Expression | None:
        """What is left of a rule, given one term's column of `Facts`."""
        return self._strike(rule, facts)

    @cached_property
    def _bars(self) -> dict[Obstacle, np.ndarray]:
        return self.bars()

    def _terms_to_go(self) -> dict[str, int]:
        """The courses in progress that do not end before the first term, each with the terms that are left of it."""
        history, records, found = self.history, self.history.records, {}
        for row in np.flatnonzero(history.record_continues).tolist():
            own = np.flatnonzero(records.course == records.course[row])
            since_result = own[own > own[records.settled[own]].max(initial=-1)]
            gone = int(history.regular[records.term[since_result].min() : history.now].sum())
            course_id = self.catalogue.course_ids[records.course[row]]
            found[course_id] = max(self.span_of(course_id) - gone, 1)
        return found
