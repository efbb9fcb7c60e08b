"""Which courses would count for a requirement that is still open, for one student or for many who follow the same rules."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import combinations
from weakref import WeakKeyDictionary, proxy

import numpy as np
import pandas as pd

from recommendations.engine.arrays import marked_cells
from recommendations.engine.degrees.allocation import Allocation
from recommendations.engine.degrees.components import Fit
from recommendations.engine.degrees.gathering import PassSource
from recommendations.engine.degrees.matching import course_lists
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.rulebook import Match, Rulebook
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tally import Tally
from recommendations.engine.degrees.tree import Kind, Limit, Node
from recommendations.engine.linear import TOLERANCE


class Openings:
    """The leaves of an allocation at which one more pass would leave less missing.

    Without `rearranging`, the passes stay where they are and the alternatives as they are chosen.
    """

    def __init__(self, allocation: Allocation, rearranging: bool = True) -> None:
        self._allocation, self._rearranging = allocation, rearranging
        # Those that any pass of theirs would help, and those where it must also count towards a minimum.
        self._open: set[Node] = set()
        self._for_minimum: list[tuple[Node, Limit]] = []
        for root in allocation.component.roots:
            self._visit(root)
        if rearranging:
            self._add_those_that_could_hand_on()

    def leaves_for(self, fit: Fit) -> list[Node]:
        allocation = self._allocation
        helped = self._open | {leaf for leaf, limit in self._for_minimum if allocation.raises(limit, fit)}
        return [leaf for leaf in fit.free if leaf in helped and self._has_room(leaf, fit)]

    def rooms(self) -> dict[Node, float]:
        """The credits that each leaf still takes. What only a minimum above them asks for goes to one that could serve."""
        allocation, found = self._allocation, dict[Node, float]()
        for root in allocation.component.roots:
            own = {leaf: allocation.missing(leaf) for leaf in allocation.active_leaves([root])}
            if serving := [leaf for leaf, limit in self._for_minimum if leaf in own and limit not in leaf.minimums]:
                widest = max(serving, key=lambda leaf: len(leaf.matcher.courses))
                own[widest] += max(allocation.missing(root) - sum(own.values()), 0)
            found |= own
        return found

    def _has_room(self, leaf: Node, fit: Fit) -> bool:
        if any(self._allocation.is_full(cap, fit) for cap in self._allocation.component.caps_over[leaf]):
            return False
        return fit.credits > 0 or leaf.unit != Unit.CREDITS

    def _visit(self, node: Node) -> None:
        allocation = self._allocation
        inside, most = allocation.missing_inside(node), 0.0
        for limit in node.minimums:
            if (gap := allocation.left(limit) * limit.weight) > 0 and gap >= inside - TOLERANCE:
                self._for_minimum += [
                    (leaf, limit) for leaf in allocation.active_leaves([node]) if leaf in limit.leaves
                ]
                most = max(most, gap)
        if inside > most + TOLERANCE:
            self._open.update([node] if node.kind in (Kind.COURSE, Kind.AMOUNT) else ())
            for part in allocation.parts(node):
                self._visit(part)
            if node.is_choice and self._rearranging:
                self._open_alternatives(node)

    def _open_alternatives(self, node: Node) -> None:
        """While a choice has a part with nothing in it, any other alternative would do as well."""
        allocation = self._allocation
        if any(allocation.missing(part) >= part.size - TOLERANCE for part in allocation.parts(node) if part.size):
            self._open.update(leaf for part in node.parts if part not in allocation.chosen for leaf in part.leaves)

    def _add_those_that_could_hand_on(self) -> None:
        """A leaf that is met is open all the same if a new pass would free one of its own for an open leaf."""
        allocation, conflicts = self._allocation, self._allocation.component.conflicts
        waiting = list(self._open)
        while waiting:
            needy = waiting.pop()
            for leaf in conflicts.get(needy, frozenset()).intersection(allocation.component.free) - self._open:
                fits = (allocation.fits[at] for at in allocation.counted[leaf] if at not in allocation.counted[needy])
                if any(needy in fit.free and self._has_room(needy, fit) for fit in fits):
                    self._open.add(leaf)
                    waiting.append(leaf)


class CourseMatches:
    """The catalogue's courses as passes to come, grouped by where they could count in a rulebook.

    A *rank* is a position in `leaves`, which are in the order in which a course is said to count for them. The rank
    `none` stands for no leaf.
    """

    def __init__(self, source: PassSource, rulebook: Rulebook) -> None:
        examples, kind = _alike_courses(source, rulebook)
        passes = [source.supposed(source.catalogue.course_ids[course], Stage.PLANNED) for course in examples]
        numbers: dict[Match, int] = {}
        matches = [rulebook.match(one, rulebook.filters_that_hold(one, ())) for one in passes]
        self.group_of_course = np.array([numbers.setdefault(match, len(numbers)) for match in matches], int)[kind]
        self.matches, self._course_ids = list(numbers), source.catalogue.course_ids
        # Held weakly, so that `_MATCHES` lets go of both when the catalogue is replaced.
        self._rulebook: Rulebook = proxy(rulebook)
        order = rulebook.programmes.index
        self.leaves = sorted(rulebook.leaves, key=lambda n: (n.total, order(n.programme), n not in rulebook.fixed))
        self.rank, self.none = {leaf: rank for rank, leaf in enumerate(self.leaves)}, len(self.leaves)
        self._ranks: WeakKeyDictionary[Allocation, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()

    @cached_property
    def fixed_ranks(self) -> np.ndarray:
        """Fixed leaves × groups of courses: the leaf's rank where such a course would meet it."""
        table = [
            [self.rank[leaf] if leaf in m.fixed else self.none for m in self.matches] for leaf in self._rulebook.fixed
        ]
        return np.array(table, np.int16).reshape(len(table), len(self.matches))

    @cached_property
    def shareable(self) -> dict[Match, frozenset[str]]:
        """The groups of courses that could count for two leaves at once, each with its course ids."""
        return {
            match: frozenset(self._course_ids[course] for course in np.flatnonzero(self.group_of_course == group))
            for group, match in enumerate(self.matches)
            if any(self._rulebook.may_share(*pair) for pair in combinations((*match.fixed, *match.free), 2))
        }

    @cached_property
    def sharing_requirements(self) -> set[tuple[Node, Node]]:
        """The pairs of top-level requirements that have leaves for which one course could count at once."""
        rulebook = self._rulebook
        top = {leaf: node for node in rulebook.top_level for leaf in node.leaves}
        pairs = {pair for match in self.shareable for pair in combinations((*match.fixed, *match.free), 2)}
        return {(top[first], top[second]) for first, second in pairs if rulebook.may_share(first, second)}

    def of(self, allocation: Allocation) -> tuple[np.ndarray, np.ndarray]:
        """For each group of courses the first leaf that such a course would help, and for each leaf its room in credits."""
        if (found := self._ranks.get(allocation)) is None:
            ranks, rooms = found = np.full(len(self.matches), self.none, np.int16), np.zeros(self.none, np.float32)
            if any(allocation.missing_by_root.values()):
                component, openings = allocation.component, Openings(allocation)
                for group, match in enumerate(self.matches):
                    for own, fit in self._rulebook.fits(
                        match, (), Stage.PLANNED, component is self._rulebook.one_component
                    ):
                        if own is component:
                            ranks[group] = min(map(self.rank.__getitem__, openings.leaves_for(fit)), default=self.none)
                for leaf, room in openings.rooms().items():
                    rooms[self.rank[leaf]] = room
            self._ranks[allocation] = found
        return found


_MATCHES: WeakKeyDictionary[Rulebook, CourseMatches] = WeakKeyDictionary()


def _alike_courses(source: PassSource, rulebook: Rulebook) -> tuple[list[int], np.ndarray]:
    """The first course of each kind that the rules can tell apart, and each course's kind.

    Rules name few of a catalogue's courses, and a university has hundreds of rulebooks to hold them against.
    """
    catalogue, lookup = source.catalogue, rulebook.lookup
    kind = pd.factorize(catalogue.credits)[0]

    def tell_apart(values: Mapping[str, Hashable]) -> np.ndarray:
        """The kinds, split by the value that some of the courses have."""
        numbers, own = dict[Hashable, int](), np.zeros(catalogue.size, int)
        for course_id in values.keys() & catalogue.index.keys():
            own[catalogue.index[course_id]] = numbers.setdefault(values[course_id], len(numbers) + 1)
        return pd.factorize(kind * (len(numbers) + 1) + own)[0]

    kind = tell_apart(source.stand_ins.for_others)
    if any(limit.unit == Unit.DEPARTMENTS for limit in rulebook.limits):
        kind = tell_apart(lookup.departments)
    for courses in {own for matcher in rulebook.matchers for own in course_lists(matcher)}:
        kind = tell_apart(dict.fromkeys(courses, True))
    return np.unique(kind, return_index=True)[1].tolist(), kind


def course_matches(source: PassSource, rulebook: Rulebook) -> CourseMatches:
    """They are the same for every student of the rulebook, so they are made once."""
    if rulebook not in _MATCHES:
        _MATCHES[rulebook] = CourseMatches(source, rulebook)
    return _MATCHES[rulebook]


class Gaps:
    """What `count` students of one rulebook lack. Fill it with `add`, or with `add_fixed` and `add_allocations`."""

    def __init__(self, source: PassSource, rulebook: Rulebook, count: int) -> None:
        self.source, self.rulebook, self.matched = source, rulebook, course_matches(source, rulebook)
        self._column = {node: column for column, node in enumerate(rulebook.top_level)}
        # Students × top-level requirements and students × ranks, in credits; and students × groups of courses.
        self._missing = np.zeros((count, len(rulebook.top_level)))
        self._rooms = np.zeros((count, self.matched.none), np.float32)
        self._ranks = np.full((count, len(self.matched.matches)), self.matched.none, np.int16)

    def add(self, row: int, tally: Tally) -> None:
        rows = np.array([row])
        self.add_fixed(rows, np.array([[leaf not in tally.claims for leaf in self.rulebook.fixed]], bool))
        for assignment in tally.assignments:
            self.add_allocations(rows, [assignment.allocation], np.zeros(1, int))

    def add_fixed(self, rows: np.ndarray, lacking: np.ndarray) -> None:
        """`lacking` is rows × fixed leaves."""
        fixed = self.rulebook.fixed
        rooms = lacking * np.array([leaf.weight for leaf in fixed])
        self._rooms[rows[:, None], [self.matched.rank[leaf] for leaf in fixed]] = rooms
        columns = [self._column[leaf] for leaf in fixed if leaf in self._column]
        self._missing[rows[:, None], columns] = rooms[:, [leaf in self._column for leaf in fixed]]
        groups, meeting = np.nonzero((self.matched.fixed_ranks < self.matched.none).T)
        row, pair = np.nonzero(lacking[:, meeting])
        np.minimum.at(self._ranks, (rows[row], groups[pair]), self.matched.fixed_ranks[meeting, groups][pair])

    def add_allocations(self, rows: np.ndarray, allocations: list[Allocation], which: np.ndarray) -> None:
        """`allocations` are of one component, and `which` says for each row which is the student's."""
        columns = [self._column[root] for root in allocations[0].component.roots]
        self._missing[rows[:, None], columns] = np.array([[*one.missing_by_root.values()] for one in allocations])[
            which
        ]
        ranks, rooms = (np.array(arrays)[which] for arrays in zip(*map(self.matched.of, allocations), strict=True))
        self._ranks[rows], self._rooms[rows] = (
            np.minimum(self._ranks[rows], ranks),
            np.maximum(self._rooms[rows], rooms),
        )

    def missing_in(self, programme: str) -> np.ndarray:
        """As `Tally.missing_in`, for each student."""
        own = [node.programme == programme for node in self.rulebook.top_level]
        return np.maximum(self._missing[:, own].max(axis=1, initial=0), self._beside_totals(programme)).round(6)

    def may_overstate(self, programme: str) -> np.ndarray:
        """For each student, whether `missing_in` could have a course twice that two open leaves can share."""
        found = np.zeros(len(self._missing), bool)
        for first, second in self.matched.sharing_requirements:
            if first.programme == second.programme == programme:
                found |= (self._missing[:, self._column[first]] > 0) & (self._missing[:, self._column[second]] > 0)
        totals = [node.programme == programme and node.total for node in self.rulebook.top_level]
        return found & (self._beside_totals(programme) > self._missing[:, totals].max(axis=1, initial=0))

    def courses(self, students: np.ndarray) -> np.ndarray:
        """Students × courses: the rank of the leaf that a course would count for. `students` are rows of the history."""
        matched, catalogue = self.matched, self.source.catalogue
        ranks = self._without_padding().take(matched.group_of_course, axis=1)
        for row in np.flatnonzero(self.source.has_waivers[students]):
            for substitute, replaced in self.source.substitutes(students[row]).items():
                ranks[row, catalogue.index[substitute]] = min(
                    ranks[row, catalogue.index[c]] for c in (substitute, *replaced)
                )
        held, may_repeat = (marks[students] for marks in self.source.held_and_repeatable)
        # A retake earns no more credits, so it helps only where a grade is what was lacking.
        again = marked_cells(may_repeat)
        asks_for_grade = np.array([leaf.minimum_grade is not None for leaf in matched.leaves] + [False])
        held[again] &= ~(asks_for_grade[ranks[again]] | (catalogue.repeat_credits[again[1]] > 0))
        ranks[held] = matched.none
        return ranks

    def named(self, ranks: np.ndarray) -> Iterator[tuple[Node, int, np.ndarray]]:
        """The leaves that name a course, each with that course and the students who are still to take it for the leaf.

        Of alternatives, only the one that is nearest to being met has such students. `ranks` is what `courses` gave.
        """
        for rank, leaf in enumerate(self.matched.leaves):
            if leaf.kind is Kind.COURSE and (course := self.source.catalogue.index.get(leaf.course_id)) is not None:
                yield leaf, course, (self._rooms[:, rank] > 0) & (ranks[:, course] < self.matched.none)

    def rooms(self) -> np.ndarray:
        """Students × ranks: the credits that each leaf still takes. A total takes only what the others leave."""
        rooms = self._rooms.copy()
        for node in (node for node in self._column if node.total and node.takes_any_course):
            rank = self.matched.rank[node]
            rooms[:, rank] = (rooms[:, rank] - self._beside_totals(node.programme)).clip(0)
        return rooms

    def _beside_totals(self, programme: str) -> np.ndarray:
        others = [node.programme == programme and not node.total for node in self.rulebook.top_level]
        return self._missing[:, others].sum(axis=1)

    def _without_padding(self) -> np.ndarray:
        """A course that would count only for a total is of no use while the other requirements will fill that anyway."""
        ranks = self._ranks.copy()
        for node, column in self._column.items():
            if node.total and node.takes_any_course:
                filled = self._missing[:, column] <= self._beside_totals(node.programme) + TOLERANCE
                ranks[filled[:, None] & (ranks == self.matched.rank[node])] = self.matched.none
        return ranks
