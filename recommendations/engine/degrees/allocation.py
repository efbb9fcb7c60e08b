"""Which requirement each pass counts for, so that the fewest credits stay missing.

`allocate` first fills the requirements one after the other. That is nearly always as good as if each had all the
passes to itself, which proves that nothing is better. Only otherwise does it ask the integer program.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from time import monotonic

from recommendations.engine.degrees.components import Component, Fit, ShareLimit
from recommendations.engine.degrees.program import RuleProgram
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Kind, Limit, Node
from recommendations.engine.linear import TOLERANCE, Model

# The bounds of one search. The number of branches comes first, so that a busy machine gives the same answer.
MAX_BRANCHES, MAX_SECONDS = 300, 2.0
# After so many searches in a row have reached a bound, the rules are too hard, and only one case in so many is searched.
# Otherwise a run would spend the full time on every student.
UNSETTLED_IN_A_ROW, RETRY_EVERY = 10, 100
# How many solutions each component remembers. Without them a run would solve the same case for thousands of students.
REMEMBERED = 5_000
# In the program, a missing credit costs this much, and each tie-break less than 1.
MISSING_COST = 1000

# For each pass that counts, by its position, the credits that count.
Counted = dict[int, float]


class Allocation:
    """`counted` has the passes of each leaf, and `chosen` the parts of choices that are counted.

    `unmet` are the averages and approvals that do not hold. `exact` is False where the search for the best allocation
    reached its bound.
    """

    def __init__(self, component: Component, fits: Sequence[Fit], unmet: frozenset[Node]) -> None:
        self.component, self.fits, self.unmet = component, fits, unmet
        self.counted: dict[Node, Counted] = {leaf: {} for leaf in component.leaves}
        self.chosen: set[Node] = set()
        self.exact = True
        self._homes = [list(fit.fixed) for fit in fits]
        for position, fit in enumerate(fits):
            for leaf in fit.fixed:
                if leaf in self.counted:
                    self.counted[leaf][position] = fit.credits

    def measure(self, counted: Counted, unit: Unit) -> float:
        if unit == Unit.DEPARTMENTS:
            return len({self.fits[position].department for position in counted})
        return sum(counted.values()) if unit == Unit.CREDITS else len(counted)

    def amount(self, leaf: Node) -> float:
        return self.measure(self.counted[leaf], leaf.unit)

    def within(self, limit: Limit) -> Counted:
        """The passes that count towards a limit. One that counts for two of its leaves is there once."""
        found: Counted = {}
        for leaf in limit.leaves:
            for position, credits in self.counted[leaf].items():
                if limit in self.fits[position].limits:
                    found[position] = max(credits, found.get(position, 0))
        return found

    def left(self, limit: Limit) -> float:
        """What a minimum still asks for, or what a cap still allows."""
        return _at_least_zero(limit.amount - self.measure(self.within(limit), limit.unit))

    def parts(self, node: Node) -> Sequence[Node]:
        return [part for part in node.parts if part in self.chosen] if node.is_choice else node.parts

    def missing(self, node: Node) -> float:
        """In credits. Courses that meet a minimum also fill the node, so the larger of the two gaps is what is missing."""
        own = self.missing_inside(node)
        return max(own, *(self.left(limit) * limit.weight for limit in node.minimums)) if node.minimums else own

    def missing_inside(self, node: Node) -> float:
        if node.kind is Kind.GROUP:
            return sum(map(self.missing, self.parts(node)))
        if node in self.counted:
            return _at_least_zero(node.amount - self.amount(node)) * node.weight
        return node.weight if node in self.unmet else 0

    @cached_property
    def missing_by_root(self) -> dict[Node, float]:
        """Read it only of a finished allocation."""
        return {root: self.missing(root) for root in self.component.roots}

    def missing_in(self, programme: str) -> float:
        return round(sum(self.missing(root) for root in self.component.roots if root.programme == programme), 6)

    def active_leaves(self, nodes: Iterable[Node]) -> list[Node]:
        """The leaves below `nodes`, without those of alternatives that are not chosen."""
        return [
            leaf
            for node in nodes
            for leaf in ([node] if node in self.counted else self.active_leaves(self.parts(node)))
        ]

    def count(self, position: int, leaf: Node, credits: float) -> None:
        self.counted[leaf][position] = credits
        self._homes[position].append(leaf)

    def copy(self) -> "Allocation":
        """One that can be added to. Those that `allocate` gives are shared between students."""
        other = Allocation(self.component, self.fits, self.unmet)
        other.counted = {leaf: dict(counted) for leaf, counted in self.counted.items()}
        other.chosen, other._homes = self.chosen, [list(homes) for homes in self._homes]
        return other

    def add(self, fit: Fit, leaves: Iterable[Node]) -> None:
        """One more pass, which counts for as many of `leaves` as the rules allow, the first ones first."""
        self.fits = [*self.fits, fit]
        self._homes.append(list(fit.fixed))
        for leaf in fit.fixed:
            if leaf in self.counted and not self.counted[leaf]:
                self.counted[leaf][len(self.fits) - 1] = fit.credits
        for leaf in leaves:
            self._try(len(self.fits) - 1, leaf)

    def fill(self) -> None:
        """Give each leaf passes until it is met, and then more wherever a minimum asks for them."""
        component = self.component
        candidates = {leaf: self._candidates(leaf) for leaf in self.active_leaves(component.roots)}
        leaves = sorted(
            candidates,
            key=lambda leaf: (
                component.programmes.index(leaf.programme),
                leaf.kind is not Kind.COURSE,
                len(candidates[leaf]),
            ),
        )
        for leaf in leaves:
            for position in candidates[leaf]:
                if not leaf.total and self.amount(leaf) >= leaf.amount - TOLERANCE:
                    break
                self._try(position, leaf)
        for leaf in leaves:
            for limit in component.minimums_over[leaf]:
                for position in candidates[leaf] if self.left(limit) else ():
                    if self.raises(limit, self.fits[position]):
                        self._try(position, leaf)

    def raises(self, minimum: Limit, fit: Fit) -> bool:
        """Whether such a pass would bring an unmet minimum nearer."""
        return minimum in fit.limits and self.left(minimum) > 0 and not self._has_department(minimum, fit)

    def is_full(self, cap: Limit, fit: Fit) -> bool:
        """Whether a cap leaves no room for such a pass."""
        return cap in fit.limits and not self.left(cap) and not self._has_department(cap, fit)

    def _has_department(self, limit: Limit, fit: Fit) -> bool:
        counted = self.within(limit) if limit.unit == Unit.DEPARTMENTS else ()
        return any(self.fits[position].department == fit.department for position in counted)

    def _candidates(self, leaf: Node) -> list[int]:
        """The surest first, then those that meet minimums, that no cap holds, and that few others could use."""
        minimums, caps = self.component.minimums_over[leaf], self.component.caps_over[leaf]

        def rank(position: int) -> tuple:
            fit = self.fits[position]
            return fit.stage, -len(fit.limits.intersection(minimums)), len(fit.limits.intersection(caps)), len(fit.free)

        return sorted((position for position, fit in enumerate(self.fits) if leaf in fit.free), key=rank)

    def _try(self, position: int, leaf: Node) -> None:
        component, fit, homes = self.component, self.fits[position], self._homes[position]
        if leaf in homes or not component.conflicts[leaf].isdisjoint(homes):
            return
        if leaf.unit == Unit.CREDITS and not fit.credits and not component.minimums_over[leaf]:
            return
        if any(self._oversteps(share, position, leaf) for share in component.shares):
            return
        credits = fit.credits
        for cap in (cap for cap in component.caps_over[leaf] if cap in fit.limits):
            already = self.within(cap).get(position)
            if already is None and self.is_full(cap, fit):
                return
            if cap.unit == Unit.CREDITS:
                credits = min(credits, self.left(cap) + (already or 0))
        if credits >= fit.credits - TOLERANCE or component.counts_in_part(fit, leaf):
            self.count(position, leaf, credits)

    def _oversteps(self, share: ShareLimit, position: int, leaf: Node) -> bool:
        def is_shared(homes: list[Node]) -> bool:
            return not share.ours.isdisjoint(homes) and not share.theirs.isdisjoint(homes)

        if not is_shared([*self._homes[position], leaf]):
            return False
        shared = {
            at: self.fits[at].credits for at, homes in enumerate(self._homes) if at == position or is_shared(homes)
        }
        return self.measure(shared, share.unit) > share.amount + TOLERANCE


class Ideal(Allocation):
    """Each leaf with every pass that it could take, as if no other wanted any. No real allocation misses less.

    Of alternatives it chooses the nearest, and those in `closed` last.
    """

    def __init__(
        self, component: Component, fits: Sequence[Fit], unmet: frozenset[Node], closed: Container[Node] = ()
    ) -> None:
        super().__init__(component, fits, unmet)
        for position, fit in enumerate(fits):
            for leaf in fit.free:
                self.counted[leaf][position] = fit.credits
        self._amounts = {leaf: self._most(leaf) for leaf in component.leaves}
        for node in reversed(component.nodes):
            if node.is_choice:
                nearest = sorted(node.parts, key=lambda part: (part in closed, self.missing(part), -part.size))
                self.chosen.update(nearest[: int(node.amount)])

    def amount(self, leaf: Node) -> float:
        return self._amounts[leaf]

    def _most(self, leaf: Node) -> float:
        """All that the leaf could take, less what its caps surely keep out. No pass is taken off for two caps."""
        counted, most = dict(self.counted[leaf]), self.measure(self.counted[leaf], leaf.unit)
        for cap in self.component.caps_over[leaf] if leaf in self.component.free else ():
            capped = {position: credits for position, credits in counted.items() if cap in self.fits[position].limits}
            if cap.unit == leaf.unit and (excess := self.measure(capped, cap.unit) - cap.amount) > 0:
                most -= excess
            elif cap.unit == Unit.COURSES and len(capped) > cap.amount:
                most -= sum(sorted(capped.values())[: len(capped) - int(cap.amount)])
            else:
                continue
            counted = {position: credits for position, credits in counted.items() if position not in capped}
        return most


def allocate(component: Component, fits: Iterable[Fit], unmet: frozenset[Node]) -> Allocation:
    """The best allocation. Its `fits` are these, sorted by their `order`.

    The first programme misses as few credits as it can, then the second, and so on. Surer passes are preferred.
    """
    counts = Counter(fits)
    key = (frozenset(counts.items()), unmet & component.conditions)
    if (found := component.solutions.get(key)) is None:
        if len(component.solutions) >= REMEMBERED:
            component.solutions.clear()
        ordered = [fit for fit in sorted(counts, key=lambda fit: fit.order) for _ in range(counts[fit])]
        found = component.solutions[key] = _best(component, ordered, key[1])
    return found


def fill_quickly(ideal: Ideal) -> Allocation:
    """An allocation that keeps all rules and has the alternatives of `ideal`, without the search for a better one."""
    allocation = Allocation(ideal.component, ideal.fits, ideal.unmet)
    allocation.chosen = ideal.chosen
    allocation.fill()
    return allocation


def _best(component: Component, fits: Sequence[Fit], unmet: frozenset[Node]) -> Allocation:
    ideal = Ideal(component, fits, unmet)
    quick = fill_quickly(ideal)
    settled = [quick.missing_in(name) <= ideal.missing_in(name) for name in component.programmes]
    if all(settled) and all(quick.amount(leaf) >= ideal.amount(leaf) - TOLERANCE for leaf in _totals(component)):
        return quick
    searched = None
    if component.unsettled < UNSETTLED_IN_A_ROW or component.unsettled % RETRY_EVERY == 0:
        searched = _search(quick, settled.index(False) if False in settled else len(settled) - 1)
    if searched and searched.exact:
        component.unsettled = 0
        return searched
    component.unsettled += 1
    best = min(filter(None, [quick, searched]), key=lambda one: [*map(one.missing_in, component.programmes)])
    best.exact = not any(map(best.missing_in, component.programmes))
    return best


def _search(quick: Allocation, start: int) -> Allocation | None:
    """Minimise for one programme after the other. For those before `start`, `quick` is known to be the best."""
    component, model = quick.component, Model()
    program = RuleProgram(model, component, quick.fits, quick.unmet)
    deadline, found, exact = 0.0, quick, True
    for number, programme in enumerate(component.programmes):
        missing = {program.missing[root]: 1.0 for root in component.roots if root.programme == programme}
        if number >= start:
            model.set_costs(_tie_breaks(program) | dict.fromkeys(missing, MISSING_COST))
            deadline = deadline or monotonic() + MAX_SECONDS
            values, settled = model.solve(deadline - monotonic(), max_branches=MAX_BRANCHES)
            if values is None:
                return None
            found, exact = _read(program, quick, values.tolist()), exact and settled
        model.require(missing, high=found.missing_in(programme) + 1e-4)
    found.fill()
    found.exact = exact
    return found


def _tie_breaks(program: RuleProgram) -> dict[int, float]:
    """Surer passes, named courses before amounts, earlier requirements, few alternatives, and full totals."""
    costs = dict.fromkeys(program.chosen.values(), 0.01)
    for (position, leaf), variable in program.decisions.items():
        costs[variable] = 0.1 * program.fits[position].stage + 0.05 * (leaf.kind is Kind.AMOUNT)
        costs[variable] += 0.0001 * (1 + program.component.free.index(leaf))
    for leaf in _totals(program.component):
        for variable, factor in program.amount(leaf).items():
            costs[variable] = costs.get(variable, 0) - 10 * factor
    return costs


def _read(program: RuleProgram, like: Allocation, values: list[float]) -> Allocation:
    found = Allocation(like.component, like.fits, like.unmet)
    found.chosen = {part for part, variable in program.chosen.items() if values[variable] > 0.5}
    for leaf in like.component.free:
        for position, (counts, credits) in program.counted[leaf].items():
            if sum(values[variable] * factor for variable, factor in counts.items()) > 0.5:
                amount = round(sum(values[variable] * factor for variable, factor in credits.items()), 3)
                whole = like.fits[position].credits
                found.count(position, leaf, whole if abs(amount - whole) < 0.002 else amount)
    return found


def _totals(component: Component) -> list[Node]:
    """These report all that counts, even beyond what they ask for."""
    return [leaf for leaf in component.free if leaf.total and leaf.is_compulsory]


def _at_least_zero(amount: float) -> float:
    return amount if amount > TOLERANCE else 0
