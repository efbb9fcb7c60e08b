"""A component's rules as rows of an integer program. The audit and the planner both state them through this."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from recommendations.engine.degrees.components import Component, Fit, ShareLimit
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Kind, Limit, Node
from recommendations.engine.linear import Model, Sum, added, scaled


class Counting(NamedTuple):
    """Whether a pass counts (0 or 1), and how many of its credits."""

    counts: Sum
    credits: Sum


class RuleProgram:
    """`missing` has a variable for each root, with the credits that it misses.

    The audit has all its passes. The planner gives `present`: for each fit a sum that is 1 if the plan has that course.
    Then nothing may be missing, except that the planner sees to the fixed leaves itself.
    """

    def __init__(
        self,
        model: Model,
        component: Component,
        fits: Sequence[Fit],
        unmet: frozenset[Node],
        present: Sequence[Sum] | None = None,
    ) -> None:
        self.model, self.component, self.fits, self._unmet = model, component, fits, unmet
        self._planning = present is not None
        self._present = [model.one] * len(fits) if present is None else present
        # The variables that say whether a part of a choice is counted, and whether a pass counts for a leaf.
        self.chosen: dict[Node, int] = {}
        self.decisions: dict[tuple[int, Node], int] = {}
        self.counted: dict[Node, dict[int, Counting]] = defaultdict(dict)
        self._active: dict[Node, Sum] = {}
        for root in component.roots:
            self._choose(root, model.one)
        for position in range(len(fits)):
            self._offer(position)
        for cap in component.caps:
            self._keep_cap(cap)
        for share in component.shares:
            self._keep_share(share)
        self.missing = {root: self._missing(root) for root in component.roots}

    def amount(self, leaf: Node) -> Sum:
        return added(one.credits if leaf.unit == Unit.CREDITS else one.counts for one in self.counted[leaf].values())

    def _choose(self, node: Node, active: Sum) -> None:
        self._active[node] = active
        for part in node.parts:
            if node.is_choice:
                self.chosen[part] = self.model.variable()
                self.model.at_most({self.chosen[part]: 1}, active)
            self._choose(part, {self.chosen[part]: 1} if node.is_choice else active)
        if node.is_choice:
            self.model.at_most(scaled(active, node.amount), {self.chosen[part]: 1 for part in node.parts})

    def _offer(self, position: int) -> None:
        model, component, fit, present = self.model, self.component, self.fits[position], self._present[position]
        for leaf in fit.fixed:
            self.counted[leaf][position] = Counting(present, scaled(present, fit.credits))
        for leaf in fit.free:
            counts = present
            if self._is_in_question(fit, leaf):
                self.decisions[position, leaf] = model.variable()
                counts = {self.decisions[position, leaf]: 1}
                if self._active[leaf] is not model.one:
                    model.at_most(counts, self._active[leaf])
            credits = scaled(counts, fit.credits)
            if component.counts_in_part(fit, leaf):
                whole, credits = credits, {model.variable(upper=fit.credits, whole=False): 1}
                model.at_most(credits, whole)
            self.counted[leaf][position] = Counting(counts, credits)
        for rivals in _cliques([leaf for leaf in fit.free if (position, leaf) in self.decisions], component):
            model.at_most({self.decisions[position, leaf]: 1 for leaf in rivals}, present)

    def _is_in_question(self, fit: Fit, leaf: Node) -> bool:
        """False where nothing speaks against counting the pass for this leaf, so that no variable is needed."""
        component = self.component
        return (
            self._active[leaf] is not self.model.one
            or not component.conflicts[leaf].isdisjoint(fit.free)
            or not fit.limits.isdisjoint(component.caps_over[leaf])
            or any(leaf in share.ours or leaf in share.theirs for share in component.shares)
        )

    def _usage(self, limit: Limit) -> Sum:
        """What counts towards a limit, in its unit. A pass or a department is there once, however many leaves have it."""
        ways: dict[int | str, list[Sum]] = defaultdict(list)
        most: dict[int | str, float] = {}
        for leaf in limit.leaves:
            for position, one in self.counted[leaf].items():
                if limit in (fit := self.fits[position]).limits:
                    key = fit.department if limit.unit == Unit.DEPARTMENTS else position
                    ways[key].append(one.credits if limit.unit == Unit.CREDITS else one.counts)
                    most[key] = fit.credits if limit.unit == Unit.CREDITS else 1
        return added(self._any_of(sums, most[key], limit.written.at_least) for key, sums in ways.items())

    def _any_of(self, sums: list[Sum], most: float, for_minimum: bool) -> Sum:
        """The largest of these sums, as far as a minimum, or else a cap, needs to know."""
        if len(sums) == 1:
            return sums[0]
        largest = {self.model.variable(upper=most, whole=False): 1}
        if for_minimum:
            self.model.at_most(largest, added(sums))
        else:
            for one in sums:
                self.model.at_most(one, largest)
        return largest

    def _keep_cap(self, cap: Limit) -> None:
        # Courses that a programme names count even if they alone exceed its cap.
        named = [fit for fit in self.fits if cap in fit.limits and not set(fit.fixed).isdisjoint(cap.leaves)]
        taken = {Unit.CREDITS: sum(fit.credits for fit in named), Unit.COURSES: len(named)}
        unavoidable = 0 if self._planning else taken.get(cap.unit, len({fit.department for fit in named}))
        self.model.require(self._usage(cap), high=max(cap.amount, unavoidable))

    def _keep_share(self, share: ShareLimit) -> None:
        shared = {}
        for position, fit in enumerate(self.fits):
            ours, theirs = (
                [self.counted[leaf][position].counts for leaf in (*fit.free, *fit.fixed) if leaf in side]
                for side in (share.ours, share.theirs)
            )
            if ours and theirs:
                both = self.model.variable(whole=False)
                shared[both] = fit.credits if share.unit == Unit.CREDITS else 1
                on_each_side = added(self._any_of(side, 1, for_minimum=False) for side in (ours, theirs))
                self.model.at_most(on_each_side, added([{both: 1}, self.model.one]))
        self.model.require(shared, high=share.amount)

    def _missing(self, node: Node) -> int:
        model, active = self.model, self._active[node]
        missing = model.variable(upper=0 if self._planning else inf, whole=False)

        def at_least(amount: float, there: Sum, weight: float) -> None:
            model.at_most(scaled(active, amount), added([there, {missing: 1 / weight}]))

        if node.kind is Kind.GROUP:
            model.at_most({self._missing(part): 1 for part in node.parts}, {missing: 1})
        elif node in self._unmet:
            at_least(1, {}, node.weight)
        elif node in self.component.free or (node.leaves and not self._planning):
            at_least(node.amount, self.amount(node), node.weight)
        for limit in node.minimums:
            at_least(limit.amount, self._usage(limit), limit.weight)
        return missing


def _cliques(leaves: list[Node], component: Component) -> Iterable[list[Node]]:
    """Sets of leaves that all compete with one another. Every leaf is in one, and so is every competing pair."""
    found: list[list[Node]] = []
    for first in leaves:
        for second in [other for other in leaves if other in component.conflicts[first]] or [first]:
            if not any(first in clique and second in clique for clique in found):
                clique = list(dict.fromkeys([first, second]))
                for other in leaves:
                    if component.conflicts[other].issuperset(clique):
                        clique.append(other)
                found.append(clique)
    return found
