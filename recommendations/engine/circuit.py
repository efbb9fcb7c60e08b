"""One rule per course, evaluated for all courses and many students at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from recommendations.engine.arrays import firsts
from recommendations.engine.expressions import Expression, Leaf, Needs, fold


class Circuit:
    """Rules as layers of AND and OR gates, over bits that each stand for a student.

    *Facts* are boolean arrays with a row per leaf (a course, or another condition) and a column per student.
    Students are packed 64 to a word, so a block of them costs little more than one.
    """

    def __init__(self, rules: Sequence[Expression | None], leaf: Callable[[Leaf], int]) -> None:
        self.size = len(rules)
        self.stated = np.array([rule is not None for rule in rules], bool)
        self.stated_courses = np.flatnonzero(self.stated)
        self._nodes = 0
        inputs: list[tuple[int, int, int]] = []
        gates: dict[tuple[int, bool], list[tuple[int, list[int]]]] = defaultdict(list)

        # Each of these adds a node, and returns its number and its height above the inputs.
        def add_gate(all_of: bool, parts: list[tuple[int, int]]) -> tuple[int, int]:
            node, self._nodes = self._nodes, self._nodes + 1
            children, heights = zip(*parts, strict=True)
            gates[max(heights) + 1, all_of].append((node, list(children)))
            return node, max(heights) + 1

        def add_input(course: int, condition: Leaf) -> tuple[int, int]:
            node, self._nodes = self._nodes, self._nodes + 1
            inputs.append((course, leaf(condition), node))
            if isinstance(condition, Needs) and condition.min_grade:
                # The course is an input as well, for those who read `leaves` to learn what builds on what.
                return add_gate(True, [(node, 0), add_input(course, Needs(condition.course_id))])
            return node, 0

        roots = [
            fold(rule, partial(add_input, course), partial(add_gate, True), partial(add_gate, False))[0]
            for course, rule in enumerate(rules)
            if rule
        ]
        self._roots = np.array(roots, int)
        # Every mention of a leaf, in the order of the courses whose rules mention it.
        self.owners, self.leaves, self._inputs = np.array(inputs, int).reshape(-1, 3).T
        self._named_leaves, self._named_as = np.unique(self.leaves, return_inverse=True)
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

    def holds(self, facts: np.ndarray) -> np.ndarray:
        """Whether each course's rule holds for each student. It does for a course without a rule."""
        result = np.ones((self.size, facts.shape[1]), bool)
        if self:
            result[self.stated_courses] = self.holds_where_stated(facts)
        return result

    def holds_where_stated(self, facts: np.ndarray) -> np.ndarray:
        """The same, with a row for each of `stated_courses` alone."""
        return _unpack(self._values(facts)[self._roots], facts.shape[1])

    def lacking(self, facts: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """The leaves that keep the rules of the marked `courses` from holding."""
        result = np.zeros_like(facts)
        if not self:
            return result
        false = ~self._values(facts)
        needed = np.zeros_like(false)
        needed[self._roots] = _pack(courses[self.stated_courses]) & false[self._roots]
        for _, nodes, children, counts in reversed(self._layers):
            needed[children] = needed[np.repeat(nodes, counts)] & false[children]
        leaves = self.leaves[self._by_leaf]
        opens = np.flatnonzero(firsts(leaves))
        result[leaves[opens]] = _unpack(
            np.bitwise_or.reduceat(needed[self._inputs[self._by_leaf]], opens), facts.shape[1]
        )
        return result

    def _values(self, facts: np.ndarray) -> np.ndarray:
        packed = _pack(facts[self._named_leaves])
        values = np.empty((self._nodes, packed.shape[1]), packed.dtype)
        values[self._inputs] = packed[self._named_as]
        for gate, nodes, children, counts in self._layers:
            values[nodes] = gate.reduceat(values[children], np.cumsum(counts) - counts)
        return values


def _pack(facts: np.ndarray) -> np.ndarray:
    words = np.zeros((len(facts), -(-facts.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-facts.shape[1] // 8)] = np.packbits(facts, axis=1)
    return words


def _unpack(words: np.ndarray, students: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=students).view(bool)
