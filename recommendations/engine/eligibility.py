"""Which courses a student may take, and why not: the same code for a block of students and for one on a page.

history = History.of(stored.student_tables([student_id]), term, catalogue)
eligibility = Eligibility(history)
eligibility.verdict("MAT2"), eligibility.ids(eligibility.done)
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from recommendations.engine.catalogue import Availability
from recommendations.engine.expressions import AllOf, Credits, Needs, Rule, named_courses, unmet_part
from recommendations.engine.history import History
from recommendations.engine.rows import IN_PROGRESS, UNKNOWN, WAIVERS
from recommendations.engine.vocabulary import WaiverKind

# How far a student is with a course, or with a rule. Each level includes those above it.
UNMET, NOT_KNOWN, IF_PASSED, MET = range(4)


class Obstacle(StrEnum):
    PASSED = "passed"
    # Passed under another code, or waived.
    DONE = "done"
    MET_ELSEWHERE = "met_elsewhere"
    IN_PROGRESS = "in_progress"
    REGISTERED = "registered"
    # An equivalent course is passed, in progress or registered.
    EQUIVALENT = "equivalent"
    NOT_OFFERED = "not_offered"
    NO_ATTEMPTS = "no_attempts"
    PREREQUISITES = "prerequisites"
    COREQUISITES = "corequisites"


@dataclass(frozen=True)
class Verdict:
    """One course for one student."""

    course_id: str
    obstacles: tuple[Obstacle, ...]
    # The part of the prerequisites that is known to be unmet.
    missing: Rule | None
    # The courses in progress that the prerequisites count on.
    depends_on: tuple[str, ...]
    # The parts of the rules that the records can neither confirm nor deny: course ids, or such as "60 credits".
    unknown: tuple[str, ...]
    # What must be taken in the same term.
    together: Rule | None
    availability: Availability
    attempts: int
    last_attempt: bool

    @property
    def eligible(self) -> bool:
        return not self.obstacles


class Eligibility:
    """Where the students of `history` stand in its term. It holds students × courses arrays: pass it blocks.

    These are boolean, students × courses:

    - `passed`: passed or transferred under this very code.
    - `done`: that, or through `equivalents`, or by a waiver of kind `met` or `credited`.
    - `elsewhere`: not on record, yet a prerequisite of a course that the student was admitted to. It earns no credits.
    - `taking`: in progress, under any code. `registered`: planned for a term up to this one.
    - `waived`: the prerequisites do not apply.
    - `eligible`: may be recommended, if need be together with its corequisites.

    `attempts` counts failures and absences; a withdrawal uses no attempt. `credits` and `credits_if_passed` have an
    entry per student, and count each course, and each pair of equivalents, once.
    """

    def __init__(self, history: History) -> None:
        self.history, self.catalogue = history, history.catalogue
        catalogue, records, size = self.catalogue, history.records, self.catalogue.size
        # Private arrays are leaves × students, as circuits take them; the public ones are views of those.
        self._shape = (size + len(catalogue.other_leaves), len(history))
        passed, taking = self._recorded(records.passed), self._recorded(records.status == IN_PROGRESS)
        credited, waived = self._waived(WaiverKind.CREDITED), self._waived(WaiverKind.PREREQUISITES)
        registered = self._marks(history.registered.student, history.registered.course)
        self.credits = self._credits(passed | credited)
        self.credits_if_passed = self._credits(passed | credited | taking) if taking.any() else self.credits

        done = self._with_equivalents(passed | credited | self._waived(WaiverKind.MET), self.credits)
        if_passed = self._with_equivalents(done | taking, self.credits_if_passed)
        recorded = self._marks(records.student, records.course)
        unrecorded = ~(recorded | self._equivalents_of(recorded) | registered)
        unrecorded[[leaf for leaf, _ in self._amounts]] = False
        elsewhere = self._met_elsewhere(recorded & ~waived, if_passed, unrecorded, waived)
        self._met, self._met_if_passed = done | elsewhere, if_passed | elsewhere

        # `equivalents` point one way. The other way round a course would be a repeat, and may or may not meet a rule.
        alike = self._equivalents_of(passed | credited | taking)
        self._repeats = alike | self._equivalents_of(registered)
        unknown = self._recorded(records.status == UNKNOWN) | alike | (unrecorded & history.truncated)
        unknown[size:] = True
        for leaf, _ in self._amounts:
            unknown[leaf] = history.truncated | (not catalogue.credits_known.any())
        self._possible = self._met_if_passed | unknown
        self._beside = self._possible | self._with_equivalents(registered.copy())

        attempts = np.zeros((size, len(history)), np.int8)
        np.add.at(attempts, (records.course[records.failed], records.student[records.failed]), np.int8(1))
        self.availability = catalogue.offered(history.term, history.calendar)
        self._allowed = catalogue.prerequisite_circuit.holds(self._possible) | waived[:size]
        eligible = self._allowed & ~(self._met_if_passed | registered | self._repeats)[:size]
        eligible[self.availability == Availability.NOT_OFFERED] = False
        if catalogue.institution.max_attempts:
            eligible &= attempts < min(catalogue.institution.max_attempts, 127)

        self.passed, self.done, self.elsewhere = passed[:size].T, done[:size].T, elsewhere[:size].T
        self.taking, self.registered = ((if_passed & ~done) | taking)[:size].T, registered[:size].T
        self.waived, self.attempts = waived[:size].T, attempts.T
        self.eligible = self._with_partners_only(eligible).T

    @cached_property
    def prerequisite_level(self) -> np.ndarray:
        """Students × courses: `UNMET`, `NOT_KNOWN`, `IF_PASSED` or `MET`."""
        circuit, waived = self.catalogue.prerequisite_circuit, self.waived.T
        if_passed, met = (circuit.holds(facts) | waived for facts in (self._met_if_passed, self._met))
        return (self._allowed.view(np.int8) + if_passed + met).T

    @cached_property
    def leaf_level(self) -> np.ndarray:
        """Students × leaves: the same for each course or amount of credits that a rule may name."""
        return (self._possible.view(np.int8) + self._met_if_passed + self._met).T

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

    def remaining(self, rule: Rule | None, student: int = 0, level: int = NOT_KNOWN) -> Rule | None:
        """What is left of a catalogue rule once all that has reached `level` is struck out; None if it holds."""
        return self._strike(
            rule, {NOT_KNOWN: self._possible, IF_PASSED: self._met_if_passed, MET: self._met}[level][:, student]
        )

    def together(self, course: int, student: int = 0) -> Rule | None:
        """What is left of a course's corequisites, to be taken in the same term."""
        return self._strike(self.catalogue.corequisites[course], self._beside[:, student])

    def conditions(self, course: int, student: int = 0) -> tuple[tuple[str, ...], tuple[str, ...], Rule | None]:
        """`depends_on`, `unknown` and `together` of a `Verdict`."""
        prerequisites = None if self.waived[student, course] else self.catalogue.prerequisites[course]
        corequisites = self.catalogue.corequisites[course]
        levels = self.leaf_level[student]
        relied_on = self._relied_on(prerequisites, levels)[1]
        pending = [leaf for leaf, level in relied_on if level == IF_PASSED]
        unknown = [
            leaf.course_id if isinstance(leaf, Needs) else f"{leaf.amount:g} credits"
            for leaf, level in relied_on + self._relied_on(corequisites, levels)[1]
            if level == NOT_KNOWN
        ]
        together = corequisites and self.together(course, student)
        return self._in_progress_behind(pending, student), tuple(dict.fromkeys(unknown)), together

    def verdict(self, course_id: str, student: int = 0) -> Verdict:
        catalogue, course = self.catalogue, self.catalogue.index[course_id]
        at, limit = (student, course), catalogue.institution.max_attempts
        rule = None if self.waived[at] else catalogue.prerequisites[course]
        missing, attempts = self.remaining(rule, student), int(self.attempts[at])
        own = {
            Obstacle.PASSED: self.passed[at],
            Obstacle.DONE: self.done[at],
            Obstacle.IN_PROGRESS: self.taking[at],
            Obstacle.REGISTERED: self.registered[at],
            Obstacle.MET_ELSEWHERE: self.elsewhere[at],
            Obstacle.EQUIVALENT: self._repeats[course, student],
        }
        others = {
            Obstacle.NOT_OFFERED: not self.availability[course],
            Obstacle.NO_ATTEMPTS: limit and attempts >= limit,
            Obstacle.PREREQUISITES: missing,
        }
        obstacles = [o for o, holds in own.items() if holds][:1] or [o for o, holds in others.items() if holds]
        if not obstacles and not self.eligible[at]:
            obstacles = [Obstacle.COREQUISITES]
        return Verdict(
            course_id,
            tuple(obstacles),
            missing,
            *self.conditions(course, student),
            Availability(self.availability[course]),
            attempts,
            attempts + 1 == limit,
        )

    def _strike(self, rule: Rule | None, facts: np.ndarray) -> Rule | None:
        return unmet_part(rule, lambda leaf: facts[self.catalogue.leaf(leaf)])

    def _relied_on(self, rule: Rule | None, levels: np.ndarray) -> tuple[int, list[tuple[Needs | Credits, int]]]:
        """The rule's level, and the leaves that it relies on for want of better ones, each with its own level."""
        if rule is None:
            return MET, []
        if isinstance(rule, Needs | Credits):
            level = levels.item(self.catalogue.leaf(rule))
            return level, [(rule, level)]
        parts, needs_all = [self._relied_on(part, levels) for part in rule.parts], isinstance(rule, AllOf)
        level = (min if needs_all else max)(own for own, _ in parts)
        return level, [leaf for own, leaves in parts if needs_all or own == level for leaf in leaves]

    def _in_progress_behind(self, leaves: list[Needs | Credits], student: int) -> tuple[str, ...]:
        """The courses, under the codes that the student is taking, that would bring these leaves about."""
        if not leaves:
            return ()
        catalogue, taking = self.catalogue, self._in_progress[student]
        if any(isinstance(leaf, Credits) for leaf in leaves):
            return tuple(dict.fromkeys(taking))
        names = [name for leaf in leaves for name in named_courses(leaf)]
        for name in names:
            if name not in taking and name in catalogue.index:
                names += [n for n in named_courses(catalogue.equivalents[catalogue.index[name]]) if n not in names]
        return tuple(name for name in dict.fromkeys(names) if name in taking)

    @cached_property
    def _in_progress(self) -> list[list[str]]:
        records, ids = self.history.records, self.catalogue.course_ids
        taking = records.status == IN_PROGRESS
        found: list[list[str]] = [[] for _ in range(len(self.history))]
        for student, course in zip(records.student[taking].tolist(), records.course[taking].tolist(), strict=True):
            found[student].append(ids[course])
        return found

    @cached_property
    def _amounts(self) -> list[tuple[int, float]]:
        return [(leaf, rule.amount) for rule, leaf in self.catalogue.other_leaves.items() if isinstance(rule, Credits)]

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
        twins = np.zeros_like(facts)
        if self.catalogue.equivalent_to:
            twins[: self.catalogue.size] = self.catalogue.equivalent_to_circuit.holds(facts, blank=False)
        return twins

    def _credits(self, earned: np.ndarray) -> np.ndarray:
        """`earned` is used up."""
        lesser, greater = self.catalogue.equivalent_pairs
        pair, student = np.divmod(np.flatnonzero(earned[lesser] & earned[greater]), self._shape[1] or 1)
        earned[lesser[pair], student] = False
        course, student = np.divmod(np.flatnonzero(earned), self._shape[1] or 1)
        return np.bincount(student, self.catalogue.credits[course], self._shape[1])

    def _with_equivalents(self, facts: np.ndarray, credits: np.ndarray | None = None) -> np.ndarray:
        """`facts`, grown in place by the amounts that `credits` reach and by all that its courses stand in for."""
        if credits is not None:
            for leaf, amount in self._amounts:
                facts[leaf] = credits >= amount - 1e-6
        circuit, courses = self.catalogue.equivalent_circuit, facts[: self.catalogue.size]
        while circuit and (more := circuit.holds(facts, blank=False) & ~courses).any():
            courses |= more
        return facts

    def _met_elsewhere(
        self, admitted: np.ndarray, if_passed: np.ndarray, unrecorded: np.ndarray, waived: np.ndarray
    ) -> np.ndarray:
        """Unrecorded prerequisites of the courses admitted to, and theirs in turn."""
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
