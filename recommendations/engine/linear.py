"""A mixed-integer program, written a variable and a row at a time. The audit and the planner both solve with it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

# Sums of credits are compared to within this.
TOLERANCE = 1e-6
# A sum: for each variable, its factor.
Sum = Mapping[int, float]
_OPTIMAL, _INFEASIBLE = 0, 2


def scaled(total: Sum, factor: float) -> Sum:
    return {variable: own * factor for variable, own in total.items()}


def added(totals: Iterable[Sum]) -> Sum:
    found: dict[int, float] = {}
    for total in totals:
        for variable, factor in total.items():
            found[variable] = found.get(variable, 0) + factor
    return found


class Answer(NamedTuple):
    """`values` is the best solution found. `settled` is False where the search stopped at one of its bounds."""

    values: np.ndarray | None
    settled: bool


class Model:
    def __init__(self) -> None:
        self._costs: dict[int, float] = {}
        self._variables: list[tuple[float, bool]] = []
        self._bounds: list[tuple[float, float]] = []
        self._starts, self._columns, self._factors = [0], list[int](), list[float]()

    def variable(self, cost: float = 0, upper: float = 1, whole: bool = True) -> int:
        self._costs[len(self._variables)] = cost
        self._variables.append((upper, whole))
        return len(self._variables) - 1

    @cached_property
    def one(self) -> Sum:
        """The constant 1, as a sum."""
        total = {self.variable(whole=False): 1}
        self.require(total, low=1)
        return total

    def set_costs(self, costs: Sum) -> None:
        """All other variables cost nothing from now on."""
        self._costs = dict(costs)

    def require(self, total: Sum, low: float = -inf, high: float = inf) -> None:
        self._columns += total.keys()
        self._factors += total.values()
        self._starts.append(len(self._columns))
        self._bounds.append((low, high))

    def at_most(self, small: Sum, large: Sum) -> None:
        self.require(added([large, scaled(small, -1)]), low=0)

    def solve(self, seconds: float, gap: float = 0, fractions: bool = False, max_branches: int | None = None) -> Answer:
        """Minimise the cost, to within the share `gap` of the best. With `fractions`, no variable need be whole."""
        # Most audits need no program, and their pages should not wait for this import.
        from scipy import optimize, sparse

        if seconds <= 0:
            return Answer(None, False)
        upper, whole = np.array(self._variables or [(0, False)], float).T
        cost = np.zeros(len(upper))
        cost[list(self._costs)] = list(self._costs.values())
        rows = sparse.csr_array((self._factors, self._columns, self._starts), (len(self._bounds), len(cost)), float)
        result = optimize.milp(
            cost,
            integrality=None if fractions else whole,
            bounds=optimize.Bounds(0, upper),
            constraints=optimize.LinearConstraint(rows, *np.array(self._bounds, float).reshape(-1, 2).T),
            options={"time_limit": seconds, "mip_rel_gap": gap, "node_limit": max_branches},
        )
        return Answer(result.x, result.status in (_OPTIMAL, _INFEASIBLE))
