"""A quick plan, term by term: what the longest chains hang on first, then the best courses that still count."""

from collections import defaultdict
from collections.abc import Callable
from math import inf

from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.degrees.tree import Kind, Node
from recommendations.engine.expressions import AllOf, AnyOf, Credits, Expression, Leaf, Needs, leaves, named_courses
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.deadlines import Deadline, is_kept
from recommendations.engine.planner.formulas import when
from recommendations.engine.planner.shortfall import Shortfall
from recommendations.engine.planner.task import Places, Task

# In one plan, this many alternatives among corequisites are tried at most.
PARTNERS_TRIED = 3_000


def greedy(task: Task, price: Callable[[str, int], float], kept: Places | None = None) -> Places | None:
    """A plan that meets the task, or None. It can miss one that exists.

    The courses of `kept` are all taken, each in its place there or as soon after it as there is room.
    """
    return _Filling(task, price, kept or {}).run()


class _Filling:
    def __init__(self, task: Task, price: Callable[[str, int], float], kept: Places) -> None:
        self.task, self.price, self.places = task, price, dict(task.pins)
        self.kept = {name: place for name, place in kept.items() if name in task.options}
        self._tries = iter(range(PARTNERS_TRIED))
        # Each course that must be taken, with the length of the longest chain that waits for it.
        self.musts: dict[str, int] = {}
        for rule in [*map(Needs, self.kept), *task.goals.values(), *map(Needs, task.pins)]:
            self._want(rule, 0)
        # For the courses that a deadline hangs on, the number of terms within which they must be passed.
        self.due: dict[str, int] = {}
        for deadline in task.deadlines:
            self._want_in_time(deadline)
        self.shortfall = None if task.target else Shortfall(task.needs, self.musts, task.options)
        # The electives that are still to choose from. A retake would have to take the place of a pass, which is not tried.
        self.match = {
            name: match for match, names in task.electives.items() for name in names if not task.needs.retakes(name)
        }

    def run(self) -> Places | None:
        task = self.task
        for place in range(len(task.room)):
            self._want_electives_with_chains(place)
            if self._finished():
                break
            waiting = [name for name in self.musts if name not in self.places]
            waiting.sort(key=lambda name: (self.due.get(name, inf), -self.musts[name], len(task.options[name].places)))
            if self.kept:
                # Only a course that others wait for takes the place of one that could stay where it is.
                waiting = [name for name in waiting if self.kept.get(name, 0) <= place]
                waiting.sort(key=lambda name: not self.musts[name] and self.kept.get(name) != place)
            for name in waiting:
                self._take(name, place)
            self._take_electives(place, totals=False)
            if self.shortfall and self.shortfall.lacks_total:
                self._take_electives(place, totals=True)
            if self._short_of_credits():
                for name in sorted(task.options, key=lambda name: self.price(name, place)):
                    if self._take(name, place) and not self._short_of_credits():
                        break
        is_whole = self._finished() and all(task.keeps_rules(name, self.places) for name in task.pins)
        return self.places if is_whole and task.is_met_by(self.places) else None

    @property
    def _lacking(self) -> float:
        return self.shortfall.credits if self.shortfall else 0

    def _finished(self) -> bool:
        return self.musts.keys() <= self.places.keys() and self._lacking <= TOLERANCE

    def _want_in_time(self, deadline: Deadline) -> None:
        """Pick courses that keep the deadline, from those that are wanted anyway and then from the earliest."""
        task, picked = self.task, list[str]()
        own = set(deadline.node.leaves)
        matches = ((name, task.needs.candidate(name).match) for name in task.options)
        names = [name for name, match in matches if not own.isdisjoint((*match.fixed, *match.free))]
        names.sort(key=lambda name: (name not in self.musts, task.options[name].places[0], self.price(name, 0)))
        for name in names:
            if is_kept(task.context, deadline, task.needs.planned(dict.fromkeys(picked, 0))):
                break
            picked.append(name)
            self._want(Needs(name), 0)
            self._hurry(name, deadline.terms)

    def _hurry(self, name: str, terms: int) -> None:
        if name in self.musts and 0 < terms < self.due.get(name, inf):
            self.due[name], option = terms, self.task.options[name]
            for other in named_courses(option.before):
                self._hurry(other, terms - option.span)
            for other in named_courses(option.beside):
                self._hurry(other, terms)

    def _want_electives_with_chains(self, place: int) -> None:
        """Where a requirement names a course, or too few of its courses are within easy reach, settle on the best one."""
        while self.shortfall and (rooms := self.shortfall.rooms()):
            serving: dict[Node, list[str]] = defaultdict(list)
            for match in self.task.electives:
                for leaf in self.shortfall.leaves_for(match):
                    serving[leaf] += self._still_open(match)
            narrow = (
                serving[leaf] for leaf in rooms if serving[leaf] and self._is_narrow(leaf, serving[leaf], rooms[leaf])
            )
            if not (names := next(narrow, None)):
                break
            self._want(Needs(min(names, key=lambda name: (*self._detour_to(name), self.price(name, place)))), 0)
            for name in list(self.musts):
                self.shortfall.add(name)

    def _still_open(self, match: Match) -> list[str]:
        return [name for name in self.task.electives[match] if name in self.match and name not in self.musts]

    def _is_narrow(self, leaf: Node, names: list[str], room: float) -> bool:
        for name in () if leaf.kind is Kind.COURSE else names:
            room -= 0 if self._detour_to(name)[0] else self.task.options[name].gain
            if room <= TOLERANCE:
                return False
        return True

    def _detour_to(self, name: str) -> tuple[float, int]:
        """About how many other courses this one would bring into the plan, and its first term."""
        option = self.task.options[name]

        def extra(leaf: Leaf) -> float:
            return isinstance(leaf, Needs) and leaf.course_id not in self.musts and leaf.course_id not in self.places

        return when(option.before, extra), option.places[0]

    def _take_electives(self, place: int, totals: bool) -> None:
        """The best first, passing over at first those that would leave a gap in the term which no others can fill."""
        options, lacking = self.task.options, self._lacking
        room = self._room(place) + TOLERANCE
        helping = (match for match in self.task.electives if self._is_helped_by(match, totals))
        names = (name for match in helping for name in self._still_open(match))
        fitting = [name for name in names if options[name].load <= room and self._fits(name, place)]
        plain = [name for name in fitting if not self._brings_surplus(name, place)]
        if sum(options[name].gain for name in plain) >= min(room, lacking):
            fitting = plain
        fitting.sort(key=lambda name: self.price(name, place))
        # For each position, bit n is set if some of the courses after it add up to n tenths of a credit.
        sizes, sums, full = [round(10 * options[name].load) for name in fitting], [1], round(10 * self._room(place))
        for size in reversed(sizes):
            sums.append((sums[-1] | sums[-1] << size) & (2 << max(full, 0)) - 1)
        # The aim is the smallest sum that is enough, or else the largest that there is room for.
        possible, enough = sums.pop(), max(round(10 * lacking), 0)
        aim = next((n for n in range(enough, full + 1) if possible >> n & 1), possible.bit_length() - 1)
        for name, size, later in zip(fitting, sizes, reversed(sums), strict=True):
            left = round(10 * room) - (full - aim) - size
            if left >= 0 and later >> left & 1 and self._helps(name, totals) and self._take(name, place):
                room = self._room(place) + TOLERANCE
        for name in fitting:
            if options[name].load <= room and self._helps(name, totals) and self._take(name, place):
                room = self._room(place) + TOLERANCE

    def _fits(self, name: str, place: int) -> bool:
        """For a course that there is room for. Most have no rules, which is quick to see."""
        option = self.task.options[name]
        if place not in option.places:
            return False
        if option.beside or option.rivals or option.span > 1:
            return bool(self._joined(Needs(name), place, self.places))
        return option.before is None or self.task.holds(option.before, place, self.places, passed=True)

    def _brings_surplus(self, name: str, place: int) -> bool:
        """Whether the course would come with a corequisite that counts for nothing."""
        if not self.task.options[name].beside:
            return False
        added = (self._joined(Needs(name), place, self.places) or {}).keys() - self.places.keys() - self.musts.keys()
        return not all(self._helps(other, totals=True) for other in added)

    def _helps(self, name: str, totals: bool) -> bool:
        return name in self.match and self._is_helped_by(self.match[name], totals)

    def _is_helped_by(self, match: Match, totals: bool) -> bool:
        return self.shortfall is not None and any(totals or not leaf.total for leaf in self.shortfall.leaves_for(match))

    def _room(self, place: int, places: Places | None = None) -> float:
        options = self.task.options
        taken = (name for name, at in (places or self.places).items() if at <= place < at + options[name].span)
        return self.task.room[place] - sum(options[name].load for name in taken)

    def _want(self, rule: Expression | None, depth: int) -> None:
        if isinstance(rule, AllOf):
            for part in rule.parts:
                self._want(part, depth)
        elif isinstance(rule, AnyOf):
            self._want(min(rule.parts, key=self._detour), depth)
        elif isinstance(rule, Needs) and self.musts.get(rule.course_id, -1) < depth <= len(self.task.room):
            self.musts[rule.course_id] = depth
            self._want(self.task.options[rule.course_id].before, depth + self.task.options[rule.course_id].span)
            self._want(self.task.options[rule.course_id].beside, depth)

    def _detour(self, rule: Expression) -> tuple:
        """Of several ways, one that can be gone, then one that is kept or gone anyway, then the quickest."""
        names = [leaf.course_id for leaf in leaves(rule) if isinstance(leaf, Needs)]
        first = self.task.first_place(rule)
        is_kept_way = bool(names) and self.kept.keys() >= {*names}
        added = sum(name not in self.musts and name not in self.task.goals for name in names)
        return first == inf, not is_kept_way, added, first

    def _take(self, name: str, place: int) -> bool:
        """Put the course in this term with its corequisites, if they all fit."""
        places = None if name in self.places else self._joined(Needs(name), place, self.places)
        if places is None:
            return False
        added, self.places = places.keys() - self.places.keys(), places
        if self.shortfall:
            for other in sorted(added):
                self.shortfall.add(other)
                self.match.pop(other, None)
        return True

    def _joined(self, rule: Expression | None, place: int, places: Places | None) -> Places | None:
        if places is None or self.task.holds(rule, place, places, passed=False):
            return places
        if isinstance(rule, AllOf):
            for part in rule.parts:
                places = self._joined(part, place, places)
            return places
        if isinstance(rule, AnyOf):
            # Corequisites that offer one another as alternatives could be tried in every order.
            tried = (self._joined(part, place, places) for part in rule.parts if next(self._tries, None) is not None)
            return next(filter(None, tried), None)
        option = self.task.options.get(rule.course_id) if isinstance(rule, Needs) else None
        if not isinstance(rule, Needs) or option is None or rule.course_id in places or place not in option.places:
            return None
        if option.before and not self.task.holds(option.before, place, places, passed=True):
            return None
        if any(rival in places or rival in self.musts for rival in option.rivals):
            return None
        if any(option.load > self._room(at, places) + TOLERANCE for at in range(place, place + option.span)):
            return None
        return self._joined(option.beside, place, places | {rule.course_id: place})

    def _short_of_credits(self) -> bool:
        """Whether a rule asks for more credits than all that is to be taken before it would bring."""
        options, coming = self.task.options, self.musts.keys() | self.places.keys()
        asked = {
            name: leaf.amount
            for name in self.musts
            for leaf in (*leaves(options[name].before), *leaves(options[name].beside))
            if isinstance(leaf, Credits) and (name not in self.places or name in self.task.pins)
        }
        total = sum(options[name].gain for name in coming - asked.keys()) + self._lacking
        return max(asked.values(), default=0) > total + TOLERANCE
