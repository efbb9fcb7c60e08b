"""Checks a registrar's rules: those that cannot be used, and those that no student could meet."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from math import ceil, inf
from typing import NamedTuple

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.curricula import Curricula, Curriculum
from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.components import Fit
from recommendations.engine.degrees.lookup import spelling
from recommendations.engine.degrees.parsing import parse_rule
from recommendations.engine.degrees.passes import Pass, Stage
from recommendations.engine.degrees.program import RuleProgram
from recommendations.engine.degrees.rulebook import Rulebook
from recommendations.engine.degrees.tree import Node
from recommendations.engine.errors import InputError
from recommendations.engine.expressions import Leaf, Needs, fold
from recommendations.engine.linear import Model, Sum, added, scaled
from recommendations.engine.tables import Tables

# A question that takes longer is left open, and gives no remark.
SECONDS = 2.0
# No degree needs more courses that are all alike, or more repeats of one course.
ALIKE = 100
_latest: Callable[[list[float]], float] = max
_earliest: Callable[[list[float]], float] = min


class RuleError(NamedTuple):
    """`message` is about the row of this requirement, and does not repeat its place."""

    programme: str
    from_term: str
    requirement: str
    message: str


def rule_errors(tables: Tables) -> list[RuleError]:
    """What keeps the table `rules` from being accepted."""
    found = []
    for row in tables.rules.itertuples():
        try:
            parse_rule(row.rule)
        except InputError as error:
            found.append(RuleError(row.programme, row.from_term, row.requirement, str(error)))
    if found or tables.rules.empty:
        return found
    curricula = Catalogue(tables).curricula
    for curriculum in curricula.versions:
        found += [_error(curriculum, problem.requirement, problem.cause) for problem in curriculum.tree.problems]
        for node in curriculum.tree.root.walk():
            found += [
                _error(curriculum, node.label, cause) for cause in _misplaced_clauses(node, curriculum, curricula)
            ]
    return list(dict.fromkeys(found))


def impossible_rules(tables: Tables, programme: str | None = None) -> list[RuleError]:
    """The requirements that no student could meet, in one programme or in all. `rule_errors` must have found nothing."""
    if tables.rules.empty and tables.requirements.empty:
        return []
    catalogue = Catalogue(tables)
    earliest = _earliest_semesters(catalogue)
    found = [
        _error(curriculum, name, message)
        for curriculum in catalogue.curricula.versions
        if curriculum.has_rules and programme in (None, curriculum.programme)
        for name, message in _BestStudent(catalogue, curriculum, earliest).failures()
    ]
    return list(dict.fromkeys(found))


def _error(curriculum: Curriculum, requirement: str, message: str) -> RuleError:
    return RuleError(curriculum.programme, curriculum.rules_from, requirement, message)


def _misplaced_clauses(node: Node, curriculum: Curriculum, curricula: Curricula) -> Iterator[str]:
    if node.deadline and not node.is_compulsory:
        yield "a deadline cannot be on one of several alternatives; put it on the choice itself"
    if node.deadline and not node.leaves:
        yield "a deadline can only be on a rule that asks for courses"
    for target in (target for clause in node.sharing for target in clause.targets):
        others = [one for one in curricula.versions[1:] if spelling(one.programme) == spelling(target.programme)]
        versions = others if target.programme else [curriculum]
        names = {spelling(row.name) for version in versions for row in version.rows}
        if not names:
            yield f"there are no rules for the programme “{target.programme}”"
        elif target.requirement and spelling(target.requirement) not in names:
            yield f"{versions[0].programme} has no requirement [{target.requirement}] to share courses with"


def _earliest_semesters(catalogue: Catalogue) -> dict[str, float]:
    """By course id, the first semester at whose end it could be passed. Infinite where prerequisites form a loop."""
    earliest = dict.fromkeys(catalogue.course_ids, inf)

    def ready(leaf: Leaf) -> float:
        return earliest.get(leaf.course_id, 0) if isinstance(leaf, Needs) else 0

    changed = True
    while changed:
        changed = False
        for course, (course_id, rule) in enumerate(zip(catalogue.course_ids, catalogue.prerequisites, strict=True)):
            semester = (fold(rule, ready, _latest, _earliest) if rule else 0) + int(catalogue.duration[course])
            for name in catalogue.curricula.stand_ins.of(course_id):
                if semester < earliest[name]:
                    earliest[name], changed = semester, True
    return earliest


class _BestStudent:
    """Somebody who may pass any course of the catalogue, with any grade, as early as its prerequisites allow."""

    def __init__(self, catalogue: Catalogue, curriculum: Curriculum, earliest: Mapping[str, float]) -> None:
        self.catalogue, self.root, self.earliest = catalogue, curriculum.tree.root, earliest
        self.rulebook: Rulebook = catalogue.curricula.rulebook([curriculum])

    def failures(self) -> Iterator[tuple[str, str]]:
        """Pairs of a requirement's name and why it cannot be met."""
        if not self._can_meet(self.root):
            yield from self._causes(self.root)
            return
        for node in self.rulebook.deadlines:
            if not self._can_meet(node, node.deadline):
                cause = "its prerequisites, or the most credits in a term, do not allow it"
                yield node.label, f"nobody could meet this by semester {node.deadline}: {cause}"

    def _causes(self, node: Node) -> Iterator[tuple[str, str]]:
        failing = [] if node.is_choice else [part for part in node.parts if not self._can_meet(part)]
        for part in failing:
            yield from self._causes(part)
        if failing:
            return
        if node is self.root:
            rivals = self._rivals()
            names = ", ".join(f"“{part.label}”" for part in rivals)
            yield rivals[0].label, f"nobody could meet all of {names}: there are too few courses for them together"
        elif node.course_id and self.earliest.get(node.course_id) == inf:
            yield node.label, f"nobody could take {node.course_id}: its prerequisites lead into a loop"
        else:
            yield node.label, "nobody could meet this: too few courses could count for it"

    def _rivals(self) -> list[Node]:
        """The requirements that compete for a course with another."""
        conflicts = self.rulebook.alone(self.root).conflicts

        def competes(leaf: Node) -> bool:
            return any(not leaf.matcher.courses.isdisjoint(other.matcher.courses) for other in conflicts[leaf])

        return [part for part in self.root.parts if any(map(competes, part.leaves))] or list(self.root.parts)

    def _can_meet(self, node: Node, deadline: int | None = None) -> bool:
        catalogue, component, model = self.catalogue, self.rulebook.alone(node), Model()
        fits: list[Fit] = []
        present: list[Sum] = []
        taken: dict[str, Sum] = {}
        alike = Counter[Fit]()
        named = frozenset[str]().union(*(leaf.matcher.courses for leaf in node.leaves))
        for course_id in catalogue.course_ids:
            if named.isdisjoint(catalogue.curricula.stand_ins.of(course_id)):
                continue
            for variants in self._passes(course_id, node) if self.earliest[course_id] <= (deadline or 1e9) else ():
                if own := {model.variable(): fit for fit in variants if alike[fit] < ALIKE}:
                    model.require(dict.fromkeys(own, 1), high=1)
                    taken.setdefault(course_id, dict.fromkeys(own, 1))
                    present += [{variable: 1} for variable in own]
                    fits += own.values()
                    alike.update(own.values())
        for course_id, own_sum in taken.items():
            for other in catalogue.clashes(catalogue.index[course_id]):
                model.require(added([own_sum, taken.get(catalogue.course_ids[other], {})]), high=1)
        if deadline and (most := catalogue.institution.max_credits):
            model.require(
                added(scaled(one, fit.credits) for one, fit in zip(present, fits, strict=True)), high=most * deadline
            )
        RuleProgram(model, component, fits, frozenset(), present)
        values, settled = model.solve(SECONDS)
        return values is not None or not settled

    def _passes(self, course_id: str, node: Node) -> Iterator[list[Fit]]:
        """For each time that the course can be passed for credit, the ways in which that pass could fit."""
        catalogue, rulebook, course = self.catalogue, self.rulebook, self.catalogue.index[course_id]
        credits, most = float(catalogue.max_credits[course]), float(catalogue.repeat_credits[course])
        ordinary = frozenset(
            f for f in rulebook.filters if not isinstance(f.written, syntax.Transferred | syntax.TakenIn)
        )
        for number in range(max(ceil(min(most / max(credits, 0.1), ALIKE)), 1)):
            counts_as = catalogue.curricula.stand_ins.of(course_id)
            one = Pass(course_id, Stage.PLANNED, credits, counts_as, frozenset(), repeat=number > 0)
            matches = (rulebook.match(one, holding) for holding in (ordinary, rulebook.filters))
            fits = (rulebook.fit_alone(rulebook.alone(node), match, one.stage) for match in matches)
            yield list(dict.fromkeys(filter(None, fits)))
