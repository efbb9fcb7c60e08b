"""Which courses a student may take, and why not: the same code for a block of students and for one on a page.

    history = History.of(stored.student_tables([student_id]), term, catalogue)
    eligibility = Eligibility(history)
    eligibility.verdict("MAT2"), eligibility.ids(eligibility.done)

Rules are evaluated over *facts*, which `rule_facts.py` explains.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from recommendations.engine.catalogue import Availability
from recommendations.engine.expressions import (
    AllOf,
    AnyOf,
    Average,
    Credits,
    Expression,
    Leaf,
    Needs,
    combined,
    fold,
    leaves,
    named_courses,
    unmet_part,
    written,
)
from recommendations.engine.history import History
from recommendations.engine.met_elsewhere import beyond_the_records
from recommendations.engine.rows import IN_PROGRESS
from recommendations.engine.rule_facts import FactMaker
from recommendations.engine.vocabulary import WaiverKind

# How sure it is that a student meets a condition or a rule, from the least sure to the surest.
UNMET, NOT_KNOWN, IF_PASSED, MET = range(4)

# How far a part of a rule is met, and which conditions make it so.
_Support = tuple[int, Expression | None]


class Obstacle(StrEnum):
    PASSED = "passed"
    # Passed under another code, or waived.
    DONE = "done"
    MET_ELSEWHERE = "met_elsewhere"
    IN_PROGRESS = "in_progress"
    REGISTERED = "registered"
    # An equivalent course is passed, in progress or registered.
    EQUIVALENT = "equivalent"
    # A course that precludes it is passed, in progress or registered.
    PRECLUDED = "precluded"
    NOT_OFFERED = "not_offered"
    NO_ATTEMPTS = "no_attempts"
    PREREQUISITES = "prerequisites"
    COREQUISITES = "corequisites"


class Conditions(NamedTuple):
    """What a student's place in a course hangs on."""

    # The courses in progress that the prerequisites count on, and the same as a rule, which tells "and" from "or".
    depends_on: tuple[str, ...]
    pending: Expression | None
    # The parts of the rules that the records can neither confirm nor deny: course ids, or such as "60 credits".
    unknown: tuple[str, ...]
    # What must be taken in the same term.
    together: Expression | None


@dataclass(frozen=True)
class Verdict:
    """One course for one student."""

    course_id: str
    obstacles: tuple[Obstacle, ...]
    # The part of the prerequisites that is known to be unmet.
    missing: Expression | None
    # These four are its `Conditions`.
    depends_on: tuple[str, ...]
    pending: Expression | None
    unknown: tuple[str, ...]
    together: Expression | None
    availability: Availability
    attempts: int
    last_attempt: bool

    @property
    def eligible(self) -> bool:
        return not self.obstacles


class Eligibility:
    """What the students of `history` may take in its term. It holds students × courses arrays: pass it blocks.

    These are boolean, students × courses:

    - `passed`: passed or transferred under this very code.
    - `done`: that, or through `equivalents`, or by a waiver of kind `met` or `credited`.
    - `elsewhere`: not on record, yet a prerequisite of a course that the student was admitted to. It earns no credits.
    - `taking`: in progress, under any code. `registered`: planned for a term up to this one.
    - `waived`: the prerequisites do not apply.
    - `may_repeat`: passed or in progress, but open again: for more credits, or for a minimum grade that it missed.
    - `out_of_attempts`: failed as often as is allowed.
    - `eligible`: may be recommended, if need be together with its corequisites.

    `attempts` counts failures and absences; a withdrawal uses no attempt. `credits` and `credits_if_passed` are the
    transcript's totals, with an entry per student.
    """

    def __init__(self, history: History) -> None:
        self.history, self.catalogue = history, history.catalogue
        catalogue, records, size = self.catalogue, history.records, self.catalogue.size
        # Private arrays are facts, leaves × students. The public ones are transposed views of their course rows.
        self._maker = maker = FactMaker(history)
        self.credits, self.credits_if_passed = history.transcript.total_earned, history.transcript.total_if_passed
        self.availability = catalogue.offered(history.term, history.calendar)
        passed, taking = maker.recorded(records.passed), maker.recorded(records.status == IN_PROGRESS)
        credited, waived = maker.waived(WaiverKind.CREDITED), maker.waived(WaiverKind.PREREQUISITES)
        registered = maker.marks(history.registered.student, history.registered.course)
        self._granted = credited | maker.waived(WaiverKind.MET)
        self._earned = passed | self._granted

        done = self.facts_after(np.zeros(maker.shape, bool), self.credits)
        if_passed = self.facts_after(taking, self.credits_if_passed) if taking.any() else done
        # `equivalents` point one way. The other way round, a course is a repeat, and it is unknown if it meets a rule.
        held = passed | credited | taking
        alike = maker.equivalents_of(held)
        elsewhere, unknown = beyond_the_records(maker, if_passed, alike, registered, waived)
        self._met, self._met_if_passed = done | elsewhere, self._by_this_term(if_passed, taking) | elsewhere
        self._possible = self._met_if_passed | unknown
        self._beside = self._possible | if_passed | maker.with_equivalents(registered.copy())
        self._repeats = alike | maker.equivalents_of(registered)
        self._precluded = maker.linked(catalogue.precluded_circuit, held | registered) & ~held

        attempts = np.zeros((size, len(history)), np.int8)
        np.add.at(attempts, (records.course[records.failed], records.student[records.failed]), np.int8(1))
        self.passed, self.done, self.elsewhere = passed[:size].T, done[:size].T, elsewhere[:size].T
        self.taking, self.registered = ((if_passed & ~done) | taking)[:size].T, registered[:size].T
        self.waived, self.attempts = waived[:size].T, attempts.T
        self.out_of_attempts = (attempts >= catalogue.max_attempts.clip(max=127).astype(np.int8)[:, None]).T
        may_repeat = self._repeatable(held) | self._below_minimum(if_passed, taking, waived)
        self.may_repeat = may_repeat.T

        self._allowed = catalogue.prerequisite_circuit.holds(self._possible) | waived[:size]
        behind = (if_passed | elsewhere | self._repeats)[:size] & ~may_repeat
        eligible = self._allowed & ~(behind | (registered | self._precluded)[:size] | self.out_of_attempts.T)
        eligible[self.availability == Availability.NOT_OFFERED] = False
        self.eligible = self._with_partners_only(eligible).T

    def facts_after(self, more: np.ndarray, credits: np.ndarray) -> np.ndarray:
        """The facts once the courses `more` are passed as well, with a good enough grade, and `credits` are earned.

        For a single student, `more` and `credits` may have a column for each of several futures.
        """
        transcript, scale = self.history.transcript, self.catalogue.institution.scale
        facts = self._maker.with_equivalents(self._earned | more, credits)
        for grade, rows in self._maker.graded_leaves.items():
            facts[list(rows)] = self._passed_with(scale.points(grade), more, credits)[list(rows.values())]
        for rule, leaf in self.catalogue.other_leaves.items():
            if isinstance(rule, Average):
                facts[leaf] = scale.quality(transcript.average) >= scale.quality(scale.points(rule.min_grade))
        return facts

    def bars(self, student: int = 0) -> dict[Obstacle, np.ndarray]:
        """What keeps a student from a course in any term, each with the courses that it marks, the plainest first."""
        size, once = self.catalogue.size, ~self.may_repeat[student]
        return {
            Obstacle.PASSED: self.passed[student] & once,
            Obstacle.DONE: self.done[student] & once,
            Obstacle.IN_PROGRESS: self.taking[student] & once,
            Obstacle.REGISTERED: self.registered[student],
            Obstacle.MET_ELSEWHERE: self.elsewhere[student],
            Obstacle.EQUIVALENT: self._repeats[:size, student] & once,
            Obstacle.PRECLUDED: self._precluded[:size, student],
            Obstacle.NO_ATTEMPTS: self.out_of_attempts[student],
        }

    @property
    def held(self) -> np.ndarray:
        """Students × courses: done, in progress or registered."""
        return self.done | self.taking | self.registered

    @cached_property
    def prerequisite_level(self) -> np.ndarray:
        """Students × courses: `UNMET`, `NOT_KNOWN`, `IF_PASSED` or `MET`."""
        circuit, waived = self.catalogue.prerequisite_circuit, self.waived.T
        if_passed, met = (circuit.holds(facts) | waived for facts in (self._met_if_passed, self._met))
        return (self._allowed.view(np.int8) + if_passed + met).T

    @cached_property
    def leaf_level(self) -> np.ndarray:
        """Students × leaves: the same for each course or other condition that a rule may name."""
        return (self._possible.view(np.int8) + self._met_if_passed + self._met).T

    @property
    def in_hand(self) -> np.ndarray:
        """Students × leaves: what counts as a corequisite without being added to this term."""
        return self._beside.T

    @cached_property
    def needs_partner(self) -> np.ndarray:
        """Students × courses: whether a corequisite would have to be taken in the same term."""
        return ~self.catalogue.corequisite_circuit.holds(self._beside).T

    def with_partners(self, courses: np.ndarray) -> np.ndarray:
        """A students × courses mask, with every eligible course added that its corequisites could call for."""
        catalogue, found = self.catalogue, courses.T
        while catalogue.corequisite_circuit:
            lacking = catalogue.corequisite_circuit.lacking(self._beside, found)
            lacking |= catalogue.equivalent_circuit.lacking(self._beside, lacking)
            if not (more := lacking[: catalogue.size] & self.eligible.T & ~found).any():
                break
            found = found | more
        return found.T

    def ids(self, marks: np.ndarray, student: int = 0) -> list[str]:
        """One student's course ids in one of the arrays, such as `done`."""
        return [self.catalogue.course_ids[course] for course in np.flatnonzero(marks[student])]

    def remaining(self, rule: Expression | None, student: int = 0, level: int = NOT_KNOWN) -> Expression | None:
        """What is left of a catalogue rule once all that has reached `level` is struck out; None if it holds."""
        return self._strike(
            rule, {NOT_KNOWN: self._possible, IF_PASSED: self._met_if_passed, MET: self._met}[level][:, student]
        )

    def together(self, course: int, student: int = 0) -> Expression | None:
        """What is left of a course's corequisites, to be taken in the same term."""
        return self._strike(self.catalogue.corequisites[course], self._beside[:, student])

    def conditions(self, course: int, student: int = 0) -> Conditions:
        prerequisites = None if self.waived[student, course] else self.catalogue.prerequisites[course]
        corequisites = self.catalogue.corequisites[course]
        pending = self._relied_on(prerequisites, student, IF_PASSED)
        pending = pending and fold(
            pending, partial(self._as_taken, student), partial(combined, AllOf), partial(combined, AnyOf)
        )
        on_credits = any(isinstance(leaf, Credits) for leaf in leaves(pending))
        unknown = [
            leaf.course_id if isinstance(leaf, Needs) else written(leaf)
            for rule in (prerequisites, corequisites)
            for leaf in leaves(self._relied_on(rule, student, NOT_KNOWN))
        ]
        return Conditions(
            tuple(dict.fromkeys(self.in_progress[student] if on_credits else named_courses(pending))),
            pending,
            tuple(dict.fromkeys(unknown)),
            corequisites and self.together(course, student),
        )

    def verdict(self, course_id: str, student: int = 0) -> Verdict:
        catalogue, course = self.catalogue, self.catalogue.index[course_id]
        at = (student, course)
        rule = None if self.waived[at] else catalogue.prerequisites[course]
        missing, attempts = self.remaining(rule, student), int(self.attempts[at])
        bars: list[Obstacle] = [
            bar for bar, marks in self.bars(student).items() if marks[course] and bar != Obstacle.NO_ATTEMPTS
        ]
        others = {
            Obstacle.NOT_OFFERED: not self.availability[course],
            Obstacle.NO_ATTEMPTS: self.out_of_attempts[at],
            Obstacle.PREREQUISITES: missing,
        }
        obstacles = bars[:1] or [obstacle for obstacle, holds in others.items() if holds]
        if not obstacles and not self.eligible[at]:
            obstacles = [Obstacle.COREQUISITES]
        return Verdict(
            course_id,
            tuple(obstacles),
            missing,
            *self.conditions(course, student),
            Availability(self.availability[course]),
            attempts,
            bool(attempts + 1 == catalogue.max_attempts[course]),
        )

    def _strike(self, rule: Expression | None, facts: np.ndarray) -> Expression | None:
        return unmet_part(rule, lambda leaf: facts[self.catalogue.leaf(leaf)])

    def _relied_on(self, rule: Expression | None, student: int, level: int) -> Expression | None:
        """The part of the rule that is met at exactly this level. Of alternatives, only the surest count."""
        levels = self.leaf_level[student]

        def of_leaf(leaf: Leaf) -> _Support:
            own = levels.item(self.catalogue.leaf(leaf))
            return own, leaf if own == level else None

        def all_of(parts: list[_Support]) -> _Support:
            return min(own for own, _ in parts), combined(AllOf, (part for _, part in parts))

        def any_of(parts: list[_Support]) -> _Support:
            surest = max(own for own, _ in parts)
            return surest, combined(AnyOf, (part for own, part in parts if own == surest))

        return fold(rule, of_leaf, all_of, any_of)[1] if rule else None

    def _as_taken(self, student: int, leaf: Leaf) -> Expression | None:
        """A condition that courses in progress would meet, under the codes that the student is taking."""
        catalogue, taking = self.catalogue, self.in_progress[student]
        if not isinstance(leaf, Needs) or leaf.course_id in taking:
            return leaf
        names = [leaf.course_id]
        for name in names:
            if name not in taking and name in catalogue.index:
                names += [n for n in named_courses(catalogue.equivalents[catalogue.index[name]]) if n not in names]
        taken = [name for name in names if name in taking]
        alone = [catalogue.course_ids[course] for course in catalogue.stand_ins(catalogue.index[leaf.course_id])]
        enough = [name for name in taken if name in alone]
        return combined(AnyOf if enough else AllOf, (Needs(name, leaf.min_grade) for name in enough or taken))

    @cached_property
    def in_progress(self) -> list[list[str]]:
        """For each student, the ids of the courses in progress, under the codes that they are taking."""
        records, ids = self.history.records, self.catalogue.course_ids
        taking = records.status == IN_PROGRESS
        found: list[list[str]] = [[] for _ in range(len(self.history))]
        for student, course in zip(records.student[taking].tolist(), records.course[taking].tolist(), strict=True):
            found[student].append(ids[course])
        return found

    def _by_this_term(self, if_passed: np.ndarray, taking: np.ndarray) -> np.ndarray:
        """`if_passed`, without the courses over several terms that will not have ended when this term begins."""
        history, continues = self.history, self.history.record_continues
        if not continues.any():
            return if_passed
        later = history.total(history.transcript.earned_if_passed * continues)
        return self.facts_after(taking & ~self._maker.recorded(continues), self.credits_if_passed - later)

    def _repeatable(self, held: np.ndarray) -> np.ndarray:
        """Courses × students: taken before, and with credits left to earn by taking it again."""
        history, catalogue = self.history, self.catalogue
        repeatable = np.zeros((catalogue.size, len(history)), bool)
        if len(courses := np.flatnonzero(catalogue.repeat_credits)):
            records, earned = history.records, np.zeros((len(courses), len(history)))
            rows = np.flatnonzero(catalogue.repeat_credits[records.course])
            cells = np.searchsorted(courses, records.course[rows]), records.student[rows]
            np.add.at(earned, cells, history.transcript.earned_if_passed[rows])
            repeatable[courses] = held[courses] & (earned < catalogue.repeat_credits[courses, None] - 1e-6)
        return repeatable

    def _below_minimum(self, if_passed: np.ndarray, taking: np.ndarray, waived: np.ndarray) -> np.ndarray:
        """Courses × students: passed, but not as well as the student's degree or a course that is still ahead asks for."""
        below = np.zeros(self._maker.shape, bool)
        if self._maker.graded_leaves:
            lacking = self.catalogue.prerequisite_circuit.lacking(if_passed, ~if_passed & ~waived)
            for rows in self._maker.graded_leaves.values():
                below[list(rows.values())] |= lacking[list(rows)]
        size, curricula = self.catalogue.size, self.catalogue.curricula
        for points in curricula.minimum_grades:
            asked = (curricula.minimum_grade == points)[self.history.versions].any(axis=1).T
            below[:size] |= asked & ~self._passed_with(points, taking, self.credits_if_passed)[:size]
        return (below & if_passed)[:size]

    def _passed_with(self, points: float, more: np.ndarray, credits: np.ndarray) -> np.ndarray:
        """The courses that are met with at least this grade, under any code, if the courses `more` are too."""
        return self._maker.with_equivalents(
            self._maker.recorded(self.history.transcript.meets(points)) | self._granted | more, credits
        )

    def _with_partners_only(self, eligible: np.ndarray) -> np.ndarray:
        """Without the courses whose corequisites cannot be taken alongside. Mutual corequisites keep each other."""
        circuit = self.catalogue.corequisite_circuit
        while circuit:
            alongside = np.zeros(self._maker.shape, bool)
            alongside[: len(eligible)] = eligible
            stranded = eligible & ~circuit.holds(self._beside | self._maker.with_equivalents(alongside))
            if not stranded.any():
                break
            eligible &= ~stranded
        return eligible
