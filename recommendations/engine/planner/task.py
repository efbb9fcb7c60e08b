"""A student's way to a goal, stated as a scheduling problem. A *place* is a position in `PlanContext.terms`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from math import ceil, inf

import numpy as np

from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.eligibility import IF_PASSED, NOT_KNOWN
from recommendations.engine.expressions import Average, Credits, Expression, Leaf, Needs, fold, leaves, named_courses
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.bounds import CreditBound
from recommendations.engine.planner.context import Draft
from recommendations.engine.planner.degree import DegreeNeeds
from recommendations.engine.planner.formulas import all_of, any_of, unavoidable, when
from recommendations.engine.planner.packing import terms_for_sizes, terms_to_hold
from recommendations.engine.planner.routes import course_of, earlier_passes

# How many courses that meet no particular requirement may help to reach a total, or the credits that a course asks for.
FILLERS = 150
# A wide sample has this many of each kind of elective, if there are more than `MANY` in all.
SAMPLE, MANY = 60, 400
# A narrow one has as many of each kind as would bring all missing credits, and so many more.
SPARE = 4

# For each pass of a plan, by its name, the place of its first term.
Places = dict[str, int]
# Whether a rule can be met for sure, and what it then asks for.
_Firm = tuple[bool, Expression | None]


class Sample(Enum):
    """A wide sample of the electives leaves a choice of good ones. A narrow one serves to find a plan's length."""

    WIDE = auto()
    NARROW = auto()


@dataclass
class Option:
    """A pass that the plan could hold. It takes `load` of the room in each of `span` terms, and earns `gain`."""

    load: float
    gain: float
    span: int
    places: list[int]
    before: Expression | None = None
    beside: Expression | None = None
    # The courses that a plan must not have as well.
    rivals: list[str] = field(default_factory=list)


class Task:
    """To reach `target` or, without one, to graduate, around the pins of `draft`.

    `goals` maps each course that must be passed to the routes of doing so, and `electives` could count for the other
    requirements, grouped by how they would. `options` are the passes that can be reached, and `dead` those that were
    considered and cannot.

    A `cautious` task counts on what the records leave open, or on a better average, only where nothing else would do.
    An `avoiding` one leaves out the avoided courses that are not plainly needed, and a `sampled` one most electives.
    """

    def __init__(
        self,
        needs: DegreeNeeds,
        draft: Draft,
        worth: Mapping[str, float],
        *,
        target: str | None = None,
        first_term_closed: bool = False,
        cautious: bool = True,
        avoiding: bool = True,
        extra: Collection[str] = (),
        sample: Sample | None = None,
    ) -> None:
        context = needs.context
        self.context, self.draft, self.catalogue, self.worth = context, draft, context.catalogue, worth
        self.needs, self.routes, self.target = needs, needs.routes, target
        limits = (0.0 if term in draft.off else draft.limit for term in context.terms)
        self.room = [max(limit - carried, 0) for limit, carried in zip(limits, context.carried, strict=True)]
        self.pins = {course: context.place[draft.courses[course]] for course in sorted(draft.pins)}
        # The only courses that the first term may hold, where it is not open to all.
        self._first_term: set[str] | None = None
        if first_term_closed:
            self._first_term = {course for course, place in self.pins.items() if place == 0}
            self.room[0] = sum(map(context.load_of, self._first_term))
        elif context.graded:
            there = {course for course, term in draft.courses.items() if term == context.terms[0]}
            self._first_term = self.routes.takeable.intersection(there) - context.ended - {*context.under_way}
            self.room[0] = min(self.room[0], sum(map(context.load_of, self._first_term)))
        self.pins |= dict.fromkeys(context.under_way, 0)
        self.goals: dict[str, Expression | None] = {target: Needs(target)} if target else needs.goals
        self.deadlines = [] if target else needs.deadlines
        self._unavoidable = self._needed_in_any_plan()
        self.left_out = draft.avoided - self._unavoidable if avoiding else frozenset[str]()
        self._sample = None if target else sample
        self.sampled = self._is_sampled()
        by_match = {} if target else self._electives()
        electives = [name for names in by_match.values() for name in names]
        wanted = [name for goal in self.goals.values() for name in named_courses(goal)]
        specific = (names for match, names in by_match.items() if not all(leaf.total for leaf in match.free))
        self._counting = set(wanted).union(*specific)
        self.options: dict[str, Option] = {}
        self._consider([*self.pins, *wanted, *electives, *extra])
        self._add_fillers()
        self.dead = self._keep_reachable()
        self.tightened = cautious and self._tighten(extra)
        if self.tightened:
            self.dead |= self._keep_reachable()
        self.electives = {match: [name for name in names if name in self.options] for match, names in by_match.items()}

    @property
    def first_term_is_open(self) -> bool:
        return self._first_term is None

    def length(self, places: Places) -> int:
        """The number of terms of a plan."""
        return max((place + self.options[name].span for name, place in places.items()), default=0)

    def is_met_by(self, places: Places) -> bool:
        return bool(self.target) or self.needs.are_met_by(places)

    def holds(self, rule: Expression | None, place: int, places: Places, passed: bool) -> bool:
        """Whether in a plan the rule's courses have begun in this term or, with `passed`, have ended before it."""
        options = self.options

        def is_met(leaf: Leaf) -> bool:
            if isinstance(leaf, Needs):
                name = leaf.course_id
                return name in places and places[name] + passed * options[name].span <= place
            gained = sum(options[name].gain for name, at in places.items() if at + options[name].span <= place)
            return isinstance(leaf, Credits) and gained >= leaf.amount - TOLERANCE

        return rule is None or fold(rule, is_met, all, any)

    def keeps_rules(self, name: str, places: Places) -> bool:
        """Whether a course of a plan has its prerequisites and corequisites there."""
        option, place = self.options[name], places[name]
        before = self.holds(option.before, place, places, passed=True)
        return before and self.holds(option.beside, place, places, passed=False)

    def first_place(self, rule: Expression | None, passed: bool = False) -> float:
        """The first term in which the courses of `rule` could have begun or, with `passed`, before which it could hold."""

        def ready(leaf: Leaf) -> float:
            if isinstance(leaf, Credits):
                return next((place for place, most in enumerate(self._most) if most >= leaf.amount - TOLERANCE), inf)
            if not isinstance(leaf, Needs) or leaf.course_id not in self.options:
                return inf
            return self._first[leaf.course_id] + passed * self.options[leaf.course_id].span

        return when(rule, ready)

    @cached_property
    def certain(self) -> list[str]:
        """The passes that every plan has."""
        return sorted(self._unavoidable & self.options.keys())

    @cached_property
    def bound(self) -> CreditBound:
        return CreditBound(self.needs, self.certain)

    @cached_property
    def least_load(self) -> float:
        """No plan takes up fewer credits than this, in all its terms together."""
        load = sum(self.options[name].load * self.options[name].span for name in self.certain)
        return load + (0 if self.target else self.bound.credits)

    @cached_property
    def fewest_terms(self) -> float:
        """No plan is shorter than this. It may be infinite."""
        goals = [*filter(None, self.goals.values()), *map(Needs, self.pins)]
        by_rules = (self.first_place(goal, passed=True) for goal in goals)
        return max(terms_to_hold(self.least_load, self.room), self._fewest_by_sizes(), *by_rules, 0)

    def _fewest_by_sizes(self) -> float:
        rooms = self.room.copy()
        for name in self.pins.keys() & self.options.keys():
            for place in range(self.pins[name], self.pins[name] + self.options[name].span):
                rooms[place] -= self.options[name].load
        unpinned = (self.options[name] for name in self.certain if name not in self.pins)
        certain = Counter(option.load for option in unpinned for _ in range(option.span))
        if self.target:
            return terms_for_sizes(rooms, certain, Counter(), 0)
        return terms_for_sizes(rooms, certain, self.needs.loads_to_choose_from, self.bound.credits)

    def can_fill(self, count: int) -> bool:
        """Whether there are courses enough to fill the first `count` terms, so that more would not lower the bound."""
        return self._most[count] >= sum(self.room[:count]) + self._gain_under_way - TOLERANCE

    @cached_property
    def _gain_under_way(self) -> float:
        return sum(map(self.context.gain, self.context.under_way))

    def _needed_in_any_plan(self) -> set[str]:
        """The pins, the goals that have one route, and what those cannot be taken without."""
        found, waiting = set[str](), [*map(Needs, self.pins), *self.goals.values()]
        for rule in waiting:
            for leaf in unavoidable(rule):
                if isinstance(leaf, Needs) and leaf.course_id not in found and leaf.course_id in self.routes.takeable:
                    found.add(leaf.course_id)
                    if leaf.course_id not in self.context.under_way:
                        constraints = self.routes.constraints(leaf.course_id)
                        waiting += [constraints.before, constraints.beside]
        return found

    def _is_sampled(self) -> bool:
        if self._sample is Sample.NARROW:
            return any(len(names) > self._sample_size(match.credits) for match, names in self.needs.electives.items())
        return self._sample is Sample.WIDE and sum(map(len, self.needs.electives.values())) > MANY

    def _sample_size(self, credits: float) -> int:
        """For a kind of course that has these credits."""
        if self._sample is Sample.WIDE or not credits:
            return SAMPLE
        return min(ceil(self.context.audit.missing / credits) + SPARE, SAMPLE)

    def _electives(self) -> dict[Match, list[str]]:
        """Where there are too many of a kind, those that wait for no other course come first, and then the best."""
        context, found = self.context, {}
        free = (context.prerequisite_level[0] >= IF_PASSED) & ~context.needs_partner[0] & context.offered.any(axis=1)

        def rank(name: str) -> tuple:
            course = self.catalogue.index[course_of(name)]
            return not free[course], -self.worth.get(name, 0), not context.eligible[0, course]

        for match, names in self.needs.electives.items():
            only_fills = all(leaf.total and leaf.takes_any_course for leaf in match.free)
            most = self._sample_size(match.credits) if self.sampled else FILLERS if only_fills else len(names)
            names = [name for name in names if course_of(name) not in self.left_out] if self.left_out else names
            found[match] = sorted(names, key=rank)[:most] if len(names) > most else names
        return found

    def _consider(self, courses: Iterable[str]) -> None:
        """Add these courses, and all that their rules could call for."""
        context, waiting = self.context, list(courses)
        most = [
            -1 if term in self.draft.off else room + TOLERANCE
            for term, room in zip(context.terms, self.room, strict=True)
        ]
        for name in waiting:
            if (
                name in self.options
                or (course_id := course_of(name)) not in self.routes.takeable
                or course_id in self.left_out
            ):
                continue
            if name in context.under_way:
                self.options[name] = Option(0, context.gain(name), context.under_way[name], [0])
                continue
            load, gain, span, offered, before, beside, rivals, calls_for, _ = self.routes.constraints(name)
            if name in self.pins:
                offered = [place for place in offered if place == self.pins[name]]
            elif not self._may_go_first(name):
                offered = [place for place in offered if place]
            places = [place for place in offered if load <= most[place]]
            if span > 1:
                places = [at for at in places if at + span <= len(most) and load <= min(most[at : at + span])]
            if not self.target and self.needs.rulebook.filters and (order := all_of(self.needs.comes_after(name))):
                beside, calls_for = all_of([beside, order]), [*calls_for, *named_courses(order)]
            self.options[name] = Option(load, gain, span, places, before, beside, rivals)
            waiting += calls_for

    def _may_go_first(self, name: str) -> bool:
        if name in self.context.ended or name in self.draft.postponed or name in self.draft.avoided:
            return False
        return self._first_term is None or name in self._first_term

    def _add_fillers(self) -> None:
        rules = [rule for option in self.options.values() for rule in (option.before, option.beside)]
        if not any(isinstance(leaf, Credits) for rule in rules for leaf in leaves(rule)):
            return
        catalogue, context = self.catalogue, self.context
        listed, worth = np.zeros(catalogue.size, bool), np.zeros(catalogue.size)
        listed[[course for curriculum in context.history.curricula() for course in curriculum.semesters]] = True
        for name in self.worth.keys() & catalogue.index.keys():
            worth[catalogue.index[name]] = self.worth[name]
        free = context.plannable & context.offered.any(axis=1)
        free[[catalogue.index[course_of(name)] for name in self.options]] = False
        order = np.lexsort((~context.eligible[0], -worth, ~listed))
        most = self._sample_size(float(np.median(catalogue.credits))) if self.sampled else FILLERS
        self._consider(catalogue.course_ids[course] for course in order[free[order]][:most])

    def _tighten(self, kept: Collection[str]) -> bool:
        """Replace what is merely unknown by courses that can be taken. A pin is the student's own call."""
        changed, asks_for_averages = False, any(isinstance(leaf, Average) for leaf in self.catalogue.other_leaves)
        for name, option in self.options.items():
            if name not in self.pins and not earlier_passes(name) and self.routes.constraints(name).in_doubt:
                rules = self.context.rules(name)
                before, beside = (self._firm(rule)[1] for rule in rules)
                beside = beside if self.target else all_of([beside, *self.needs.comes_after(name)])
                changed |= (before, beside) != (option.before, option.beside)
                option.before, option.beside = before, beside
                left = self.context.remaining(rules[0]) if asks_for_averages else None
                if any(isinstance(leaf, Average) for leaf in unavoidable(left)) and name not in {
                    *self._unavoidable,
                    *kept,
                }:
                    option.places, changed = [], True
        return changed

    def _firm(self, rule: Expression | None) -> _Firm:
        def of_leaf(leaf: Leaf) -> _Firm:
            strict = self.routes.asks(leaf, IF_PASSED)
            if self.routes.levels[self.catalogue.leaf(leaf)] != NOT_KNOWN:
                return self.first_place(strict) < inf and not (strict and isinstance(leaf, Average)), strict
            # A course that may have been passed is not added just in case, but if it is due anyway it goes first.
            due = isinstance(leaf, Needs) and leaf.course_id in self._counting and leaf.course_id in self.options
            return (True, strict) if due else (False, None)

        def of_all(parts: list[_Firm]) -> _Firm:
            return all(sure for sure, _ in parts), all_of(part for _, part in parts)

        def of_any(parts: list[_Firm]) -> _Firm:
            best = any(sure for sure, _ in parts)
            return best, any_of(part for sure, part in parts if sure == best)

        return fold(rule, of_leaf, of_all, of_any) if rule else (True, None)

    def _keep_reachable(self) -> dict[str, Option]:
        """Narrow each option to the terms that its rules allow at best, and return those with none."""
        options, dead = self.options, dict[str, Option]()
        dead |= {name: options.pop(name) for name in list(options) if not options[name].places}
        self._first: dict[str, float] = {name: option.places[0] for name, option in options.items()}
        changed = True
        while changed:
            changed = False
            # The most credits that could have been added before each term.
            self._most = [0.0]
            opened = np.bincount(
                [int(self._first[name]) for name in options], [o.gain for o in options.values()], len(self.room)
            )
            for place, total in enumerate(opened.cumsum().tolist()):
                self._most.append(min(self._most[-1] + self.room[place] + self._gain_under_way * (place == 0), total))
            for name, option in [(name, o) for name, o in options.items() if o.before or o.beside]:
                start = self.first_place(option.before, passed=True) if option.before else 0
                start = max(start, self.first_place(option.beside)) if option.beside else start
                at = bisect_left(option.places, start)
                first = option.places[at] if at < len(option.places) else inf
                if first != self._first[name]:
                    changed, self._first[name] = True, first
                if first == inf:
                    dead[name] = options.pop(name)
        for name, option in options.items():
            option.places = option.places[bisect_left(option.places, self._first[name]) :]
        return dead
