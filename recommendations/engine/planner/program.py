"""A task as an integer program, with a variable for each course in each term that it could have."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from math import inf

from recommendations.engine.degrees.components import Component, Fit
from recommendations.engine.degrees.program import RuleProgram
from recommendations.engine.expressions import AllOf, AnyOf, Credits, Expression, Needs
from recommendations.engine.linear import TOLERANCE, Model, Sum, added, scaled
from recommendations.engine.planner.context import Placed
from recommendations.engine.planner.deadlines import Deadline, passes_by
from recommendations.engine.planner.degree import Candidate
from recommendations.engine.planner.task import Places, Task

# For this many of the commonest sizes of course, the program says how many fit into a term.
COMMON_SIZES = 3


class PlanProgram:
    """The plans of at most `count` terms that are made of `courses`, or that are parts of the plan `only`.

    `price` is the cost of a course in a term. With `goals_alone`, a plan need only have the task's goals and pins.
    """

    def __init__(
        self,
        task: Task,
        count: int,
        courses: Collection[str],
        price: Callable[[str, int], float] | None = None,
        only: Places | None = None,
        goals_alone: bool = False,
    ) -> None:
        self.task, self.count, self.model = task, count, Model()
        self.cells = {
            name: {
                p: self.model.variable(price(name, p) if price else 0)
                for p in ([only[name]] if only else option.places)
                if p + option.span <= count
            }
            for name, option in task.options.items()
            if name in courses
        }
        self._goals_alone = goals_alone
        self._known: dict[tuple[Expression, int, bool], Sum] = {}
        for place in range(count):
            self._keep_room(place)
        for name in self.cells:
            self._keep_rules(name)
        for goal in filter(None, [*task.goals.values(), *map(Needs, task.pins)]):
            self.model.require(self._truth(goal, count, passed=True), low=1)
        if goals_alone:
            return
        if not task.target:
            self._meet_degree()
        for deadline in task.deadlines:
            self._keep_deadline(deadline)

    def level(self, effort: Mapping[str, float], cost: float) -> None:
        """Charge `cost` for each unit of effort in the term that takes most."""
        peak = self.model.variable(cost, inf, whole=False)
        for place in range(self.count):
            self.model.require(self._in_term(place, effort.__getitem__) | {peak: -1}, high=0)

    def solve(self, seconds: float, gap: float = 0) -> tuple[Places | None, bool]:
        """The best plan found, and whether the search was finished."""
        values, settled = self.model.solve(seconds, gap)
        if values is None:
            return None, settled
        return {
            name: p for name, cells in self.cells.items() for p, cell in cells.items() if values[cell] > 0.5
        }, settled

    def in_fractions(self, seconds: float) -> tuple[dict[Placed, float] | None, bool]:
        """The same, if a plan could have parts of courses. That is far quicker to find, and no real plan costs less."""
        values, settled = self.model.solve(seconds, fractions=True)
        if values is None:
            return None, settled
        shares = (((name, p), values[cell]) for name, cells in self.cells.items() for p, cell in cells.items())
        return {placed: share for placed, share in shares if share > TOLERANCE}, settled

    def _in_term(self, place: int, weight: Callable[[str], float]) -> dict[int, float]:
        return {
            cells[start]: weight(name)
            for name, cells in self.cells.items()
            for start in range(place - self.task.options[name].span + 1, place + 1)
            if start in cells
        }

    def _begun(self, name: str, by: float = inf) -> dict[int, float]:
        """1 if the course begins in the term at the place `by`, or earlier."""
        return {cell: 1 for place, cell in self.cells.get(name, {}).items() if place <= by}

    def _passed(self, name: str, before: float) -> dict[int, float]:
        return self._begun(name, before - self.task.options[name].span) if name in self.cells else {}

    def _keep_room(self, place: int) -> None:
        """A term of 11 credits holds two courses of 4, and not 2.75. Told so, the search need not find that out."""
        loads = self._in_term(place, lambda name: self.task.options[name].load)
        room = self.task.room[place] + TOLERANCE
        self.model.require(loads, high=room)
        for size, _ in Counter(filter(None, loads.values())).most_common(COMMON_SIZES):
            if room % size > 2 * TOLERANCE:
                shares = {cell: load // size for cell, load in loads.items() if load >= size}
                self.model.require(shares, high=room // size)

    def _keep_rules(self, name: str) -> None:
        option = self.task.options[name]
        for rival in [rival for rival in option.rivals if rival in self.cells] or [""]:
            self.model.require(self._begun(name) | self._begun(rival), high=1)
        for place in self.cells[name]:
            # "Begun by this term" instead of "begun in it" says the same, and gives the search tighter bounds.
            for rule, passed in ((option.before, True), (option.beside, False)):
                for part in rule.parts if isinstance(rule, AllOf) else filter(None, [rule]):
                    self.model.at_most(self._begun(name, place), self._truth(part, place, passed))

    def _truth(self, rule: Expression, place: int, passed: bool) -> Sum:
        """A sum that reaches 1 only if the rule's courses have begun in this term or, with `passed`, ended before it."""
        if isinstance(rule, Needs):
            return self._passed(rule.course_id, place) if passed else self._begun(rule.course_id, place)
        if (rule, place, passed) not in self._known:
            total: dict[int, float] = {}
            if isinstance(rule, Credits) and self._goals_alone:
                # Courses outside the program could bring them.
                total = dict(self.model.one)
            elif isinstance(rule, Credits):
                flag, options = self.model.variable(), self.task.options
                gained = {cell: options[name].gain for name in self.cells for cell in self._passed(name, place)}
                self.model.require(gained | {flag: TOLERANCE - rule.amount}, low=0)
                total = {flag: 1}
            elif isinstance(rule, AllOf):
                total = {self.model.variable(whole=False): 1}
                for part in rule.parts:
                    self.model.at_most(total, self._truth(part, place, passed))
            elif isinstance(rule, AnyOf):
                total = {cell: 1 for part in rule.parts for cell in self._truth(part, place, passed)}
            self._known[rule, place, passed] = total
        return self._known[rule, place, passed]

    def _planned(self) -> list[str]:
        return [name for name, cells in self.cells.items() if cells and name not in self.task.context.under_way]

    def _meet_degree(self) -> None:
        """State the degree's rules over the passes that the student has, and those that the plan may have."""
        needs, planned = self.task.needs, self._planned()
        present = [self.model.one] * len(needs.held)
        for name in planned:
            for position in needs.retakes(name):
                present[position] = added([present[position], scaled(self._begun(name), -1)])
        candidates = [*zip(needs.held, present, strict=True), *((needs.candidate(n), self._begun(n)) for n in planned)]
        fits: dict[Component, list[tuple[Fit, Sum]]] = defaultdict(list)
        for candidate, there in candidates:
            for standing_in, share in self._roles(candidate, there):
                for component, fit in needs.fits(candidate, standing_in):
                    fits[component].append((fit, share))
        for component in needs.components:
            self._state(component, fits[component])

    def _roles(self, candidate: Candidate, present: Sum) -> Iterator[tuple[bool, Sum]]:
        """Whether the pass stands in for required courses, each case with the sum that is 1 where it holds."""
        if not candidate.stands_in_for:
            yield False, present
            return
        free = {self.model.variable(): 1}
        for needed in (present, *(self._begun(leaf.course_id) for leaf in candidate.stands_in_for)):
            self.model.at_most(free, needed)
        yield False, free
        yield True, added([present, scaled(free, -1)])

    def _keep_deadline(self, deadline: Deadline) -> None:
        needs, rulebook = self.task.needs, self.task.needs.rulebook
        component, passes = rulebook.alone(deadline.node), passes_by(self.task.context, deadline, ())
        found = [
            (match, one.stage, self.model.one) for one, match in zip(passes, rulebook.match_all(passes), strict=True)
        ]
        found += [(*needs.candidate(name)[:2], self._passed(name, deadline.terms)) for name in self._planned()]
        fits = ((rulebook.fit_alone(component, match, stage), present) for match, stage, present in found)
        self._state(component, [(fit, present) for fit, present in fits if fit and present])

    def _state(self, component: Component, fits: list[tuple[Fit, Sum]]) -> None:
        unmet = self.task.needs.tally.unmet
        RuleProgram(self.model, component, [fit for fit, _ in fits], unmet, [present for _, present in fits])
