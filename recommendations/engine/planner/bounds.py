"""The fewest credits that any plan must add, which tells the solver when no shorter plan need be sought."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations
from math import inf

from recommendations.engine.degrees.allocation import Ideal
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Limit, Node
from recommendations.engine.expressions import Leaf, Needs, named_courses
from recommendations.engine.planner.degree import DegreeNeeds
from recommendations.engine.planner.formulas import when
from recommendations.engine.planner.routes import course_of


class CreditBound:
    """For a plan that has the passes `certain`. It lets every requirement have each of those that it could take."""

    def __init__(self, needs: DegreeNeeds, certain: Collection[str]) -> None:
        names = [name for name in certain if name not in needs.context.under_way]
        fits = needs.fits_by_component([*needs.held, *map(needs.candidate, names)])
        ideals = [Ideal(component, own, needs.tally.unmet) for component, own in fits.items()]
        self._ideal = {node: ideal for ideal in ideals for node in ideal.component.nodes}
        self._roots = [root for ideal in ideals for root in ideal.component.roots]
        # For each leaf the smallest course that it could take, and the pairs of leaves that one course could count for.
        self._smallest: dict[Node, float] = {}
        self._sharing: set[tuple[Node, Node]] = set()
        for match, own in needs.electives.items():
            credits = min(needs.context.credits_of(course_of(name)) for name in own)
            for leaf in match.free:
                self._smallest[leaf] = min(credits, self._smallest.get(leaf, inf))
            for first, second in combinations(match.free, 2):
                if second not in needs.rulebook.conflicts[first]:
                    self._sharing |= {(first, second), (second, first)}
        # For each required course that can be met in several ways and is not met by `certain`, the smallest way.
        self._smallest_way: dict[Node, float] = {}
        self._add_ways(needs, {*certain})

    def _add_ways(self, needs: DegreeNeeds, certain: set[str]) -> None:
        def credits_of(leaf: Leaf) -> float:
            if isinstance(leaf, Needs) and leaf.course_id not in certain:
                return needs.context.credits_of(leaf.course_id)
            return 0

        served: dict[str, list[Node]] = defaultdict(list)
        for leaf in needs.open_leaves:
            goal = needs.goals[leaf.course_id]
            if 0 < (credits := when(goal, credits_of)) < inf:
                self._smallest_way[leaf] = credits
                self._roots += [] if leaf in self._ideal else [leaf]
                for name in named_courses(goal):
                    served[name].append(leaf)
        for name, required in served.items():
            for leaf in required:
                free = (one for one in needs.candidate(name).match.free if leaf not in needs.rulebook.conflicts[one])
                self._sharing.update(pair for other in (*required, *free) for pair in ((leaf, other), (other, leaf)))

    @cached_property
    def credits(self) -> float:
        return self._together(self._roots)

    def gap(self, leaf: Node) -> float:
        """In credits: the least that the leaf lacks, or that a minimum over it does."""
        minimums = self._ideal[leaf].component.minimums_over[leaf]
        return max([self._own_gap(leaf), *(self._short_of(limit, leaf) for limit in minimums)])

    def _own_gap(self, leaf: Node) -> float:
        lacking = max(leaf.amount - self._ideal[leaf].amount(leaf), 0)
        return lacking if leaf.unit == Unit.CREDITS else lacking * self._smallest.get(leaf, 0)

    def _short_of(self, limit: Limit, node: Node) -> float:
        smallest = min((self._smallest[leaf] for leaf in limit.leaves if leaf in self._smallest), default=0)
        return self._ideal[node].left(limit) * (1 if limit.unit == Unit.CREDITS else smallest)

    def _of(self, node: Node) -> float:
        if node in self._smallest_way:
            return self._smallest_way[node]
        if node.is_choice:
            nearest = sorted(map(self._of, node.parts))[: int(node.amount)]
            shares = any(self._share(first, second) for first, second in combinations(node.parts, 2))
            own = max(nearest, default=0) if shares else sum(nearest)
        elif node.parts:
            own = self._together(node.parts)
        else:
            own = self._own_gap(node) if node.leaves else 0
        return max([own, *(self._short_of(limit, node) for limit in node.minimums)])

    def _together(self, nodes: Sequence[Node]) -> float:
        """The gaps of requirements add up only where no course could count for two of them."""
        gaps = {node: gap for node in nodes if (gap := self._of(node))}
        by_size, best = sorted(gaps, key=gaps.__getitem__, reverse=True), 0.0
        for first in by_size:
            apart = [first]
            for node in by_size:
                if node is not first and not any(self._share(node, other) for other in apart):
                    apart.append(node)
            best = max(best, sum(gaps[node] for node in apart))
        return best

    def _share(self, first: Node, second: Node) -> bool:
        return any((ours, theirs) in self._sharing for ours in first.leaves for theirs in second.leaves)
