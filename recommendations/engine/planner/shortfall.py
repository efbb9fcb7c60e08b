"""What a plan that is being filled still lacks. Courses are added one by one, and stay where they first counted."""

from collections.abc import Collection, Iterable

from recommendations.engine.degrees.allocation import Allocation, Ideal, fill_quickly
from recommendations.engine.degrees.components import Component, Fit
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.degrees.tree import Node
from recommendations.engine.degrees.wanted import Openings
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.degree import Candidate, DegreeNeeds


class Shortfall:
    """It begins with the audit of the passes `names`. Alternatives that `reachable` could not complete are not chosen."""

    def __init__(self, needs: DegreeNeeds, names: Iterable[str], reachable: Collection[str]) -> None:
        self._needs, self._reachable = needs, reachable
        self.names = set(names)
        allocations = (assignment.allocation for assignment in needs.tally_with(self.names).assignments)
        self._allocations = {
            one.component: self._viable(one) for one in allocations if any(one.missing_by_root.values())
        }
        self._openings: dict[Component, Openings] = {}
        self._missing: dict[Node, float] = {}
        self._helped: dict[Match, list[Node]] = {}
        for component in self._allocations:
            self._update(component)

    @property
    def credits(self) -> float:
        """About as many are still to take."""
        return sum(
            max(
                [
                    self._beside_totals(programme),
                    *(m for root, m in self._missing.items() if root.programme == programme),
                ]
            )
            for programme in self._needs.rulebook.programmes
        )

    @property
    def lacks_total(self) -> bool:
        return any(leaf.total for root, missing in self._missing.items() if missing for leaf in root.leaves)

    def rooms(self) -> dict[Node, float]:
        """The credits that each leaf other than a total still takes."""
        found = (pair for openings in self._openings.values() for pair in openings.rooms().items())
        return {leaf: room for leaf, room in found if room > TOLERANCE and not leaf.total}

    def leaves_for(self, match: Match) -> list[Node]:
        """Those that such a pass would help. It helps a total only if the other requirements will not fill that anyway."""
        if match not in self._helped:
            self._helped[match] = [
                leaf
                for component, fit in self._needs.fits(Candidate(match, Stage.PLANNED, ()))
                if component in self._openings
                for leaf in self._openings[component].leaves_for(fit)
                if not self._fills_anyway(leaf)
            ]
        return self._helped[match]

    def add(self, name: str) -> None:
        if name not in self.names:
            self.names.add(name)
            for component, fit in () if self._needs.retakes(name) else self._needs.fits(self._needs.candidate(name)):
                if component in self._allocations:
                    self._count(component, fit)

    def _count(self, component: Component, fit: Fit) -> None:
        allocation = self._allocations[component]
        helped = sorted(self._openings[component].leaves_for(fit), key=lambda leaf: len(leaf.matcher.courses))
        allocation.add(fit, [*helped, *(leaf for leaf in fit.free if leaf.total and leaf.is_compulsory)])
        self._update(component)

    def _update(self, component: Component) -> None:
        allocation = self._allocations[component]
        self._openings[component] = Openings(allocation, rearranging=False)
        self._missing |= {root: allocation.missing(root) for root in component.roots}
        self._helped.clear()

    def _fills_anyway(self, leaf: Node) -> bool:
        is_top_level = leaf.total and leaf in self._missing
        return is_top_level and self._missing[leaf] <= self._beside_totals(leaf.programme) + TOLERANCE

    def _beside_totals(self, programme: str) -> float:
        return sum(m for root, m in self._missing.items() if root.programme == programme and not root.total)

    def _viable(self, allocation: Allocation) -> Allocation:
        component, needs = allocation.component, self._needs
        if allocation.chosen:
            more = needs.fits_by_component(needs.candidate(name) for name in self._reachable if name not in self.names)
            at_best = Ideal(component, [*allocation.fits, *more.get(component, ())], allocation.unmet)
            closed = {
                part for node in component.nodes if node.is_choice for part in node.parts if at_best.missing(part)
            }
            if not closed.isdisjoint(allocation.chosen):
                return fill_quickly(Ideal(component, allocation.fits, allocation.unmet, closed))
        return allocation.copy()
