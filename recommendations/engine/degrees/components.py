"""A set of requirements that compete for courses, and how a pass fits them. `rulebook` finds these sets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Kind, Limit, Node


@dataclass(frozen=True, eq=False)
class ShareLimit:
    """At most `amount` courses or credits count both in a leaf of `ours` and in one of `theirs`."""

    ours: frozenset[Node]
    theirs: frozenset[Node]
    amount: float
    unit: Unit


@dataclass(frozen=True, eq=False)
class Fit:
    """All that a component needs to know of a pass. Passes that fit alike have the very same object.

    `free` are the leaves that could take the pass, `fixed` those that already have it, and `limits` those that it
    would count towards. `order` sorts fits the same way in every process, the surest first.
    """

    stage: Stage
    credits: float
    department: str
    free: tuple[Node, ...]
    fixed: tuple[Node, ...]
    limits: frozenset[Limit]
    order: tuple


class Component:
    """`roots` must all be met. `free` are their leaves that are not fixed, and `conflicts` those that each competes with.

    `programmes` are in the order of precedence.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        free: Sequence[Node],
        conflicts: Mapping[Node, frozenset[Node]],
        shares: Sequence[ShareLimit],
        programmes: Sequence[str],
    ) -> None:
        self.roots, self.free, self.conflicts, self.shares = roots, free, conflicts, shares
        self.programmes = [name for name in programmes if any(root.programme == name for root in roots)]
        self.nodes = [node for root in roots for node in root.walk()]
        self.leaves = [leaf for root in roots for leaf in root.leaves]
        self.conditions = frozenset(node for node in self.nodes if node.kind in (Kind.AVERAGE, Kind.APPROVAL))
        self.minimums = [limit for node in self.nodes for limit in node.minimums]
        self.caps = [limit for node in self.nodes for limit in node.caps]
        self.minimums_over = {leaf: [limit for limit in self.minimums if leaf in limit.leaves] for leaf in self.leaves}
        self.caps_over = {leaf: [limit for limit in self.caps if leaf in limit.leaves] for leaf in self.leaves}
        # For `allocation.allocate`, by the fits and the unmet conditions.
        self.solutions: dict[tuple, Any] = {}
        # How many cases in a row `allocation` could not settle.
        self.unsettled = 0
        self._shared = frozenset[Node]().union(*(share.ours | share.theirs for share in shares))
        self._fits: dict[tuple, Fit] = {}

    def fit(
        self,
        stage: Stage,
        credits: float,
        department: str,
        free: Collection[Node],
        fixed: Collection[Node],
        limits: Collection[Limit],
    ) -> Fit | None:
        """None for a pass that makes no difference here."""
        own_free = tuple(leaf for leaf in self.free if leaf in free)
        own_fixed = tuple(leaf for leaf in fixed if leaf in self.caps_over)
        if not own_free and not own_fixed:
            return None
        own_fixed += tuple(leaf for leaf in fixed if leaf in self._shared and leaf not in own_fixed)
        every_limit = [*self.minimums, *self.caps]
        own_limits = [limit for limit in every_limit if limit in limits and {*own_free, *own_fixed} & {*limit.leaves}]
        if not any(limit.unit == Unit.DEPARTMENTS for limit in own_limits):
            department = ""
        key = (stage, credits, department, own_free, own_fixed, frozenset(own_limits))
        if key not in self._fits:
            places = (
                [*map(self.free.index, own_free)],
                [(leaf.programme, leaf.label, leaf.course_id) for leaf in own_fixed],
            )
            order = (stage, -credits, department, *places, [*map(every_limit.index, own_limits)])
            self._fits.setdefault(key, Fit(*key, order))
        return self._fits[key]

    def counts_in_part(self, fit: Fit, leaf: Node) -> bool:
        """Whether a cap on credits could let only some of the pass's credits count for this leaf."""
        caps = self.caps_over[leaf]
        return leaf.unit == Unit.CREDITS and any(cap.unit == Unit.CREDITS and cap in fit.limits for cap in caps)
