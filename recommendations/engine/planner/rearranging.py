"""Improves a plan by small steps: a course moves, two change places, or an elective is dropped, added or replaced.

Every step keeps the rules and lowers the cost. The search counts steps and not time, so it ends alike on any machine.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import combinations

from recommendations.engine.expressions import Credits, Needs, leaves
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.costs import PEAK
from recommendations.engine.planner.deadlines import Deadline, is_kept
from recommendations.engine.planner.task import Places, Task

# The search goes through the plan this often at most, and counts the requirements of this many sets of courses.
ROUNDS, COUNTS = 10, 16

# For each pass that a step touches, its new place, or None if it leaves the plan.
Step = Mapping[str, int | None]


class Rearrangement:
    """`places` meets the task, and comes to take no more than `count` terms. Only the courses `spare` may join it.

    `price` is the cost of a course in a term. With `effort`, the term that takes most of it costs something too.
    """

    def __init__(
        self,
        task: Task,
        places: Places,
        count: int,
        spare: Collection[str],
        price: Callable[[str, int], float],
        effort: Callable[[str], float] = lambda name: 0,
    ) -> None:
        self.task, self.places, self._count = task, dict(places), count
        self._price, self._effort = cache(price), cache(effort)
        self._names = [name for name in task.options if name in places or name in spare]
        self._open = {name: [p for p in task.options[name].places if self._ends_by(name, p)] for name in self._names}
        self._room, self._efforts = task.room[:count], [0.0] * count
        for name, place in places.items():
            self._book(name, place, 1)
        # For each course those whose rules name it, and those whose rules ask for credits, which any course earns.
        self._followers, self._counting_credits = defaultdict[str, list[str]](list), list[str]()
        for name in self._names:
            for leaf in (*leaves(task.options[name].before), *leaves(task.options[name].beside)):
                if isinstance(leaf, Needs):
                    self._followers[leaf.course_id].append(name)
                elif isinstance(leaf, Credits):
                    self._counting_credits.append(name)
        self._certain = frozenset(task.certain)
        self._counted = {self._kinds(places): True}

    def improved(self, is_misplaced: Callable[[str, int], bool] = lambda name, place: False) -> Places:
        """For a course that `is_misplaced`, it also tries to push another out of its way, which takes longer."""
        for _ in range(ROUNDS):
            before = dict(self.places)
            for name in [name for name in self._names if name not in self.task.pins]:
                if name not in self.places:
                    self._take_best(self._ways_in(name))
                elif not self._take_best(self._moves(name)) and is_misplaced(name, self.places[name]):
                    self._take_best(self._pushes(name))
            if self.places == before and not self._exchange_one_for_two():
                break
        return self.places

    def _ways_in(self, name: str) -> Iterator[Step]:
        """As an addition, or in the place of an elective."""
        price, own = self._price, self._open[name]
        yield from ({name: place} for place in own if self._has_room(name, place) and price(name, place) < 0)
        for other, place in self.places.items():
            if other not in self._certain and place in own and price(name, place) < price(other, place):
                yield {name: place, other: None}

    def _moves(self, name: str) -> Iterator[Step]:
        """Out of the plan, to another term, or in exchange for another course. Corequisites may move together."""
        price, here, own = self._price, self.places[name], self._open[name]
        if name not in self._certain:
            yield {name: None}
        yield from ({name: place} for place in own if place != here and self._has_room(name, place))
        if partners := [other for other in self._followers[name] if self.places.get(other) == here]:
            together = [name, *partners]
            yield from (dict.fromkeys(together, p) for p in own if all(p in self._open[other] for other in partners))
        is_in_hardest = self._efforts[here] >= max(self._efforts) > 0
        gains = {place: price(name, here) - price(name, place) for place in own if place != here}
        for other, there in self.places.items():
            if there in gains and here in self._open[other] and self._can_exchange(name, other):
                is_easier = is_in_hardest and self._effort(other) < self._effort(name)
                if is_easier or gains[there] + price(other, there) - price(other, here) > TOLERANCE:
                    yield {name: there, other: here}

    def _pushes(self, name: str) -> Iterator[Step]:
        """To a cheaper term, from which another course goes to one that has room, or leaves the plan."""
        here = self.places[name]
        cheaper = {place for place in self._open[name] if self._price(name, place) < self._price(name, here)}
        for other, there in self.places.items():
            if there in cheaper and other not in self.task.pins:
                if other not in self._certain:
                    yield {name: there, other: None}
                yield from ({name: there, other: p} for p in self._open[other] if self._has_room(other, p))

    def _exchange_one_for_two(self) -> bool:
        """Where terms are full, a large course can only change places with two small ones."""
        price, options, found = self._price, self.task.options, False
        by_place = self._movable_by_place()
        for name in [name for own in by_place.values() for name in own]:
            here, load, steps = self.places[name], options[name].load, []
            least, most = load - TOLERANCE, load + self._room[here] + TOLERANCE
            for there in self._open[name]:
                others = [o for o in by_place[there] if options[o].load < load and here in self._open[o]]
                for one, two in combinations(others, 2):
                    if least - self._room[there] <= options[one].load + options[two].load <= most:
                        now = price(name, here) + price(one, there) + price(two, there)
                        if price(name, there) + price(one, here) + price(two, here) < now - TOLERANCE:
                            steps.append({name: there, one: here, two: here})
            if self._take_best(steps):
                found, by_place = True, self._movable_by_place()
        return found

    def _movable_by_place(self) -> dict[int, list[str]]:
        found = defaultdict(list)
        for name, place in self.places.items():
            if name not in self.task.pins:
                found[place].append(name)
        return found

    def _take_best(self, steps: Iterable[Step]) -> bool:
        saving = [(saved, step) for step in steps if (saved := self._saved_by(step)) > TOLERANCE]
        for _, step in sorted(saving, key=lambda pair: -pair[0]):
            places = {name: place for name, place in {**self.places, **step}.items() if place is not None}
            if self._keeps_rules(step, places) and (places.keys() == self.places.keys() or self._graduates(places)):
                for name, place in step.items():
                    self._book(name, self.places.get(name), -1)
                    self._book(name, place, 1)
                self.places = places
                return True
        return False

    def _saved_by(self, step: Step) -> float:
        """Nothing, if a term has no room for it."""
        saved, room, efforts = 0.0, self._room.copy(), self._efforts.copy()
        for name, new in step.items():
            option = self.task.options[name]
            for place, sign in ((self.places.get(name), -1), (new, 1)):
                if place is not None:
                    saved -= sign * self._price(name, place)
                    for covered in range(place, place + option.span):
                        room[covered] -= sign * option.load
                        efforts[covered] += sign * self._effort(name)
        return saved + PEAK * (max(self._efforts) - max(efforts)) if min(room) >= -TOLERANCE else 0

    def _keeps_rules(self, step: Step, places: Places) -> bool:
        task = self.task
        joining = (name for name in step if name not in self.places)
        if any(rival in places for name in joining for rival in task.options[name].rivals):
            return False
        concerned = [*step, *(other for name in step for other in self._followers[name]), *self._counting_credits]
        if not all(task.keeps_rules(name, places) for name in concerned if name in places):
            return False
        at_risk = (one for one in task.deadlines if self._in_time(self.places, one) - self._in_time(places, one))
        return all(is_kept(task.context, deadline, task.needs.planned(places)) for deadline in at_risk)

    def _in_time(self, places: Places, deadline: Deadline) -> set[str]:
        return {name for name, place in places.items() if place + self.task.options[name].span <= deadline.terms}

    def _graduates(self, places: Places) -> bool:
        """Whether these courses reach the goals and meet the degree, in whichever terms."""
        task = self.task
        if sum(task.options[name].load * task.options[name].span for name in places) < task.least_load - TOLERANCE:
            return False
        if not all(task.holds(goal, self._count, places, passed=True) for goal in task.goals.values()):
            return False
        if task.target:
            return True
        if (kinds := self._kinds(places)) not in self._counted and len(self._counted) <= COUNTS:
            self._counted[kinds] = task.needs.are_plainly_met_by(places)
        return self._counted.get(kinds, False)

    def _kinds(self, places: Places) -> frozenset:
        """All that the requirements can tell of these courses. Electives of one kind are the same to them."""
        return frozenset(Counter(self.task.needs.candidate(n) for n in places if n not in self._certain).items())

    def _book(self, name: str, place: int | None, sign: int) -> None:
        option = self.task.options[name]
        for covered in () if place is None else range(place, place + option.span):
            self._room[covered] -= sign * option.load
            self._efforts[covered] += sign * self._effort(name)

    def _has_room(self, name: str, place: int) -> bool:
        return self.task.options[name].load <= self._room[place] + TOLERANCE

    def _can_exchange(self, name: str, other: str) -> bool:
        more = self.task.options[name].load - self.task.options[other].load
        return more <= self._room[self.places[other]] + TOLERANCE and -more <= self._room[self.places[name]] + TOLERANCE

    def _ends_by(self, name: str, place: int) -> bool:
        return place + self.task.options[name].span <= self._count
