"""A student's way to a goal, stated as a scheduling problem. A *place* is a position in `Outlook.terms`."""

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
from recommendations.engine.planner.formulas import NEVER, all_of, any_of, leaves, rewritten, when
from recommendations.engine.planner.outlook import TOLERANCE, Draft, Outlook

# Stand-ins for stand-ins are followed this far.
EQUIVALENT_DEPTH = 3
# How many courses from outside the curriculum may help to reach an amount of credits.
FILLERS = 150


@dataclass
class Quota:
    """A requirement of so many credits. `need` is what remains once the courses that fit nowhere else are counted."""

    name: str
    need: float


@dataclass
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

    `goals` maps each course that must be passed to the ways of doing so. `options` are the courses that can be reached,
    and `dead` those that were considered and cannot. A `cautious` task counts on what the records leave open only
    where nothing on record or in the catalogue would do.
    """

    def __init__(
        self,
        outlook: Outlook,
        draft: Draft,
        worth: Mapping[str, float],
        *,
        target: str | None = None,
        first_term_closed: bool = False,
        cautious: bool = True,
        extra: Collection[str] = (),
    ) -> None:
        self.outlook, self.draft, self.catalogue, self.worth = outlook, draft, outlook.catalogue, worth
        self.target = target
        self.room = [0.0 if term in draft.off else draft.limit for term in outlook.terms]
        self.room[0] = max(self.room[0] - outlook.booked_credits, 0)
        self.pins = {course: outlook.place[draft.courses[course]] for course in sorted(draft.pins)}
        self._open = np.array([term not in draft.off for term in outlook.terms])
        if first_term_closed:
            self._open[0] = False
            self.room[0] = sum(outlook.credits_of(course) for course, place in self.pins.items() if place == 0)
        self.pins |= dict.fromkeys(outlook.booked, 0)
        self._levels, self._ways = outlook.leaf_level[0].tolist(), dict[str, Rule | None]()
        self._held = set(outlook.ids(outlook.done | outlook.taking))
        self._takeable = {*outlook.ids(outlook.plannable[None]), *outlook.booked}
        self.goals: dict[str, Rule | None] = {target: Needs(target)} if target else {}
        self.quotas: list[Quota] = []
        self.payers: list[Payer] = []
        # The positions in `quotas` of each programme's requirements.
        self.programmes: list[range] = []
        if not target:
            self._state_requirements(Audit(outlook))
        wanted = [name for goal in self.goals.values() for name in named_courses(goal)]
        wanted += [payer.course_id for payer in self.payers if not payer.held]
        self._counting = set(wanted)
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

    def asks(self, leaf: Needs | Credits, level: int = NOT_KNOWN) -> Rule | None:
        """What a leaf of a catalogue rule still asks for, once all that has reached `level` is granted."""
        if self._levels[self.catalogue.leaf(leaf)] >= level:
            return None
        if isinstance(leaf, Credits):
            return Credits(leaf.amount - float(self.outlook.credits_if_passed[0]))
        return self._way(leaf.course_id)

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

    def _lacking(self, quotas: range, musts: set[str]) -> float:
        paying = [payer for payer in self.payers if payer.quotas[0] in quotas]
        given = sum(payer.credits for payer in paying if payer.held or payer.course_id in musts)
        return max(sum(self.quotas[quota].need for quota in quotas) - given, 0)

    def _state_requirements(self, audit: Audit) -> None:
        for requirement in audit.requirements:
            for name in (item.course_id for item in requirement.items if item.stage == Stage.MISSING):
                self.goals[name] = any_of(map(self._way, [name, *audit.substitutes.get(name, ())]))
        for curriculum, offers in zip(audit.curricula, audit.offers, strict=True):
            required = {self.catalogue.course_ids[c] for g in curriculum.groups if g.credits is None for c in g.courses}
            spares = defaultdict(list)
            for name in sorted(required & self.goals.keys()):
                for stand_in in {*self._stand_ins(name), *named_courses(self.goals[name])} - {name}:
                    spares[stand_in].append(name)
            start, takers = len(self.quotas), defaultdict(list)
            for group in (group for group in curriculum.groups if group.credits is not None):
                for name in sorted(self._takeable.intersection(audit.members(group)) - {*self.outlook.booked}):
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
                    self.payers.append(Payer(name, self.outlook.gain(name), quotas, False, tuple(spares.get(name, ()))))

    def _stand_ins(self, name: str) -> list[str]:
        """The courses behind the student that, with others, could stand in for this one."""
        return [other for other in named_courses(self._equivalents(name)) if other in self._held]

    def _equivalents(self, name: str) -> Rule | None:
        return self.catalogue.equivalents[self.catalogue.index[name]] if name in self.catalogue.index else None

    def _way(self, name: str, path: tuple[str, ...] = ()) -> Rule | None:
        """What to take in order to have this course, under any code."""
        if name in self._held:
            return None
        if not path and name in self._ways:
            return self._ways[name]
        way: Rule | None = Needs(name) if name in self._takeable else NEVER
        if (rule := self._equivalents(name)) and len(path) < EQUIVALENT_DEPTH:
            on = (*path, name)
            stand_ins = rewritten(
                rule, lambda p: self._way(p.course_id, on) if isinstance(p, Needs) and p.course_id not in on else NEVER
            )
            way = any_of([way, stand_ins])
        if not path:
            self._ways[name] = way
        return way

    def _consider(self, courses: Iterable[str]) -> None:
        """Add these courses, and all that their rules could call for."""
        outlook, catalogue, waiting = self.outlook, self.catalogue, list(courses)
        for name in waiting:
            if name in self.options or name not in self._takeable:
                continue
            if name in outlook.booked:
                self.options[name] = Option(0, outlook.gain(name), [0])
                continue
            course, credits = catalogue.index[name], outlook.credits_of(name)
            offered = outlook.offered[course] > 0
            places = np.flatnonzero(offered & self._open).tolist()
            if name in self.pins:
                places = [self.pins[name]] if offered[self.pins[name]] else []
            before, beside = (rewritten(rule, self.asks) for rule in outlook.rules(name))
            twins = sorted(catalogue.course_ids[twin] for twin in catalogue.twins.get(course, ()))
            places = [place for place in places if credits <= self.room[place] + TOLERANCE]
            self.options[name] = Option(credits, credits, places, before, beside, twins)
            for rule in outlook.rules(name):
                for leaf in leaves(outlook.remaining(rule, level=IF_PASSED)):
                    waiting += named_courses(self.asks(leaf, IF_PASSED))

    def _add_fillers(self) -> None:
        rules = [rule for option in self.options.values() for rule in (option.before, option.beside)]
        if not any(isinstance(leaf, Credits) for rule in rules for leaf in leaves(rule)):
            return
        catalogue, outlook = self.catalogue, self.outlook
        listed = {course for curriculum in outlook.history.curricula() for course in curriculum.semesters}
        free = np.flatnonzero(outlook.plannable & outlook.offered.any(axis=1)).tolist()
        free.sort(key=lambda c: (c not in listed, -self.worth.get(catalogue.course_ids[c], 0), ~outlook.eligible[0, c]))
        others = [name for course in free if (name := catalogue.course_ids[course]) not in self.options]
        self._consider(others[:FILLERS])

    def _tighten(self) -> bool:
        """Replace what is merely unknown by courses that can be taken. A pin is the student's own call."""

        def firm(rule: Rule | None) -> tuple[bool, Rule | None]:
            """Whether the rule can be met for sure, and what it then asks for."""
            if rule is None:
                return True, None
            if isinstance(rule, Needs | Credits):
                strict = self.asks(rule, IF_PASSED)
                if self._levels[self.catalogue.leaf(rule)] != NOT_KNOWN:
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
            if name not in self.pins:
                rules = tuple(firm(rule)[1] for rule in self.outlook.rules(name))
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
            self._most, booked = [0.0], sum(options[name].gain for name in self.outlook.booked)
            opened = np.bincount(
                [int(self._first[name]) for name in options], [o.gain for o in options.values()], len(self.room)
            )
            for place, total in enumerate(opened.cumsum().tolist()):
                self._most.append(min(self._most[-1] + self.room[place] + booked * (place == 0), total))
            for name, option in list(options.items()):
                start = max(self.first_place(option.before, 1), self.first_place(option.beside))
                first = next((place for place in option.places if place >= start), inf)
                if first != self._first[name]:
                    changed, self._first[name] = True, first
                if first == inf:
                    dead[name] = options.pop(name)
        for name, option in options.items():
            option.places = [place for place in option.places if place >= self._first[name]]
        return dead
