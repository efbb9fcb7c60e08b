"""A task as an integer program, with a variable for each course in each term that it could have."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from math import inf

from recommendations.engine.expressions import AllOf, Credits, Needs, Rule
from recommendations.engine.linear import Model, Sum
from recommendations.engine.planner.context import TOLERANCE
from recommendations.engine.planner.greedy import Places
from recommendations.engine.planner.task import Task


class Program:
    """The plans of at most `count` terms that are made of `courses`, or that are parts of the plan `only`.

    `price` is the cost of a course in a term.
    """

    def __init__(
        self,
        task: Task,
        count: int,
        courses: Collection[str],
        price: Callable[[str, int], float] | None = None,
        only: Places | None = None,
    ) -> None:
        self.task, self.count, self.model = task, count, Model()
        self.cells = {
            name: {
                p: self.model.variable(price(name, p) if price else 0)
                for p in ([only[name]] if only else option.places)
                if p < count
            }
            for name, option in task.options.items()
            if name in courses
        }
        self._known: dict[tuple[Rule, int, int], Sum] = {}
        for place in range(count):
            self.model.require(
                self._in_term(place, lambda name: task.options[name].load), high=task.room[place] + TOLERANCE
            )
        for name in self.cells:
            self._keep_rules(name)
        for goal in filter(None, [*task.goals.values(), *map(Needs, task.pins)]):
            self.model.require(self._truth(goal, count, count), low=1)
        self._fill_quotas()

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

    def _in_term(self, place: int, weight: Callable[[str], float]) -> dict[int, float]:
        return {cells[place]: weight(name) for name, cells in self.cells.items() if place in cells}

    def _taken(self, name: str, before: float = inf) -> dict[int, float]:
        return {cell: 1 for place, cell in self.cells.get(name, {}).items() if place < before}

    def _keep_rules(self, name: str) -> None:
        option = self.task.options[name]
        for twin in [twin for twin in option.twins if twin in self.cells] or [""]:
            self.model.require(self._taken(name) | self._taken(twin), high=1)
        for place in self.cells[name]:
            # "Taken by this term" instead of "taken in it" says the same, and gives the search tighter bounds.
            for rule, before in ((option.before, place), (option.beside, place + 1)):
                for part in rule.parts if isinstance(rule, AllOf) else filter(None, [rule]):
                    self._at_most(self._taken(name, place + 1), self._truth(part, before, place))

    def _at_most(self, small: Sum, large: Sum) -> None:
        total = Counter(large)
        total.subtract(small)
        self.model.require(total, low=0)

    def _truth(self, rule: Rule, before: int, place: int) -> Sum:
        """A sum that reaches 1 only if the courses of the terms up to `before`, and the credits up to `place`, do."""
        if isinstance(rule, Needs):
            return self._taken(rule.course_id, before)
        if (rule, before, place) not in self._known:
            total: dict[int, float]
            if isinstance(rule, Credits):
                flag, options = self.model.variable(), self.task.options
                gained = {cell: options[name].gain for name in self.cells for cell in self._taken(name, place)}
                self.model.require(gained | {flag: TOLERANCE - rule.amount}, low=0)
                total = {flag: 1}
            elif isinstance(rule, AllOf):
                total = {self.model.variable(whole=False): 1}
                for part in rule.parts:
                    self._at_most(total, self._truth(part, before, place))
            else:
                total = {cell: 1 for part in rule.parts for cell in self._truth(part, before, place)}
            self._known[rule, before, place] = total
        return self._known[rule, before, place]

    def _fill_quotas(self) -> None:
        paid: dict[int, dict[int, float]] = defaultdict(dict)
        for payer in self.task.payers:
            taken = self._taken(payer.course_id)
            if not taken and not payer.held:
                continue
            if len(payer.quotas) == 1 and not payer.spare and not payer.held:
                paid[payer.quotas[0]] |= dict.fromkeys(taken, payer.credits)
                continue
            shares = {self.model.variable(): quota for quota in payer.quotas}
            for share, quota in shares.items():
                paid[quota][share] = payer.credits
            given = dict.fromkeys(shares, 1)
            self.model.require(given, high=1)
            for name in payer.spare if payer.held else (payer.course_id, *payer.spare):
                self._at_most(given, self._taken(name))
        for number, asked in enumerate(self.task.quotas):
            self.model.require(paid[number], low=asked.need - TOLERANCE)
