"""One list of a student's passes, shared out among the requirements of a rulebook."""

from collections.abc import Container, Iterator
from functools import cached_property
from math import nan

import numpy as np

from recommendations.engine.degrees.allocation import Allocation, allocate
from recommendations.engine.degrees.components import Fit
from recommendations.engine.degrees.gathering import PassSource
from recommendations.engine.degrees.lookup import spelling
from recommendations.engine.degrees.passes import Pass
from recommendations.engine.degrees.rulebook import Placement, Rulebook
from recommendations.engine.degrees.tree import Kind, Node


class Assignment:
    """An allocation, which students may have in common, with one student's own passes in the order of its fits."""

    def __init__(self, allocation: Allocation, fits: list[tuple[Fit, int]]) -> None:
        self.allocation, self._fits = allocation, fits

    @cached_property
    def positions(self) -> list[int]:
        return [position for _, position in sorted(self._fits, key=lambda pair: pair[0].order)]


class Tally:
    """`unmet` are the averages and approvals that are taken not to hold. With `as_one`, all is one component."""

    def __init__(self, rulebook: Rulebook, passes: list[Pass], unmet: frozenset[Node], as_one: bool = False) -> None:
        self.rulebook, self.passes, self.unmet = rulebook, passes, unmet
        self.matches, self._as_one = rulebook.match_all(passes), as_one

    @cached_property
    def claims(self) -> dict[Node, list[int]]:
        """The positions of the passes that each fixed leaf has."""
        return self._placement.claims

    @cached_property
    def assignments(self) -> list[Assignment]:
        own_fits = self._placement.fits.items()
        return [
            Assignment(allocate(component, [fit for fit, _ in own], self.unmet), own) for component, own in own_fits
        ]

    @cached_property
    def assignment_of(self) -> dict[Node, Assignment]:
        """For each of the rulebook's top-level requirements that is in a component."""
        return {root: assignment for assignment in self.assignments for root in assignment.allocation.component.roots}

    @cached_property
    def _placement(self) -> Placement:
        return self.rulebook.place(self.passes, self.matches, self._as_one)

    @property
    def exact(self) -> bool:
        return all(assignment.allocation.exact for assignment in self.assignments)

    @cached_property
    def missing(self) -> dict[Node, float]:
        """In credits, for each of the rulebook's top-level requirements."""
        found = {node: 0 if node in self.claims else node.weight for node in self.rulebook.top_level}
        found |= {node: 0 for node in self.rulebook.conditions if node in found and node not in self.unmet}
        for assignment in self.assignments:
            found |= assignment.allocation.missing_by_root
        return found

    def is_complete(self, programme: str) -> bool:
        return not any(amount for node, amount in self.missing.items() if node.programme == programme)

    def missing_in(self, programme: str) -> float:
        """The credits that the requirements lack, added up, or what a total lacks if that is more.

        A course that two of them could share is in it twice. For a figure to show, use `overlap.credits_to_take`.
        """
        own = [(node.total, amount) for node, amount in self.missing.items() if node.programme == programme]
        return round(max([sum(amount for total, amount in own if not total), *(amount for _, amount in own)]), 6)

    def alone(self, node: Node, without: frozenset[int] = frozenset()) -> Assignment:
        """A requirement with all the passes to itself, except those at the positions `without`."""
        component = self.rulebook.alone(node)
        fits = list(self._fits_alone(node, without))
        return Assignment(allocate(component, [fit for fit, _ in fits], self.unmet), fits)

    def meets_alone(self, node: Node) -> bool:
        """A deadline is kept if the courses are passed, whichever requirement they end up counting for."""
        return not self.alone(node).allocation.missing_by_root[node]

    def _fits_alone(self, node: Node, without: frozenset[int]) -> Iterator[tuple[Fit, int]]:
        component = self.rulebook.alone(node)
        for position, (one, match) in enumerate(zip(self.passes, self.matches, strict=True)):
            if position not in without and (fit := self.rulebook.fit_alone(component, match, one.stage)):
                yield fit, position


def unmet_conditions(source: PassSource, student: int, rulebook: Rulebook) -> frozenset[Node]:
    """The averages and approvals that do not hold today."""
    quality = source.catalogue.institution.scale.quality

    def holds(node: Node) -> bool:
        if node.kind is Kind.APPROVAL:
            return is_approved(source, student, node)
        return quality(average_for(source, student, node)) >= quality(node.amount)

    return frozenset(node for node in rulebook.conditions if not holds(node))


def not_supposed(unmet: frozenset[Node]) -> frozenset[Node]:
    """Looking ahead, averages and approvals are supposed to come, except those that would take the place of courses."""
    return frozenset(node for node in unmet if node.replaces_courses)


def is_approved(source: PassSource, student: int, node: Node) -> bool:
    ticked = source.history.students.approvals[student]
    return any(programme == node.programme and spelling(name) == spelling(node.label) for programme, name in ticked)


def average_for(source: PassSource, student: int, node: Node) -> float:
    """The student's average over the courses that the node is about, by the institution's rule. NaN without a grade."""
    if len(node.matcher.courses) == source.catalogue.size:
        return float(source.history.transcript.average[student])
    weights = weights_in_average(source, student, node.matcher.courses)
    points = np.nan_to_num(source.history.transcript.points[source.rows_of(student)])
    return round(float(np.average(points, weights=weights)), 10) if weights.any() else nan


def weights_in_average(source: PassSource, student: int, course_ids: Container[str]) -> np.ndarray:
    """For each of the student's records, its weight in an average over these courses."""
    rows, names = source.rows_of(student), source.catalogue.course_ids
    among = [names[course] in course_ids for course in source.history.records.course[rows].tolist()]
    return source.history.transcript.in_average[rows] * among
