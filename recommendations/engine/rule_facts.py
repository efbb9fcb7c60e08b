"""The *facts* over which prerequisites are evaluated.

They are boolean arrays with a row for each of the catalogue's leaves (a course or another condition) and a column for
each student.
"""

from functools import cached_property

import numpy as np

from recommendations.engine.circuit import Circuit
from recommendations.engine.expressions import Credits, Needs
from recommendations.engine.history import History
from recommendations.engine.rows import WAIVERS
from recommendations.engine.vocabulary import WaiverKind


class FactMaker:
    """Makes arrays of facts about the students of `history`."""

    def __init__(self, history: History) -> None:
        self.history, self.catalogue = history, history.catalogue
        self.shape = (self.catalogue.size + len(self.catalogue.other_leaves), len(history))

    @cached_property
    def _amounts(self) -> list[tuple[int, float]]:
        return [(leaf, rule.amount) for rule, leaf in self.catalogue.other_leaves.items() if isinstance(rule, Credits)]

    @cached_property
    def graded_leaves(self) -> dict[str, dict[int, int]]:
        """For each minimum grade that prerequisites ask for: the leaves that do, each with the leaf of its course."""
        found: dict[str, dict[int, int]] = {}
        for rule, leaf in self.catalogue.other_leaves.items():
            if isinstance(rule, Needs) and rule.min_grade:
                found.setdefault(rule.min_grade, {})[leaf] = self.catalogue.leaf(Needs(rule.course_id))
        return found

    def marks(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        marks = np.zeros(self.shape, bool)
        marks[courses, students] = True
        return marks

    def recorded(self, which: np.ndarray) -> np.ndarray:
        return self.marks(self.history.records.student[which], self.history.records.course[which])

    def waived(self, kind: WaiverKind) -> np.ndarray:
        waivers = self.history.waivers
        which = waivers.kind == WAIVERS.index(kind)
        return self.marks(waivers.student[which], waivers.course[which])

    def equivalents_of(self, facts: np.ndarray) -> np.ndarray:
        return self.linked(self.catalogue.equivalent_to_circuit, facts)

    def linked(self, circuit: Circuit, facts: np.ndarray) -> np.ndarray:
        linked = np.zeros_like(facts)
        if circuit:
            linked[circuit.stated_courses] = circuit.holds_where_stated(facts)
        return linked

    def with_equivalents(self, facts: np.ndarray, credits: np.ndarray | None = None) -> np.ndarray:
        """Adds to `facts`, in place, the amounts that `credits` reach and every course that is met by an equivalent."""
        if credits is not None:
            for leaf, amount in self._amounts:
                facts[leaf] = credits >= amount - 1e-6
        circuit = self.catalogue.equivalent_circuit
        while circuit and (more := circuit.holds_where_stated(facts) & ~facts[circuit.stated_courses]).any():
            facts[circuit.stated_courses] |= more
        return facts
