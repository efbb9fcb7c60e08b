"""A quick plan, term by term: what the longest chains hang on first, then the best courses that still count."""

from collections.abc import Callable
from math import inf

from recommendations.engine.expressions import AllOf, Credits, Needs, Rule
from recommendations.engine.planner.context import TOLERANCE
from recommendations.engine.planner.formulas import leaves, when
from recommendations.engine.planner.task import Payer, Task

Places = dict[str, int]


def greedy(task: Task, price: Callable[[str, int], float]) -> Places | None:
    """A plan that meets the task, or None. It can miss one that exists."""
    return _Filling(task, price).run()


class _Filling:
    def __init__(self, task: Task, price: Callable[[str, int], float]) -> None:
        self.task, self.price, self.places = task, price, dict(task.pins)
        # Each course that must be taken, with the length of the longest chain that waits for it.
        self.musts: dict[str, int] = {}
        for rule in [*task.goals.values(), *map(Needs, task.pins)]:
            self._want(rule, 0)
        self.needs = [quota.need for quota in task.quotas]
        self.unpaid = [p for p in task.payers if all(course in self.musts for course in p.spare)]
        self.unpaid.sort(key=lambda payer: len(payer.quotas))
        self._pay([payer for payer in self.unpaid if payer.held or payer.course_id in self.musts])

    def run(self) -> Places | None:
        task = self.task
        for place in range(len(task.room)):
            if self._finished():
                break
            waiting = [name for name in self.musts if name not in self.places]
            for name in sorted(waiting, key=lambda name: (-self.musts[name], len(task.options[name].places))):
                self._take(name, place)
            self._take_electives(place)
            if self._short_of_credits():
                for name in sorted(task.options, key=lambda name: self.price(name, place)):
                    if self._take(name, place) and not self._short_of_credits():
                        break
        return self.places if self._finished() and all(map(self._pin_holds, task.pins)) else None

    def _finished(self) -> bool:
        return self.musts.keys() <= self.places.keys() and max(self.needs, default=0) <= TOLERANCE

    def _take_electives(self, place: int) -> None:
        """The best first, passing over at first those that would leave a gap in the term which no others can fill."""
        options = self.task.options
        room = self._room(place) + TOLERANCE
        fitting = [
            p
            for p in self.unpaid
            if options[p.course_id].load <= room and self._helps(p) and self._fits(p.course_id, place)
        ]
        plain = [p for p in fitting if not self._brings_surplus(p.course_id, place)]
        if sum(payer.credits for payer in plain) >= min(room, sum(max(need, 0) for need in self.needs)):
            fitting = plain
        fitting.sort(key=lambda payer: self.price(payer.course_id, place))
        # For each position, bit n is set if some of the courses after it add up to n tenths of a credit.
        sizes, sums, full = [round(10 * options[p.course_id].load) for p in fitting], [1], round(10 * self._room(place))
        for size in reversed(sizes):
            sums.append((sums[-1] | sums[-1] << size) & (2 << max(full, 0)) - 1)
        gap = full - (sums.pop().bit_length() - 1)
        if sum(max(need, 0) for need in self.needs) > room:
            for payer, size, later in zip(fitting, sizes, reversed(sums), strict=True):
                left = round(10 * room) - gap - size
                if left >= 0 and later >> left & 1 and self._helps(payer) and self._take(payer.course_id, place):
                    room = self._room(place) + TOLERANCE
        for payer in fitting:
            if options[payer.course_id].load <= room and self._helps(payer) and self._take(payer.course_id, place):
                room = self._room(place) + TOLERANCE

    def _fits(self, name: str, place: int) -> bool:
        """For a course that there is room for. Most have no rules, which is quick to see."""
        option = self.task.options[name]
        if place not in option.places:
            return False
        if option.before or option.beside or option.twins:
            return bool(self._joined(Needs(name), place, self.places))
        return True

    def _brings_surplus(self, name: str, place: int) -> bool:
        """Whether the course would come with a corequisite that counts for nothing."""
        if not self.task.options[name].beside:
            return False
        added = (self._joined(Needs(name), place, self.places) or {}).keys() - self.places.keys() - self.musts.keys()
        return bool(added.difference(payer.course_id for payer in self.unpaid))

    def _helps(self, payer: Payer) -> bool:
        return any(self.needs[quota] > TOLERANCE for quota in payer.quotas)

    def _room(self, place: int, places: Places | None = None) -> float:
        taken = (name for name, at in (places or self.places).items() if at == place)
        return self.task.room[place] - sum(self.task.options[name].load for name in taken)

    def _want(self, rule: Rule | None, depth: int) -> None:
        if rule is None or isinstance(rule, Credits):
            return
        if isinstance(rule, AllOf):
            for part in rule.parts:
                self._want(part, depth)
        elif not isinstance(rule, Needs):
            self._want(min(rule.parts, key=self._detour), depth)
        elif self.musts.get(rule.course_id, -1) < depth <= len(self.task.room):
            self.musts[rule.course_id] = depth
            self._want(self.task.options[rule.course_id].before, depth + 1)
            self._want(self.task.options[rule.course_id].beside, depth)

    def _detour(self, rule: Rule) -> tuple:
        """Of several ways, one that can be gone, then one that is gone anyway, then the quickest."""
        names = [leaf.course_id for leaf in leaves(rule) if isinstance(leaf, Needs)]
        first = self.task.first_place(rule)
        return first == inf, sum(name not in self.musts and name not in self.task.goals for name in names), first

    def _pay(self, payers: list[Payer]) -> None:
        for payer in payers:
            self.unpaid.remove(payer)
            quota = next((quota for quota in payer.quotas if self.needs[quota] > TOLERANCE), payer.quotas[0])
            self.needs[quota] -= payer.credits

    def _take(self, name: str, place: int) -> bool:
        """Put the course in this term with its corequisites, if they all fit."""
        places = None if name in self.places else self._joined(Needs(name), place, self.places)
        if places is None:
            return False
        added, self.places = places.keys() - self.places.keys(), places
        self._pay([payer for payer in self.unpaid if payer.course_id in added])
        return True

    def _joined(self, rule: Rule | None, place: int, places: Places | None) -> Places | None:
        if places is None or self._holds(rule, place, places, 0):
            return places
        if rule is None or isinstance(rule, Credits):
            return None
        if isinstance(rule, AllOf):
            for part in rule.parts:
                places = self._joined(part, place, places)
            return places
        if not isinstance(rule, Needs):
            return next(filter(None, (self._joined(part, place, places) for part in rule.parts)), None)
        option = self.task.options.get(rule.course_id)
        if option is None or rule.course_id in places or place not in option.places:
            return None
        if option.load > self._room(place, places) + TOLERANCE or not self._holds(option.before, place, places, 1):
            return None
        if any(twin in places or twin in self.musts for twin in option.twins):
            return None
        return self._joined(option.beside, place, places | {rule.course_id: place})

    def _holds(self, rule: Rule | None, place: int, places: Places, delay: int) -> bool:
        def ready(leaf: Needs | Credits) -> float:
            if isinstance(leaf, Needs):
                return places.get(leaf.course_id, inf) + delay
            gained = sum(self.task.options[name].gain for name, at in places.items() if at < place)
            return 0 if gained >= leaf.amount - TOLERANCE else inf

        return rule is None or when(rule, ready) <= place

    def _pin_holds(self, name: str) -> bool:
        option, place = self.task.options[name], self.places[name]
        return self._holds(option.before, place, self.places, 1) and self._holds(option.beside, place, self.places, 0)

    def _short_of_credits(self) -> bool:
        """Whether a rule asks for more credits than all that is to be taken before it would bring."""
        options, coming = self.task.options, self.musts.keys() | self.places.keys()
        asked = {
            name: leaf.amount
            for name in self.musts
            for leaf in (*leaves(options[name].before), *leaves(options[name].beside))
            if isinstance(leaf, Credits) and (name not in self.places or name in self.task.pins)
        }
        total = sum(options[name].gain for name in coming - asked.keys()) + sum(max(need, 0) for need in self.needs)
        return max(asked.values(), default=0) > total + TOLERANCE
