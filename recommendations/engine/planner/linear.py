"""A mixed-integer program, written a variable and a row at a time."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

import numpy as np

# A sum: for each variable, its factor.
Sum = Mapping[int, float]
_OPTIMAL, _INFEASIBLE = 0, 2


class Answer(NamedTuple):
    """`values` is the best solution found. `settled` is False where time ran out before the search did."""

    values: np.ndarray | None
    settled: bool


class Model:
    def __init__(self) -> None:
        self._variables: list[tuple[float, float, bool]] = []
        self._bounds: list[tuple[float, float]] = []
        self._starts, self._columns, self._factors = [0], list[int](), list[float]()

    def variable(self, cost: float = 0, upper: float = 1, whole: bool = True) -> int:
        self._variables.append((cost, upper, whole))
        return len(self._variables) - 1

    def require(self, total: Sum, low: float = -inf, high: float = inf) -> None:
        self._columns += total.keys()
        self._factors += total.values()
        self._starts.append(len(self._columns))
        self._bounds.append((low, high))

    def hopeless(self, seconds: float) -> bool:
        """Whether not even fractions would do, which is far quicker to tell."""
        values, settled = self.solve(seconds, fractions=True)
        return values is None and settled

    def solve(self, seconds: float, gap: float = 0, fractions: bool = False) -> Answer:
        """Minimise the cost, to within the share `gap` of the best."""
        # Most audits need no program, and their pages should not wait for this import.
        from scipy import optimize, sparse

        if seconds <= 0:
            return Answer(None, False)
        cost, upper, whole = np.array(self._variables or [(0, 0, False)], float).T
        rows = sparse.csr_array((self._factors, self._columns, self._starts), (len(self._bounds), len(cost)), float)
        result = optimize.milp(
            cost,
            integrality=None if fractions else whole,
            bounds=optimize.Bounds(0, upper),
            constraints=optimize.LinearConstraint(rows, *np.array(self._bounds, float).reshape(-1, 2).T),
            options={"time_limit": seconds, "mip_rel_gap": gap},
        )
        return Answer(result.x, result.status in (_OPTIMAL, _INFEASIBLE))
