"""Which courses a student may take, and why not: the same code for a block of students and for one on a page.

    history = History.of(stored.student_tables([student_id]), term, catalogue)
    eligibility = Eligibility(history)
    eligibility.verdict("MAT2"), eligibility.ids(eligibility.done)

Rules are evaluated over *facts*: boolean arrays with a row for each of the catalogue's leaves (a course or another
condition) and a column for each student.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from recommendations.engine.arrays import firsts, marked_cells
from recommendations.engine.catalogue import Availability
from recommendations.engine.circuit import Circuit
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
from recommendations.engine.rows import IN_PROGRESS, UNKNOWN, WAIVERS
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
        self._shape = (size + len(catalogue.other_leaves), len(history))
        self.credits, self.credits_if_passed = history.transcript.total_earned, history.transcript.total_if_passed
        self.availability = catalogue.offered(history.term, history.calendar)
        passed, taking = self._recorded(records.passed), self._recorded(records.status == IN_PROGRESS)
        credited, waived = self._waived(WaiverKind.CREDITED), self._waived(WaiverKind.PREREQUISITES)
        registered = self._marks(history.registered.student, history.registered.course)
        self._granted = credited | self._waived(WaiverKind.MET)
        self._earned = passed | self._granted

        done = self.facts_after(np.zeros(self._shape, bool), self.credits)
        if_passed = self.facts_after(taking, self.credits_if_passed) if taking.any() else done
        # `equivalents` point one way. The other way round, a course is a repeat, and it is unknown if it meets a rule.
        held = passed | credited | taking
        alike = self._equivalents_of(held)
        elsewhere, unknown = self._beyond_the_records(if_passed, alike, registered, waived)
        self._met, self._met_if_passed = done | elsewhere, self._by_this_term(if_passed, taking) | elsewhere
        self._possible = self._met_if_passed | unknown
        self._beside = self._possible | if_passed | self._with_equivalents(registered.copy())
        self._repeats = alike | self._equivalents_of(registered)
        self._precluded = self._linked(catalogue.precluded_circuit, held | registered) & ~held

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
        facts = self._with_equivalents(self._earned | more, credits)
        for grade, rows in self._graded_leaves.items():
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

    @cached_property
    def _amounts(self) -> list[tuple[int, float]]:
        return [(leaf, rule.amount) for rule, leaf in self.catalogue.other_leaves.items() if isinstance(rule, Credits)]

    @cached_property
    def _graded_leaves(self) -> dict[str, dict[int, int]]:
        """For each minimum grade that prerequisites ask for: the leaves that do, each with the leaf of its course."""
        found: dict[str, dict[int, int]] = {}
        for rule, leaf in self.catalogue.other_leaves.items():
            if isinstance(rule, Needs) and rule.min_grade:
                found.setdefault(rule.min_grade, {})[leaf] = self.catalogue.leaf(Needs(rule.course_id))
        return found

    def _marks(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        marks = np.zeros(self._shape, bool)
        marks[courses, students] = True
        return marks

    def _recorded(self, which: np.ndarray) -> np.ndarray:
        return self._marks(self.history.records.student[which], self.history.records.course[which])

    def _waived(self, kind: WaiverKind) -> np.ndarray:
        waivers = self.history.waivers
        which = waivers.kind == WAIVERS.index(kind)
        return self._marks(waivers.student[which], waivers.course[which])

    def _equivalents_of(self, facts: np.ndarray) -> np.ndarray:
        return self._linked(self.catalogue.equivalent_to_circuit, facts)

    def _linked(self, circuit: Circuit, facts: np.ndarray) -> np.ndarray:
        linked = np.zeros_like(facts)
        if circuit:
            linked[circuit.stated_courses] = circuit.holds_where_stated(facts)
        return linked

    def _by_this_term(self, if_passed: np.ndarray, taking: np.ndarray) -> np.ndarray:
        """`if_passed`, without the courses over several terms that will not have ended when this term begins."""
        history, continues = self.history, self.history.record_continues
        if not continues.any():
            return if_passed
        later = history.total(history.transcript.earned_if_passed * continues)
        return self.facts_after(taking & ~self._recorded(continues), self.credits_if_passed - later)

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
        below = np.zeros(self._shape, bool)
        if self._graded_leaves:
            lacking = self.catalogue.prerequisite_circuit.lacking(if_passed, ~if_passed & ~waived)
            for rows in self._graded_leaves.values():
                below[list(rows.values())] |= lacking[list(rows)]
        size, curricula = self.catalogue.size, self.catalogue.curricula
        for points in curricula.minimum_grades:
            asked = (curricula.minimum_grade == points)[self.history.versions].any(axis=1).T
            below[:size] |= asked & ~self._passed_with(points, taking, self.credits_if_passed)[:size]
        return (below & if_passed)[:size]

    def _passed_with(self, points: float, more: np.ndarray, credits: np.ndarray) -> np.ndarray:
        """The courses that are met with at least this grade, under any code, if the courses `more` are too."""
        return self._with_equivalents(
            self._recorded(self.history.transcript.meets(points)) | self._granted | more, credits
        )

    def _with_equivalents(self, facts: np.ndarray, credits: np.ndarray | None = None) -> np.ndarray:
        """Adds to `facts`, in place, the amounts that `credits` reach and every course that is met by an equivalent."""
        if credits is not None:
            for leaf, amount in self._amounts:
                facts[leaf] = credits >= amount - 1e-6
        circuit = self.catalogue.equivalent_circuit
        while circuit and (more := circuit.holds_where_stated(facts) & ~facts[circuit.stated_courses]).any():
            facts[circuit.stated_courses] |= more
        return facts

    def _beyond_the_records(
        self, if_passed: np.ndarray, alike: np.ndarray, registered: np.ndarray, waived: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Two arrays of facts: what must have been met elsewhere, and what the records can neither confirm nor deny."""
        history, catalogue, records = self.history, self.catalogue, self.history.records
        recorded = self._marks(records.student, records.course)
        unrecorded = ~(recorded | self._equivalents_of(recorded) | registered)
        # An unknown result says nothing once the student has taken the course again.
        latest = history.by_course[::-1]
        latest = latest[firsts(records.student[latest], records.course[latest])]
        latest = latest[records.status[latest] == UNKNOWN]
        unknown = self._marks(records.student[latest], records.course[latest]) | alike
        unknown |= unrecorded & history.truncated
        for rule, leaf in catalogue.other_leaves.items():
            # Nothing can be known of a course outside the catalogue.
            unrecorded[leaf] = unknown[leaf] = isinstance(rule, Needs) and not rule.min_grade
            if not isinstance(rule, Needs):
                unknown[leaf] = history.truncated | (isinstance(rule, Credits) and not catalogue.credits_known.any())

        admitted = recorded & ~waived
        elsewhere = self._met_elsewhere(admitted, if_passed, unrecorded, waived)
        if (doubtful := self._doubtful(elsewhere, if_passed, admitted)).any():
            unknown |= elsewhere
            elsewhere = self._met_elsewhere(admitted, if_passed, unrecorded & ~doubtful, waived)
        for rows in self._graded_leaves.values():
            graded, plain = list(rows), list(rows.values())
            elsewhere[graded], unknown[graded] = elsewhere[plain], unknown[plain] & ~if_passed[plain]
        return elsewhere, unknown

    def _doubtful(self, elsewhere: np.ndarray, if_passed: np.ndarray, admitted: np.ndarray) -> np.ndarray:
        """The required courses among `elsewhere` that were only one of several ways to be admitted.

        With the rule `A OR B`, the student may have had B. Then A is still to take, and must not drop out of sight.
        """
        catalogue, circuit, doubtful = self.catalogue, self.catalogue.prerequisite_circuit, np.zeros_like(elsewhere)
        course, student = marked_cells(elsewhere[: catalogue.size])
        if not len(course):
            # Most students have no such course, and `required` reads the rules of every programme.
            return doubtful
        required = catalogue.curricula.required[self.history.versions[student], course[:, None]].any(axis=1)
        course, student = course[required], student[required]
        for start in range(0, len(course), catalogue.block_size):
            some = slice(start, start + catalogue.block_size)
            courses, students = course[some], student[some]
            # One column for each such pair: the student's facts, with and without the course under all its codes.
            granted = (if_passed | elsewhere)[:, students]
            without = granted & ~(self._codes_of(courses) & ~if_passed[:, students])
            explained = (admitted | elsewhere)[: catalogue.size, students] & circuit.holds(granted)
            spare = ~(explained & ~circuit.holds(without)).any(axis=0)
            doubtful[courses[spare], students[spare]] = True
        return doubtful | self._equivalents_of(doubtful)

    def _codes_of(self, courses: np.ndarray) -> np.ndarray:
        """Facts with a column for each of `courses`, which marks it and whatever stands in for it."""
        codes = np.zeros((self._shape[0], len(courses)), bool)
        codes[courses, np.arange(len(courses))] = True
        stand_ins = self.catalogue.equivalent_circuit.lacking(np.zeros_like(codes), codes)
        return codes | stand_ins | self._equivalents_of(codes)

    def _met_elsewhere(
        self, admitted: np.ndarray, if_passed: np.ndarray, unrecorded: np.ndarray, waived: np.ndarray
    ) -> np.ndarray:
        """The unrecorded prerequisites of the courses that students were admitted to, and theirs in turn."""
        elsewhere = np.zeros_like(if_passed)
        while (
            more := self.catalogue.prerequisite_circuit.lacking(if_passed, admitted) & unrecorded & ~elsewhere
        ).any():
            elsewhere |= more
            admitted = more & ~waived
        return elsewhere

    def _with_partners_only(self, eligible: np.ndarray) -> np.ndarray:
        """Without the courses whose corequisites cannot be taken alongside. Mutual corequisites keep each other."""
        circuit = self.catalogue.corequisite_circuit
        while circuit:
            alongside = np.zeros(self._shape, bool)
            alongside[: len(eligible)] = eligible
            stranded = eligible & ~circuit.holds(self._beside | self._with_equivalents(alongside))
            if not stranded.any():
                break
            eligible &= ~stranded
        return eligible
