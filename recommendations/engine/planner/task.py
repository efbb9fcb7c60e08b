"""A student's way to a goal, stated as a scheduling problem. A *place* is a position in `PlanContext.terms`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from math import inf

import numpy as np

from recommendations.engine.eligibility import IF_PASSED, NOT_KNOWN
from recommendations.engine.expressions import AllOf, Credits, Needs, Rule, named_courses
from recommendations.engine.planner.audit import Audit, Stage
from recommendations.engine.planner.context import TOLERANCE, Draft
from recommendations.engine.planner.formulas import all_of, any_of, leaves, when
from recommendations.engine.planner.routes import Routes

# How many courses from outside the curriculum may help to reach an amount of credits.
FILLERS = 150
# A sampled task has this many electives for each requirement, if it would have more than `MANY` in all.
SAMPLE, MANY = 60, 400


@dataclass
class Quota:
    """A requirement of so many credits. `need` is what remains once the courses that fit nowhere else are counted."""

    name: str
    need: float


@dataclass(eq=False)
class Payer:
    """A course whose credits can go to one of `quotas`. A `held` one is behind the student already.

    It is free to do so only if the required courses that it could `spare` are taken themselves.
    """

    course_id: str
    credits: float
    quotas: tuple[int, ...]
    held: bool = False
    spare: tuple[str, ...] = ()


@dataclass
class Option:
    """A course that the plan could hold. `load` is what it takes of a term's room, and `gain` what it earns."""

    load: float
    gain: float
    places: list[int]
    before: Rule | None = None
    beside: Rule | None = None
    twins: list[str] = field(default_factory=list)


class Task:
    """To reach `target` or, without one, to graduate, around the pins of `draft`.

    `goals` maps each course that must be passed to the routes of doing so. `options` are the courses that can be reached,
    and `dead` those that were considered and cannot. A `cautious` task counts on what the records leave open only
    where nothing on record or in the catalogue would do. A `sampled` one leaves out most electives.
    """

    def __init__(
        self,
        routes: Routes,
        draft: Draft,
        worth: Mapping[str, float],
        *,
        target: str | None = None,
        first_term_closed: bool = False,
        cautious: bool = True,
        extra: Collection[str] = (),
        sample: bool = False,
    ) -> None:
        context = routes.context
        self.context, self.draft, self.catalogue, self.worth = context, draft, context.catalogue, worth
        self.routes, self.target = routes, target
        self.room = [0.0 if term in draft.off else draft.limit for term in context.terms]
        self.room[0] = max(self.room[0] - context.booked_credits, 0)
        self.pins = {course: context.place[draft.courses[course]] for course in sorted(draft.pins)}
        # The only courses that the first term may hold, where it is not open to all.
        self._first_term: set[str] | None = None
        if first_term_closed:
            self._first_term = {course for course, place in self.pins.items() if place == 0}
            self.room[0] = sum(map(context.credits_of, self._first_term))
        elif context.graded:
            there = {course for course, term in draft.courses.items() if term == context.terms[0]}
            self._first_term = routes.takeable.intersection(there) - context.ended - {*context.booked}
            self.room[0] = min(self.room[0], sum(map(context.credits_of, self._first_term)))
        self.pins |= dict.fromkeys(context.booked, 0)
        self.goals: dict[str, Rule | None] = {target: Needs(target)} if target else {}
        self.quotas: list[Quota] = []
        self.payers: list[Payer] = []
        # The positions in `quotas` of each programme's requirements.
        self.programmes: list[range] = []
        if not target:
            self._state_requirements(routes.audit)
        wanted = [name for goal in self.goals.values() for name in named_courses(goal)]
        electives = [payer for payer in self.payers if not payer.held]
        self._counting = {*wanted, *(payer.course_id for payer in electives)}
        self.sampled = sample and len(electives) > MANY
        wanted += [payer.course_id for payer in (self._sample(electives) if self.sampled else electives)]
        self.options: dict[str, Option] = {}
        self._consider([*self.pins, *wanted, *extra])
        self._add_fillers()
        self.dead = self._keep_reachable()
        self.tightened = cautious and self._tighten()
        if self.tightened:
            self.dead |= self._keep_reachable()
        self.payers = [payer for payer in self.payers if payer.held or payer.course_id in self.options]

    def first_place(self, rule: Rule | None, delay: int = 0) -> float:
        """The first term by which `rule` could hold; with a `delay` of 1, the first that it could hold before."""

        def ready(leaf: Needs | Credits) -> float:
            if isinstance(leaf, Credits):
                return next((place for place, most in enumerate(self._most) if most >= leaf.amount - TOLERANCE), inf)
            return self._first.get(leaf.course_id, inf) + delay

        return when(rule, ready)

    @cached_property
    def fewest_terms(self) -> float:
        """No plan is shorter than this. It may be infinite."""
        musts = {goal.course_id for goal in self.goals.values() if isinstance(goal, Needs)} | self.pins.keys()
        musts &= self.options.keys()
        # A course can count in each of two programmes, so only one programme's requirements add up.
        lacking = max((self._lacking(quotas, musts) for quotas in self.programmes), default=0)
        load = sum(self.options[course].load for course in musts) + lacking
        filled = (count for count, room in enumerate(accumulate([0, *self.room])) if room >= load - TOLERANCE)
        goals = [*filter(None, self.goals.values()), *map(Needs, self.pins)]
        return max(next(filled, inf), *(self.first_place(goal) + 1 for goal in goals), 0)

    def can_fill(self, count: int) -> bool:
        """Whether there are courses enough to fill the first `count` terms, so that more would not lower the bound."""
        booked = sum(map(self.context.gain, self.context.booked))
        return self._most[count] >= sum(self.room[:count]) + booked - TOLERANCE

    def _sample(self, electives: list[Payer]) -> list[Payer]:
        """Of those that are offered and wait for no other course."""
        context, found = self.context, defaultdict[tuple[int, ...], list[Payer]](list)
        free = (context.prerequisite_level[0] >= IF_PASSED) & ~context.needs_partner[0] & context.offered.any(axis=1)
        for payer in electives:
            if len(found[payer.quotas]) < SAMPLE and free[self.catalogue.index[payer.course_id]]:
                found[payer.quotas].append(payer)
        return [payer for payers in found.values() for payer in payers]

    def _lacking(self, quotas: range, musts: set[str]) -> float:
        paying = [payer for payer in self.payers if payer.quotas[0] in quotas]
        given = sum(payer.credits for payer in paying if payer.held or payer.course_id in musts)
        return max(sum(self.quotas[quota].need for quota in quotas) - given, 0)

    def _state_requirements(self, audit: Audit) -> None:
        for requirement in audit.requirements:
            for name in (item.course_id for item in requirement.items if item.stage == Stage.MISSING):
                self.goals[name] = any_of(map(self.routes.way, [name, *audit.substitutes.get(name, ())]))
        for curriculum, offers in zip(audit.curricula, audit.offers, strict=True):
            required = {self.catalogue.course_ids[c] for g in curriculum.groups if g.credits is None for c in g.courses}
            spares = defaultdict(list)
            for name in sorted(required & self.goals.keys()):
                for stand_in in {*self.routes.stand_ins(name), *named_courses(self.goals[name])} - {name}:
                    spares[stand_in].append(name)
            start, takers = len(self.quotas), defaultdict(list)
            for group in (group for group in curriculum.groups if group.credits is not None):
                for name in sorted(self.routes.takeable.intersection(audit.members(group)) - {*self.context.booked}):
                    takers[name].append(len(self.quotas))
                self.quotas.append(Quota(group.name, group.credits or 0))
            self.programmes.append(range(start, len(self.quotas)))
            for name, offer in offers.items():
                quotas = tuple(start + group for group in offer.groups)
                if len(quotas) == 1 and name not in spares:
                    self.quotas[quotas[0]].need = max(self.quotas[quotas[0]].need - offer.credits, 0)
                else:
                    self.payers.append(Payer(name, offer.credits, quotas, True, tuple(spares.get(name, ()))))
            for name, numbers in takers.items():
                quotas = tuple(quota for quota in numbers if self.quotas[quota].need > TOLERANCE)
                if quotas and name not in required:
                    self.payers.append(Payer(name, self.context.gain(name), quotas, False, tuple(spares.get(name, ()))))

    def _consider(self, courses: Iterable[str]) -> None:
        """Add these courses, and all that their rules could call for."""
        context, waiting = self.context, list(courses)
        most = [
            -1 if term in self.draft.off else room + TOLERANCE
            for term, room in zip(context.terms, self.room, strict=True)
        ]
        for name in waiting:
            if name in self.options or name not in self.routes.takeable:
                continue
            if name in context.booked:
                self.options[name] = Option(0, context.gain(name), [0])
                continue
            credits, offered, before, beside, twins, calls_for = self.routes.constraints(name)
            if name in self.pins:
                offered = [place for place in offered if place == self.pins[name]]
            elif not self._may_go_first(name):
                offered = [place for place in offered if place]
            places = [place for place in offered if credits <= most[place]]
            self.options[name] = Option(credits, credits, places, before, beside, twins)
            waiting += calls_for

    def _may_go_first(self, name: str) -> bool:
        if name in self.context.ended or name in self.draft.postponed:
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
        free[[catalogue.index[name] for name in self.options]] = False
        order = np.lexsort((~context.eligible[0], -worth, ~listed))
        self._consider(catalogue.course_ids[course] for course in order[free[order]][:FILLERS])

    def _tighten(self) -> bool:
        """Replace what is merely unknown by courses that can be taken. A pin is the student's own call."""

        def firm(rule: Rule | None) -> tuple[bool, Rule | None]:
            """Whether the rule can be met for sure, and what it then asks for."""
            if rule is None:
                return True, None
            if isinstance(rule, Needs | Credits):
                strict = self.routes.asks(rule, IF_PASSED)
                if self.routes.levels[self.catalogue.leaf(rule)] != NOT_KNOWN:
                    return self.first_place(strict) < inf, strict
                # A course that may have been passed is not added just in case, but if it is due anyway it goes first.
                due = isinstance(rule, Needs) and rule.course_id in self._counting and rule.course_id in self.options
                return (True, strict) if due else (False, None)
            parts = [firm(part) for part in rule.parts]
            if isinstance(rule, AllOf):
                return all(sure for sure, _ in parts), all_of(part for _, part in parts)
            best = any(sure for sure, _ in parts)
            return best, any_of(part for sure, part in parts if sure == best)

        changed = False
        for name, option in self.options.items():
            if name not in self.pins and any(self.context.rules(name)):
                rules = tuple(firm(rule)[1] for rule in self.context.rules(name))
                changed |= rules != (option.before, option.beside)
                option.before, option.beside = rules
        return changed

    def _keep_reachable(self) -> dict[str, Option]:
        """Narrow each option to the terms that its rules allow at best, and return those with none."""
        options, dead = self.options, {}
        self._first = dict.fromkeys(options, 0.0)
        changed = True
        while changed:
            changed = False
            # The most credits that could have been added before each term.
            self._most, booked = [0.0], sum(options[name].gain for name in self.context.booked)
            opened = np.bincount(
                [int(self._first[name]) for name in options], [o.gain for o in options.values()], len(self.room)
            )
            for place, total in enumerate(opened.cumsum().tolist()):
                self._most.append(min(self._most[-1] + self.room[place] + booked * (place == 0), total))
            for name, option in list(options.items()):
                start = self.first_place(option.before, 1) if option.before else 0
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
