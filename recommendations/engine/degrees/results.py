"""A tally as people read it: a tree of requirements, each with its courses and with how far along it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.passes import Basis, Stage
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tally import Assignment, Tally
from recommendations.engine.degrees.tree import Kind, Limit, Node
from recommendations.engine.linear import TOLERANCE


class Item(NamedTuple):
    """A course in a requirement, with the credits that it brings there. `through` names the courses that stand in for it."""

    course_id: str
    stage: Stage
    credits: float
    through: tuple[str, ...] = ()
    basis: Basis = Basis.NONE


class Condition(NamedTuple):
    """An "at least" or "at most" clause, and the `amount` that counts towards it. A cap is always `met`."""

    rule: syntax.Limit
    amount: float
    met: bool


@dataclass(slots=True)
class Requirement:
    """The amounts are in `unit`, and add up to `needed`. `stage` is that at which the requirement is met.

    `name` is blank for a part of a rule that has no row of its own. An alternative that is not `chosen` shows the courses
    that nothing else counts.
    """

    programme: str
    name: str
    note: str
    rule: syntax.Rule
    unit: Unit
    needed: float
    done: float
    in_progress: float
    planned: float
    unconfirmed: float
    missing: float
    stage: Stage
    items: tuple[Item, ...] = ()
    parts: tuple["Requirement", ...] = ()
    conditions: tuple[Condition, ...] = ()
    chosen: bool = True
    # Whether it counts every course, whatever else does.
    total: bool = False
    average: float | None = None
    # Of a choice among named courses that is not met, those that do not count for it yet.
    options: tuple[Item, ...] = ()

    def walk(self) -> Iterator["Requirement"]:
        """This requirement and all below it."""
        yield self
        for part in self.parts:
            yield from part.walk()


# For each stage, which of the amounts done, in progress, planned, unconfirmed and missing it adds to.
_COLUMN = (0, 1, 2, 2, 3, 4)


class RequirementBuilder:
    """`unmet` are the averages and approvals that do not hold today, and `averages` the figure for each minimum average."""

    def __init__(self, tally: Tally, unmet: frozenset[Node], averages: Mapping[Node, float]) -> None:
        self._tally, self._unmet, self._averages = tally, unmet, averages
        # The passes that a requirement other than a total uses.
        self.used = {position for positions in tally.claims.values() for position in positions}
        for assignment in tally.assignments:
            for leaf, counted in assignment.allocation.counted.items():
                self.used.update(() if leaf.total else (assignment.positions[at] for at in counted))

    def requirement(self, node: Node, assignment: Assignment | None = None) -> Requirement:
        assignment = assignment or self._tally.assignment_of.get(node)
        if node.kind in (Kind.AVERAGE, Kind.APPROVAL):
            return self._condition(node)
        parts: tuple[Requirement, ...] = ()
        items: list[Item] = []
        if node.kind is Kind.AMOUNT:
            assert assignment
            items = sorted((self.item(p, node, c) for p, c in self._counted(node, assignment)), key=_in_order)
            unit, needed = node.unit, node.amount
            counted = [(item.stage, item.credits if unit == Unit.CREDITS else 1) for item in items]
        elif node.kind is Kind.COURSE or _lists_courses(node):
            items = sorted((self._named(leaf, assignment) for leaf in node.leaves), key=_in_order)
            unit, needed, counted = Unit.COURSES, len(items), [(item.stage, 1) for item in items]
        else:
            parts = self._parts(node, assignment)
            unit, needed, counted = Unit.PARTS, node.amount, sorted((part.stage, 1) for part in parts if part.chosen)
        limits = [self._limit(limit, assignment) for limit in (*node.minimums, *node.caps) if assignment]
        conditions = tuple(condition for condition, _ in limits)
        short = [c.rule.amount - c.amount for c in conditions if not c.met and c.rule.unit == unit]
        amounts, stage = _amounts(counted, needed, min(max(short, default=0), needed))
        done, in_progress, planned, unconfirmed, missing = amounts
        stage = max([stage, *(stage for _, stage in limits)])
        return Requirement(
            *(node.programme, node.name, node.note, node.written, unit, needed),
            *(done, in_progress, planned, unconfirmed, missing),
            stage,
            items=tuple(items),
            parts=parts,
            conditions=conditions,
            total=node.total,
            options=self._options(node, assignment) if missing and assignment else (),
        )

    def item(self, position: int, leaf: Node | None = None, credits: float | None = None) -> Item:
        """A pass is at today's stage wherever it already counts as it is, even if a retake is under way."""
        one, rulebook = self._tally.passes[position], self._tally.rulebook
        stage = one.stage
        if (today := one.today) is not None:
            match = rulebook.match(today, rulebook.filters_that_hold(today, self._tally.passes))
            if leaf is None or (leaf in (*match.fixed, *match.free) and (leaf.unit != Unit.CREDITS or today.credits)):
                stage = today.stage
        return Item(one.course_id, stage, one.credits if credits is None else credits, basis=one.basis)

    def _parts(self, node: Node, assignment: Assignment | None) -> tuple[Requirement, ...]:
        if not node.is_choice or assignment is None:
            return tuple(self.requirement(part, assignment) for part in node.parts)
        if not node.leaves:
            return tuple(self.requirement(part, self._tally.alone(part)) for part in node.parts)
        return tuple(
            self.requirement(part, assignment) if part in assignment.allocation.chosen else self._alternative(part)
            for part in node.parts
        )

    def _alternative(self, node: Node) -> Requirement:
        found = self.requirement(node, self._tally.alone(node, frozenset(self.used)))
        for part in found.walk():
            part.chosen = False
        return found

    def _counted(self, leaf: Node, assignment: Assignment) -> list[tuple[int, float]]:
        return [(assignment.positions[at], credits) for at, credits in assignment.allocation.counted[leaf].items()]

    def _named(self, leaf: Node, assignment: Assignment | None) -> Item:
        positions = (
            [at for at, _ in self._counted(leaf, assignment)] if assignment else self._tally.claims.get(leaf, [])
        )
        if not positions:
            return self._lacking(leaf.course_id, leaf)
        items = [self.item(position, leaf) for position in positions]
        if len(items) == 1 and items[0].course_id == leaf.course_id:
            return items[0]
        through = tuple(sorted(item.course_id for item in items))
        return Item(leaf.course_id, max(item.stage for item in items), sum(item.credits for item in items), through)

    def _options(self, node: Node, assignment: Assignment) -> tuple[Item, ...]:
        if node.kind is not Kind.AMOUNT or not isinstance(rule := syntax.unqualified(node.written), syntax.Group):
            return ()
        passes, find = self._tally.passes, self._tally.rulebook.lookup.find
        counted = {alias for at, _ in self._counted(node, assignment) for alias in passes[at].counts_as}
        listed = [find(part.course_id) for part in rule.parts if isinstance(part, syntax.Course)]
        return tuple(self._lacking(course_id, node) for course_id in listed if course_id and course_id not in counted)

    def _lacking(self, course_id: str, leaf: Node) -> Item:
        """A course that the leaf names and does not count. Where the student has passed it, the basis says why."""
        passes, rulebook = self._tally.passes, self._tally.rulebook
        basis = Basis.NONE
        for one in passes:
            if course_id in one.counts_as and (today := one if one.stage == Stage.DONE else one.today):
                failed = leaf.matcher.filters.difference(rulebook.filters_that_hold(today, passes))
                too_low = failed and all(isinstance(test.written, syntax.Graded) for test in failed)
                basis = Basis.LOW_GRADE if too_low else Basis.NOT_COUNTED
        return Item(course_id, Stage.MISSING, rulebook.lookup.credits.get(course_id, 0), basis=basis)

    def _limit(self, limit: Limit, assignment: Assignment) -> tuple[Condition, Stage]:
        allocation, counted = assignment.allocation, assignment.allocation.within(limit)
        amount = round(allocation.measure(counted, limit.unit), 4)
        if not limit.written.at_least:
            return Condition(limit.written, amount, True), Stage.DONE
        if allocation.left(limit):
            return Condition(limit.written, amount, False), Stage.MISSING

        def reached(stage: Stage) -> bool:
            by_then = {at: credits for at, credits in counted.items() if allocation.fits[at].stage <= stage}
            return allocation.measure(by_then, limit.unit) >= limit.amount - TOLERANCE

        return Condition(limit.written, amount, True), next(filter(reached, Stage))

    def _condition(self, node: Node) -> Requirement:
        met, average = node not in self._unmet, self._averages.get(node)
        return Requirement(
            *(node.programme, node.name, node.note, node.written, node.unit, 1),
            *(int(met), 0, 0, 0, int(not met)),
            Stage.DONE if met else Stage.MISSING,
            average=None if average is None or isnan(average) else average,
        )


def _lists_courses(node: Node) -> bool:
    """Whether a group just asks for all of some courses, which are then shown as its items."""
    plain = (part.kind is Kind.COURSE and not (part.name or part.minimums or part.caps) for part in node.parts)
    return not node.is_choice and all(plain)


def _in_order(item: Item) -> tuple[Stage, str]:
    return item.stage, item.course_id


def _amounts(counted: list[tuple[Stage, float]], needed: float, held_back: float) -> tuple[list[float], Stage]:
    """The five amounts, and the stage that completes them. `held_back` is what only certain courses can fill."""
    amounts, left, reached = [0.0] * 5, needed - held_back, Stage.DONE
    for stage, amount in counted:
        if left > TOLERANCE and stage != Stage.MISSING:
            amounts[_COLUMN[stage]] += min(amount, left)
            left, reached = left - min(amount, left), stage
    amounts[-1] = left + held_back
    return [round(amount, 4) for amount in amounts], Stage.MISSING if amounts[-1] > TOLERANCE else reached
