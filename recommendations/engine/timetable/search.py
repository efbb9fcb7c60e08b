"""Picks one option from each of several lists so that no two overlap: a branch-and-bound search with a step limit."""

from bisect import insort
from collections.abc import Sequence
from typing import NamedTuple

from recommendations.engine.timetable.sections import Section

# The search gives up after this many steps without any result, and the courses then count as clashing.
MAX_STEPS = 5_000
# Once it has a result it looks for better ones for this many steps, which take about 20 ms.
IMPROVING_STEPS = 2_500


class Option(NamedTuple):
    """Two options overlap if their `busy` share a bit."""

    busy: int
    cost: float
    section: Section


Choices = Sequence[Sequence[Option]]


def is_possible(choices: Choices) -> bool:
    busy = 0
    # Nearly always, taking the first free option of each list will do.
    for options in sorted(choices, key=len):
        free = next((option for option in options if not option.busy & busy), None)
        if free is None:
            return bool(cheapest(choices, count=1, improving_steps=0))
        busy |= free.busy
    return True


def cheapest(
    choices: Choices, count: int, day_cost: float = 0, weekdays: int = 0, improving_steps: int = IMPROVING_STEPS
) -> list[list[Section]]:
    """Up to `count` ways to pick, the cheapest first.

    A way costs the sum of its options' costs, and `day_cost` for each day in it besides the `weekdays` (a bit for each).
    """
    search = _Search(count, day_cost, improving_steps)
    if all(choices):
        search.extend([], 0.0, 0, weekdays, dict(enumerate(choices)))
    return [sections for _cost, sections in search.found]


class _Search:
    def __init__(self, count: int, day_cost: float, improving_steps: int) -> None:
        self.count, self.day_cost, self.improving_steps = count, day_cost, improving_steps
        self.found: list[tuple[float, list[Section]]] = []
        self.steps_left = MAX_STEPS
        # Many orders of picking fill the same hours, and what cannot be completed once need not be tried again.
        self.dead_ends: set[tuple[int, tuple[int, ...]]] = set()

    def extend(
        self, picked: list[Section], cost: float, busy: int, weekdays: int, open_: dict[int, Sequence[Option]]
    ) -> bool:
        """`open_` has the lists yet to pick from, with the options that are still free. False at a dead end."""
        if not open_:
            self._add(cost + self.day_cost * weekdays.bit_count(), picked)
            return True
        if (busy, tuple(open_)) in self.dead_ends:
            return False
        if len(self.found) == self.count and self._least_cost(cost, weekdays, open_) >= self.found[-1][0]:
            return True
        shortest = min(open_, key=lambda number: len(open_[number]))
        possible = False
        for option in sorted(open_[shortest], key=lambda option: self._added_cost(option, weekdays)):
            if self.steps_left <= 0:
                return True
            self.steps_left -= 1
            rest: dict[int, Sequence[Option]] = {
                number: [other for other in options if not other.busy & option.busy]
                for number, options in open_.items()
                if number != shortest
            }
            if all(rest.values()):
                section = option.section
                longer = [*picked, section]
                possible |= self.extend(
                    longer, cost + option.cost, busy | option.busy, weekdays | section.weekdays, rest
                )
        if not possible:
            self.dead_ends.add((busy, tuple(open_)))
        return possible

    def _add(self, cost: float, sections: list[Section]) -> None:
        if not self.found:
            self.steps_left = self.improving_steps
        insort(self.found, (round(cost, 9), sections), key=lambda way: way[0])
        del self.found[self.count :]

    def _added_cost(self, option: Option, weekdays: int) -> float:
        return option.cost + self.day_cost * (option.section.weekdays & ~weekdays).bit_count()

    def _least_cost(self, cost: float, weekdays: int, open_: dict[int, Sequence[Option]]) -> float:
        cost += sum(min(option.cost for option in options) for options in open_.values())
        return round(cost + self.day_cost * weekdays.bit_count(), 9)
