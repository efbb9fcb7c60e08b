"""The rules of the programmes that a student follows, arranged so that courses can be shared out among them quickly.

A course that a programme names and always asks for is *fixed*: its requirement claims it, and there is nothing to
decide. The other requirements fall into *components* that do not compete with one another for courses. Students whose
passes *fit* a component alike share one solution of it, which is what makes auditing a whole university fast.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import inf
from typing import NamedTuple, assert_never

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.components import Component, Fit, ShareLimit
from recommendations.engine.degrees.lookup import Lookup, spelling
from recommendations.engine.degrees.matching import ResultTest, accepts
from recommendations.engine.degrees.passes import Basis, Pass, Stage
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Kind, Limit, Node, Tree


@dataclass(frozen=True)
class Match:
    """Where a pass could count, before any requirement has taken it."""

    fixed: tuple[Node, ...]
    free: tuple[Node, ...]
    limits: frozenset[Limit]
    credits: float
    department: str
    # Whether requirements of different components compete for it, as they can for an equivalent or a substitute.
    bridges: bool
    fits: dict[tuple, list[tuple[Component, Fit]]] = field(default_factory=dict, compare=False)


class Placement(NamedTuple):
    """A student's passes, by their positions: those that each fixed leaf has, and those that each component may use."""

    claims: dict[Node, list[int]]
    fits: dict[Component, list[tuple[Fit, int]]]


class Rulebook:
    """`trees` are in the order in which programmes get a course that they compete for."""

    def __init__(self, trees: Sequence[Tree], lookup: Lookup) -> None:
        self.trees, self.lookup = trees, lookup
        self.programmes = [tree.programme for tree in trees]
        self.nodes = [node for tree in trees for node in tree.root.walk()]
        self.leaves = [leaf for tree in trees for leaf in tree.root.leaves]
        self.conditions = [node for node in self.nodes if node.kind in (Kind.AVERAGE, Kind.APPROVAL)]
        self.deadlines = [node for node in self.nodes if node.deadline and node.is_compulsory]
        self.limits = [limit for node in self.nodes for limit in (*node.minimums, *node.caps)]
        self.matchers = [*(leaf.matcher for leaf in self.leaves), *(limit.matcher for limit in self.limits)]
        self.filters = frozenset[ResultTest]().union(*(matcher.filters for matcher in self.matchers))
        self._allowed = {node: self._targets(node) for node in self.nodes if node.sharing}
        self.shares = list(self._share_limits())
        contested = {leaf for share in self.shares for leaf in self._giving_way(share)}
        self.fixed = [leaf for leaf in self.leaves if is_required(leaf) and leaf not in contested]
        self._free = [leaf for leaf in self.leaves if leaf not in self.fixed]
        self._fixed_by_course: dict[str, list[Node]] = defaultdict(list)
        for leaf in self.fixed:
            self._fixed_by_course[leaf.course_id].append(leaf)
        self.conflicts = {
            leaf: frozenset(other for other in self.leaves if self._compete(leaf, other)) for leaf in self._free
        }
        # The highest nodes that must each be met by itself. Those above them just ask for all their parts.
        self.top_level = [node for tree in trees for node in _top_level(tree.root)]
        self._not_fixed = [
            node
            for node in self.top_level
            if node.kind is Kind.GROUP or node in self._free or node.minimums or node.caps
        ]
        self._matches: dict[tuple, Match] = {}
        self._distinct: dict[Match, Match] = {}
        self._alone: dict[Node, Component] = {}

    @cached_property
    def components(self) -> list[Component]:
        groups = {node: [node] for node in self._not_fixed}
        for first, second in combinations(self._not_fixed, 2):
            if groups[first] is not groups[second] and self._are_tied(first, second):
                groups |= dict.fromkeys(merged := groups[first] + groups[second], merged)
        distinct = {id(group): group for group in groups.values()}.values()
        return [self._component([node for node in self._not_fixed if node in group]) for group in distinct]

    @cached_property
    def one_component(self) -> Component:
        """All components as one, for a student with a pass that `bridges` them."""
        return self._component(self._not_fixed)

    def alone(self, node: Node) -> Component:
        """One requirement, as if the programme had no others."""
        if node not in self._alone:
            self._alone[node] = Component([node], node.leaves, self._rivals(node.leaves), [], self.programmes)
        return self._alone[node]

    def may_share(self, first: Node, second: Node) -> bool:
        """Whether one course could count for both of these different leaves, neither of which is a total."""
        return not (first.total or second.total or self._compete(first, second))

    def size_of(self, programme: str) -> float:
        """What `Tally.missing_in` is for a student who has passed nothing."""
        nodes = [node for node in self.top_level if node.programme == programme and node.leaves]
        return max([sum(node.size for node in nodes if not node.total), *(node.size for node in nodes)])

    def filters_that_hold(self, one: Pass, passes: Collection[Pass]) -> frozenset[ResultTest]:
        """The questions about a result that hold of `one`, among a student's `passes`."""
        return frozenset(result for result in self.filters if _holds(result, one, passes))

    def match(self, one: Pass, holding: frozenset[ResultTest]) -> Match:
        key = (one.course_id, one.counts_as, one.helps_for, one.credits, one.repeat, holding)
        if key not in self._matches:
            found = self._match(one, holding)
            self._matches[key] = self._distinct.setdefault(found, found)
        return self._matches[key]

    def match_all(self, passes: Sequence[Pass]) -> list[Match]:
        return [
            self.match(one, self.filters_that_hold(one, passes) if self.filters else self.filters) for one in passes
        ]

    def fits(self, match: Match, claimed: tuple[Node, ...], stage: Stage, as_one: bool) -> list[tuple[Component, Fit]]:
        """How a pass fits each component that it matters to, once the fixed leaves `claimed` have it."""
        key = (claimed, stage, as_one)
        if key not in match.fits:
            free = [leaf for leaf in match.free if self.conflicts[leaf].isdisjoint(claimed)]
            found = (
                (component, component.fit(stage, match.credits, match.department, free, claimed, match.limits))
                for component in ([self.one_component] if as_one else self.components)
            )
            match.fits[key] = [(component, fit) for component, fit in found if fit]
        return match.fits[key]

    def fit_alone(self, component: Component, match: Match, stage: Stage) -> Fit | None:
        """How a pass fits a component that `alone` has made, in which no leaf is fixed."""
        key = (component, stage)
        if key not in match.fits:
            fit = component.fit(stage, match.credits, match.department, (*match.fixed, *match.free), (), match.limits)
            match.fits[key] = [(component, fit)] if fit else []
        return next((fit for _, fit in match.fits[key]), None)

    def place(self, passes: Sequence[Pass], matches: Sequence[Match], as_one: bool = False) -> Placement:
        as_one = as_one or any(match.bridges for match in matches)
        claims = self._claims(passes, matches)
        claimed: dict[int, tuple[Node, ...]] = {}
        for leaf, positions in claims.items():
            for position in positions:
                claimed[position] = (*claimed.get(position, ()), leaf)
        fits: dict[Component, list[tuple[Fit, int]]] = {
            one: [] for one in ([self.one_component] if as_one else self.components)
        }
        for position, match in enumerate(matches):
            for component, fit in self.fits(match, claimed.get(position, ()), passes[position].stage, as_one):
                fits[component].append((fit, position))
        return Placement(claims, fits)

    def _claims(self, passes: Sequence[Pass], matches: Sequence[Match]) -> dict[Node, list[int]]:
        """Of several passes a fixed leaf takes the surest, and then the course itself before any that stand in."""
        candidates = defaultdict(list)
        for position, (one, match) in enumerate(zip(passes, matches, strict=True)):
            for leaf in match.fixed:
                is_joint = leaf.course_id in one.helps_for
                candidates[leaf].append(
                    (one.stage, is_joint, one.course_id != leaf.course_id, not one.repeat, position)
                )
        claims = {}
        for leaf in self.fixed:
            if leaf in candidates:
                _, is_joint, _, _, position = min(candidates[leaf])
                partners = [at for at, one in enumerate(passes) if leaf.course_id in one.helps_for] if is_joint else []
                claims[leaf] = partners or [position]
        return claims

    def _match(self, one: Pass, holding: frozenset[ResultTest]) -> Match:
        def takes(leaf: Node) -> bool:
            aliases = one.counts_as | one.helps_for if one.helps_for and leaf.unit == Unit.CREDITS else one.counts_as
            return not (leaf.different and one.repeat) and accepts(leaf.matcher, aliases, holding)

        named = (leaf for course_id in sorted(one.counts_as) for leaf in self._fixed_by_course.get(course_id, ()))
        fixed, free = tuple(filter(takes, named)), tuple(filter(takes, self._free))
        limits = frozenset(limit for limit in self.limits if accepts(limit.matcher, one.counts_as, holding))
        counts_departments = any(limit.unit == Unit.DEPARTMENTS for limit in limits)
        department = self.lookup.departments.get(one.course_id, "") if counts_departments else ""
        home = self._component_of
        bridges = any(home[a] is not home[b] and b in self.conflicts[a] for a, b in combinations(free, 2))
        return Match(fixed, free, limits, one.credits, department, bridges)

    @cached_property
    def _component_of(self) -> dict[Node, Component]:
        return {leaf: component for component in self.components for leaf in component.free}

    def _component(self, nodes: list[Node]) -> Component:
        free = [leaf for node in nodes for leaf in node.leaves if leaf in self.conflicts]
        shares = [share for share in self.shares if not (share.ours | share.theirs).isdisjoint(free)]
        return Component(nodes, free, self.conflicts, shares, self.programmes)

    def _rivals(self, leaves: Sequence[Node]) -> dict[Node, frozenset[Node]]:
        return {leaf: frozenset(other for other in leaves if self._compete(leaf, other)) for leaf in leaves}

    def _are_tied(self, first: Node, second: Node) -> bool:
        ours, theirs = ([leaf for leaf in node.leaves if leaf in self.conflicts] for node in (first, second))
        sides = (share.ours | share.theirs for share in self.shares)
        return any(not side.isdisjoint(ours) and not side.isdisjoint(theirs) for side in sides) or any(
            b in self.conflicts[a] and not a.matcher.courses.isdisjoint(b.matcher.courses) for a in ours for b in theirs
        )

    def _compete(self, first: Node, second: Node) -> bool:
        """Whether one pass cannot count for both leaves."""
        if first is second or first.programme != second.programme or first.total or second.total:
            return False
        common = next(node for node in first.path if node in second.path)
        if first.kind is second.kind is Kind.COURSE:
            # Courses that are asked for together are all met by one that stands in for them all.
            together = first.parent is second.parent is common and not common.is_choice
            if together or (first.is_compulsory and second.is_compulsory):
                return False
        return not common.parts_share and not any(
            other in targets
            for leaf, other in ((first, second), (second, first))
            for node in leaf.path
            for _, targets in self._allowed.get(node, ())
        )

    def _targets(self, node: Node) -> list[tuple[syntax.Sharing, frozenset[Node]]]:
        """For each of the node's sharing clauses, the leaves outside the node that it is about."""

        def named(target: syntax.ShareTarget) -> Iterator[Node]:
            for tree in self.trees:
                if spelling(tree.programme) == spelling(target.programme or node.programme):
                    yield from tree.named(target.requirement) if target.requirement else [tree.root]

        others = [tree.root for tree in self.trees if tree.programme != node.programme]
        return [
            (
                clause,
                _using([one for t in clause.targets for one in named(t)] if clause.targets else others)
                - {*node.leaves},
            )
            for clause in node.sharing
        ]

    def _share_limits(self) -> Iterator[ShareLimit]:
        for node, clauses in self._allowed.items():
            for clause, theirs in clauses:
                if clause.most is not None and theirs and (ours := _using([node])):
                    yield ShareLimit(ours, theirs, clause.most, clause.unit)

    def _giving_way(self, share: ShareLimit) -> Iterator[Node]:
        """The leaves that may have to go without a course because of the limit, even one that they name."""
        for side, opposite in ((share.ours, share.theirs), (share.theirs, share.ours)):
            first_opposite = min(self.programmes.index(leaf.programme) for leaf in opposite)
            yield from (leaf for leaf in side if self.programmes.index(leaf.programme) >= first_opposite)


def is_required(leaf: Node) -> bool:
    return leaf.kind is Kind.COURSE and leaf.is_compulsory


def _using(nodes: Iterable[Node]) -> frozenset[Node]:
    """The leaves below these nodes that use courses up."""
    return frozenset(leaf for node in nodes for leaf in node.leaves if not leaf.total)


def _top_level(node: Node) -> Iterator[Node]:
    if node.kind is not Kind.GROUP or node.is_choice or node.minimums or node.caps:
        yield node
    else:
        for part in node.parts:
            yield from _top_level(part)


def _holds(result: ResultTest, one: Pass, passes: Collection[Pass]) -> bool:
    """The meaning of each filter on a result. Type checking fails while one has no case here."""
    match result.written:
        case syntax.Graded(""):
            return one.has_grade
        case syntax.Graded():
            return result.points in one.meets
        case syntax.Transferred():
            return one.basis in (Basis.TRANSFER, Basis.CREDITED)
        case syntax.TakenIn():
            return one.term == result.term
        case syntax.TakenAfter():
            assert result.first
            earlier = (other for other in passes if other.term <= one.term and other is not one)
            return one.term == inf or any(
                accepts(result.first, other.counts_as, [f for f in result.first.filters if _holds(f, other, ())])
                for other in earlier
            )
        case _:
            assert_never(result.written)
