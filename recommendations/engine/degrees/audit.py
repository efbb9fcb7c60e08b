"""The degree audit. Progress pages, advice, plans, flags, exports and the API all read this one.

audit = audit_student(eligibility)
audit.complete, audit.programmes[0].requirements, audit.wanted, audit.academic.status
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from recommendations.engine.curricula import Curriculum, in_precedence
from recommendations.engine.degrees.academic import AcademicStanding, Standings, StandingStatus
from recommendations.engine.degrees.gathering import PassSource, Planned
from recommendations.engine.degrees.overlap import SharedCourse, credits_to_take, shared_courses
from recommendations.engine.degrees.passes import Basis, Pass, Stage
from recommendations.engine.degrees.results import Condition, Item, Requirement, RequirementBuilder
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tally import Tally, average_for, not_supposed, unmet_conditions
from recommendations.engine.degrees.tree import Kind, Node
from recommendations.engine.degrees.wanted import CourseMatches, Gaps, course_matches
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.vocabulary import ProgrammeKind

__all__ = ["Audit", "Basis", "Condition", "Item", "ProgrammeAudit", "Requirement", "Stage", "Unit", "audit_student"]


@dataclass(frozen=True)
class ProgrammeAudit:
    """`complete` goes by passed courses alone. `missing` is the credits left to take once all that is ahead is passed."""

    programme: str
    title: str
    kind: ProgrammeKind
    complete: bool
    missing: float
    requirements: tuple[Requirement, ...]

    def walk(self) -> Iterator[Requirement]:
        """Every requirement and part, except the alternatives that are not counted."""
        return (part for requirement in self.requirements for part in requirement.walk() if part.chosen)


class Audit:
    """One student, supposing that the courses in progress, registered and `planned` will be passed.

    Everything is worked out when it is first read. With `curricula`, the student is audited as if they followed those.
    """

    def __init__(
        self,
        standings: Standings,
        student: int = 0,
        planned: Planned = (),
        curricula: Sequence[Curriculum] | None = None,
    ) -> None:
        self.standings, self._student, self._planned = standings, student, list(planned)
        self.source = standings.source
        self.catalogue, history = self.source.catalogue, self.source.history
        self.curricula = in_precedence(history.curricula(student) if curricula is None else curricula)
        self.rulebook = self.catalogue.curricula.rulebook(self.curricula)

    @cached_property
    def programmes(self) -> list[ProgrammeAudit]:
        return [
            ProgrammeAudit(
                one.programme,
                one.title,
                one.kind,
                self.is_complete(one.programme),
                self.missing_in(one.programme),
                tuple(map(self._builder.requirement, one.tree.root.parts)),
            )
            for one in self.curricula
        ]

    @property
    def requirements(self) -> list[Requirement]:
        """The top requirements of all programmes."""
        return [requirement for programme in self.programmes for requirement in programme.requirements]

    @property
    def complete(self) -> bool:
        """Whether there are rules, and passed courses alone meet them all."""
        return bool(self.curricula) and all(self.is_complete(one.programme) for one in self.curricula)

    def is_complete(self, programme: str) -> bool:
        has_rules = programme in self.rulebook.programmes
        return has_rules and self.today.is_complete(programme) and self.academic.status != StandingStatus.BARRED

    def lacking_today(self) -> dict[str, list[Requirement]]:
        """For each programme, the requirements that passed courses alone do not meet."""
        builder = RequirementBuilder(self.today, self._unmet, self._averages)
        unmet = {node.path[-2] for node, amount in self.today.missing.items() if amount}
        return {c.programme: [builder.requirement(n) for n in c.tree.root.parts if n in unmet] for c in self.curricula}

    @cached_property
    def missing(self) -> float:
        """The credits still to take for all programmes together."""
        return credits_to_take(self.ahead, self._matched, self.rulebook.programmes)

    def missing_in(self, programme: str) -> float:
        return credits_to_take(self.ahead, self._matched, [programme])

    @property
    def lacks_courses(self) -> bool:
        """Whether anything is left to take. If not, an average or an approval may still be lacking."""
        return any(self.ahead.missing_in(one.programme) for one in self.curricula)

    @cached_property
    def shared_courses(self) -> list[SharedCourse]:
        """The courses to take that would each make up for what several requirements lack."""
        return shared_courses(self.ahead, self._matched, self.rulebook.programmes)

    @cached_property
    def credits(self) -> float:
        """The earned credits that count towards the main degree: all, unless its total has caps."""
        nodes = (node for node in self.rulebook.top_level if node.programme == self.curricula[0].programme)
        totals = [node for node in nodes if node.total and node.unit == Unit.CREDITS and node.takes_any_course]
        counted = [self.today.assignment_of[total].allocation.amount(total) for total in totals if total.caps]
        return round(min([float(self.source.eligibility.credits[self._student]), *counted]), 6)

    @property
    def credits_in_progress(self) -> float:
        eligibility = self.source.eligibility
        return float(eligibility.credits_if_passed[self._student] - eligibility.credits[self._student])

    @property
    def average(self) -> float | None:
        average = float(self.source.history.transcript.average[self._student])
        return None if isnan(average) else average

    @cached_property
    def academic(self) -> AcademicStanding:
        return self.standings.of(self._student, self.rulebook, lambda: self.today)

    @property
    def exact(self) -> bool:
        """False where the search for the best allocation reached its bound, so that less may be missing than is shown."""
        return self.today.exact and self.ahead.exact

    @cached_property
    def others(self) -> tuple[Item, ...]:
        """The courses that count for no requirement, other than a total."""
        builder = self._builder
        unused = [builder.item(at) for at in range(len(self._shown.passes)) if at not in builder.used]
        # What the tally of passed courses does not know of is still to come, and counts for nothing.
        unused += [Item(p.course_id, p.stage, p.credits) for p in self.ahead.passes[len(self._shown.passes) :]]
        return tuple(
            sorted((item for item in unused if item.stage != Stage.UNCONFIRMED), key=lambda i: (i.stage, i[0]))
        )

    @cached_property
    def unconfirmed(self) -> list[str]:
        """The courses that count only because they seem to have been met elsewhere."""
        found = (part for programme in self.programmes for part in programme.walk() if part.unconfirmed)
        return sorted({item.course_id for part in found for item in part.items if item.stage == Stage.UNCONFIRMED})

    @cached_property
    def wanted(self) -> dict[str, str]:
        """By course id, the name of the open requirement that passing the course would count for."""
        ranks, leaves, names = self._ranks[0], self._matched.leaves, self.catalogue.course_ids
        found = {names[course]: leaves[ranks[course]].label for course in np.flatnonzero(ranks < len(leaves)).tolist()}
        planned = {entry if isinstance(entry, str) else entry[0] for entry in self._planned}
        repeatable = self.catalogue.repeat_credits
        return {c: name for c, name in found.items() if c not in planned or repeatable[self.catalogue.index[c]]}

    @cached_property
    def today(self) -> Tally:
        """By passed courses alone."""
        return Tally(self.rulebook, self.source.together(self._student, self._passed, []), self._unmet)

    @cached_property
    def ahead(self) -> Tally:
        """With all that is in progress, registered, planned or met elsewhere."""
        coming = self.source.ahead(self._student, self._planned)
        if not coming and not self._unmet:
            return self.today
        return Tally(
            self.rulebook, self.source.together(self._student, self._passed, coming), not_supposed(self._unmet)
        )

    @property
    def _matched(self) -> CourseMatches:
        return course_matches(self.source, self.rulebook)

    @cached_property
    def _passed(self) -> list[Pass]:
        return self.source.passed(self._student)

    @cached_property
    def _unmet(self) -> frozenset[Node]:
        return unmet_conditions(self.source, self._student, self.rulebook)

    @cached_property
    def _averages(self) -> dict[Node, float]:
        nodes = (node for node in self.rulebook.conditions if node.kind is Kind.AVERAGE)
        return {node: average_for(self.source, self._student, node) for node in nodes}

    @cached_property
    def _shown(self) -> Tally:
        """Once passed courses meet everything, no course that is still ahead takes the place of one of them."""
        return self.ahead if any(self.today.missing.values()) else self.today

    @cached_property
    def _builder(self) -> RequirementBuilder:
        return RequirementBuilder(self._shown, self._unmet, self._averages)

    @cached_property
    def _gaps(self) -> Gaps:
        gaps = Gaps(self.source, self.rulebook, 1)
        gaps.add(0, self.ahead)
        return gaps

    @cached_property
    def _ranks(self) -> np.ndarray:
        return self._gaps.courses(np.array([self._student]))


class Auditor:
    """Audits the students of one block, and spares each the work that they have in common.

    With `results_are_in`, the latest term counts as over when deadlines are checked.
    """

    def __init__(self, eligibility: Eligibility, results_are_in: bool = False) -> None:
        self._standings = Standings(PassSource(eligibility), results_are_in)

    def audit(self, student: int = 0, planned: Planned = (), curricula: Sequence[Curriculum] | None = None) -> Audit:
        return Audit(self._standings, student, planned, curricula)


def audit_student(
    eligibility: Eligibility, student: int = 0, planned: Planned = (), curricula: Sequence[Curriculum] | None = None
) -> Audit:
    return Auditor(eligibility).audit(student, planned, curricula)
