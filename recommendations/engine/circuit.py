"""One rule per course, evaluated for all courses and many students at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from recommendations.engine.arrays import firsts
from recommendations.engine.expressions import AllOf, Credits, Needs, Rule


class Circuit:
    """Rules as layers of AND and OR gates, over bits that each stand for a student.

    *Facts* are boolean arrays with a row per leaf (a course, or an amount of credits) and a column per student.
    """

    def __init__(self, rules: Sequence[Rule | None], leaf: Callable[[Needs | Credits], int]) -> None:
        self.size = len(rules)
        self.stated = np.array([rule is not None for rule in rules], bool)
        self._nodes = 0
        inputs: list[tuple[int, int, int]] = []
        gates: dict[tuple[int, bool], list[tuple[int, list[int]]]] = defaultdict(list)

        def add(rule: Rule, course: int) -> tuple[int, int]:
            node, self._nodes = self._nodes, self._nodes + 1
            if isinstance(rule, Needs | Credits):
                inputs.append((course, leaf(rule), node))
                return node, 0
            children, heights = zip(*(add(part, course) for part in rule.parts), strict=True)
            gates[max(heights) + 1, isinstance(rule, AllOf)].append((node, list(children)))
            return node, max(heights) + 1

        self._roots = np.array([add(rule, course)[0] for course, rule in enumerate(rules) if rule], int)
        # Every mention of a leaf, in the order of the courses whose rules mention it.
        self.owners, self.leaves, self._inputs = np.array(inputs, int).reshape(-1, 3).T
        self._by_leaf = np.argsort(self.leaves, kind="stable")
        self._layers = [
            (
                np.bitwise_and if all_of else np.bitwise_or,
                np.array([node for node, _ in layer]),
                np.array([child for _, children in layer for child in children]),
                np.array([len(children) for _, children in layer]),
            )
            for (_, all_of), layer in sorted(gates.items())
        ]

    def __bool__(self) -> bool:
        return bool(self._nodes)

    def holds(self, facts: np.ndarray, blank: bool = True) -> np.ndarray:
        """Whether each course's rule holds for each student. A course without a rule gets `blank`."""
        result = np.full((self.size, facts.shape[1]), blank)
        if self:
            result[self.stated] = _unpack(self._values(facts)[self._roots], facts.shape[1])
        return result

    def lacking(self, facts: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """The leaves that keep the rules of the marked `courses` from holding."""
        result = np.zeros_like(facts)
        if not self:
            return result
        false = ~self._values(facts)
        needed = np.zeros_like(false)
        needed[self._roots] = _pack(courses[: self.size])[self.stated] & false[self._roots]
        for _, nodes, children, counts in reversed(self._layers):
            needed[children] = needed[np.repeat(nodes, counts)] & false[children]
        leaves = self.leaves[self._by_leaf]
        opens = np.flatnonzero(firsts(leaves))
        result[leaves[opens]] = _unpack(
            np.bitwise_or.reduceat(needed[self._inputs[self._by_leaf]], opens), facts.shape[1]
        )
        return result

    def _values(self, facts: np.ndarray) -> np.ndarray:
        packed = _pack(facts)
        values = np.empty((self._nodes, packed.shape[1]), packed.dtype)
        values[self._inputs] = packed[self.leaves]
        for gate, nodes, children, counts in self._layers:
            values[nodes] = gate.reduceat(values[children], np.cumsum(counts) - counts)
        return values


def _pack(facts: np.ndarray) -> np.ndarray:
    words = np.zeros((len(facts), -(-facts.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-facts.shape[1] // 8)] = np.packbits(facts, axis=1)
    return words


def _unpack(words: np.ndarray, students: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=students).view(bool)
