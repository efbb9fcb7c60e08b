"""What the degree's rules still ask of one student, in the forms that the solver needs. All of it comes from the audit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.allocation import Ideal, fill_quickly
from recommendations.engine.degrees.components import Component, Fit
from recommendations.engine.degrees.passes import Pass, Stage
from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.degrees.tally import Tally
from recommendations.engine.degrees.tree import Node
from recommendations.engine.degrees.wanted import course_matches
from recommendations.engine.expressions import Expression, Needs, named_courses
from recommendations.engine.planner.context import Placed, PlanContext
from recommendations.engine.planner.deadlines import Deadline, is_kept, open_deadlines
from recommendations.engine.planner.formulas import any_of
from recommendations.engine.planner.routes import Routes, course_of, earlier_passes


class Candidate(NamedTuple):
    """A pass that the student has or could plan. The fixed leaves `claimed` have it.

    Those in `stands_in_for` have it as well, unless the courses that they name are taken themselves.
    """

    match: Match
    stage: Stage
    claimed: tuple[Node, ...]
    stands_in_for: tuple[Node, ...] = ()


class DegreeNeeds:
    """It holds for any plan of the student, so that several questions can share it. Nothing is worked out until it is read."""

    def __init__(self, context: PlanContext) -> None:
        self.context, self.routes = context, Routes(context)
        self.source, self.rulebook = context.audit.source, context.audit.rulebook
        self._candidates: dict[str, Candidate] = {}
        self._tallies: dict[frozenset[str], Tally] = {}

    @cached_property
    def tally(self) -> Tally:
        return self.context.audit.ahead

    @cached_property
    def open_leaves(self) -> list[Node]:
        """The fixed leaves whose course is missing."""
        return [leaf for leaf in self.rulebook.fixed if leaf not in self.tally.claims]

    @cached_property
    def goals(self) -> dict[str, Expression | None]:
        """For each course that must be passed, the routes of doing so."""
        substitutes = defaultdict(list)
        for substitute, replaced in self.source.substitutes(0).items():
            for course_id in replaced:
                substitutes[course_id].append(substitute)
        return {
            leaf.course_id: any_of(map(self.routes.fresh_pass, [leaf.course_id, *substitutes[leaf.course_id]]))
            for leaf in self.open_leaves
        }

    @cached_property
    def deadlines(self) -> list[Deadline]:
        return open_deadlines(self.context)

    @cached_property
    def held(self) -> list[Candidate]:
        """One for each of the passes of `tally`."""
        claimed = defaultdict(list)
        for leaf, positions in self.tally.claims.items():
            for position in positions:
                claimed[position].append(leaf)
        return [
            Candidate(match, one.stage, tuple(claimed[position]), self._stood_in_for(one.counts_as))
            for position, (one, match) in enumerate(zip(self.tally.passes, self.tally.matches, strict=True))
        ]

    @cached_property
    def components(self) -> list[Component]:
        """Those in which something is missing, or could come to be."""
        if self.as_one:
            return [self.rulebook.one_component]
        may_lose = any(one.stands_in_for for one in self.held)
        return [one for one in self.rulebook.components if may_lose or any(self.tally.missing[r] for r in one.roots)]

    @cached_property
    def as_one(self) -> bool:
        """Whether a pass could tie the rulebook's components together."""
        substitutes = (self.candidate(name).match for name in self.source.substitutes(0))
        matches = [*self.tally.matches, *course_matches(self.source, self.rulebook).matches, *substitutes]
        return any(match.bridges for match in matches)

    @cached_property
    def electives(self) -> dict[Match, list[str]]:
        """The names of the passes that could be planned and would count in an open component, by how they would count."""
        context, matched = self.context, course_matches(self.source, self.rulebook)
        open_leaves = {leaf for component in self.components for leaf in component.free}
        counting = np.array([not open_leaves.isdisjoint(match.free) for match in matched.matches], bool)
        unusual = {*self.source.substitutes(0), *context.ids(context.may_repeat)}
        unusual.update(context.ids(context.catalogue.repeat_credits[None] > 0))
        found: dict[Match, list[str]] = defaultdict(list)
        courses = np.flatnonzero(counting[matched.group_of_course] & context.plannable)
        for course, group in zip(courses.tolist(), matched.group_of_course[courses].tolist(), strict=True):
            if (course_id := context.catalogue.course_ids[course]) not in unusual:
                found[matched.matches[group]].append(course_id)
        for course_id in sorted(unusual & self.routes.takeable):
            for name in [course_id, *self.routes.repeats(course_id)]:
                if name not in context.under_way and not open_leaves.isdisjoint(
                    (match := self.candidate(name).match).free
                ):
                    found[match].append(name)
        return dict(found)

    @cached_property
    def loads_to_choose_from(self) -> Counter[float]:
        """How many courses of each load could count for the degree. One that runs over several terms is there for each."""
        names = {name for own in (*self.electives.values(), *map(named_courses, self.goals.values())) for name in own}
        catalogue = self.context.catalogue
        courses = sorted(catalogue.index[course_of(name)] for name in names)
        spans = catalogue.duration[courses].astype(int)
        return Counter(np.repeat(catalogue.credits[courses] / spans, spans).tolist())

    def candidate(self, name: str) -> Candidate:
        if name not in self._candidates:
            one = self._pass(name)
            match = self.rulebook.match(one, self.rulebook.filters_that_hold(one, ()))
            # A planned course is surer than one that only seems to be met elsewhere, and so takes its place.
            claims = (leaf for leaf in match.fixed if self._stage_of(leaf) > Stage.PLANNED or self.retakes(name))
            claimed = tuple(leaf for leaf in claims if leaf.course_id == name or leaf not in self.open_leaves)
            others = tuple(leaf for leaf in self._stood_in_for([name]) if leaf not in claimed)
            self._candidates[name] = Candidate(match, one.stage, claimed, others)
        return self._candidates[name]

    def retakes(self, name: str) -> list[int]:
        """The position in `held` of the pass that this one would only improve on, if there is one."""
        if name not in self._passed_ids or self.context.is_repeatable(name):
            return []
        return [at for at, one in enumerate(self.tally.passes) if name in one.counts_as][:1]

    def fits(self, candidate: Candidate, standing_in: bool = False) -> list[tuple[Component, Fit]]:
        claimed = candidate.claimed + (candidate.stands_in_for if standing_in else ())
        return self.rulebook.fits(candidate.match, claimed, candidate.stage, self.as_one)

    def fits_by_component(self, candidates: Iterable[Candidate]) -> Mapping[Component, list[Fit]]:
        found: dict[Component, list[Fit]] = {component: [] for component in self.components}
        for component, fit in (pair for candidate in candidates for pair in self.fits(candidate)):
            if component in found:
                found[component].append(fit)
        return found

    def tally_with(self, names: Iterable[str]) -> Tally:
        """With these passes as well, in no particular term."""
        if (key := frozenset(names).difference(self.context.under_way)) not in self._tallies:
            ahead = self.source.ahead(0, [course_of(name) for name in sorted(key)])
            passes = self.source.together(0, self.source.passed(0), ahead)
            self._tallies[key] = Tally(self.rulebook, passes, self.tally.unmet, self.as_one)
        return self._tallies[key]

    def comes_after(self, name: str) -> Iterator[Expression | None]:
        """Where a pass counts only if it is `taken with or after` certain courses, and the student has none: any of those."""
        for result in self.rulebook.filters:
            if isinstance(result.written, syntax.TakenAfter) and result.first:
                one, first = self._pass(name), result.first.courses
                without = self.rulebook.match(one, self.rulebook.filters_that_hold(one, ()) - {result})
                if without is not self.candidate(name).match and all(
                    first.isdisjoint(p.counts_as) for p in self.tally.passes
                ):
                    yield any_of(Needs(other) for other in sorted(first & self.routes.takeable - {name}))

    def planned(self, places: Mapping[str, int]) -> list[Placed]:
        return [(course_of(name), place) for name, place in places.items() if name not in self.context.under_way]

    def are_plainly_met_by(self, names: Iterable[str]) -> bool:
        """Whether these passes meet the open components with no search for where each counts. It can miss that they do."""
        fits: dict[Component, list[Fit]] = defaultdict(list)
        for candidate in [*self.held, *(self.candidate(name) for name in names if name not in self.context.under_way)]:
            for component, fit in self.fits(candidate, standing_in=True):
                fits[component].append(fit)
        ideals = (Ideal(one, sorted(fits[one], key=lambda fit: fit.order), self.tally.unmet) for one in self.components)
        return not any(any(fill_quickly(ideal).missing_by_root.values()) for ideal in ideals)

    def are_met_by(self, places: Mapping[str, int]) -> bool:
        """The audit's own word on a plan. The solver returns none without it."""
        planned = self.planned(places)
        in_time = all(is_kept(self.context, deadline, planned) for deadline in self.deadlines)
        return in_time and not self.context.audit_with(planned).missing

    @cached_property
    def _passed_ids(self) -> frozenset[str]:
        return frozenset(self.context.ids(self.context.done | self.context.taking))

    @cached_property
    def _stand_ins(self) -> dict[str, list[Node]]:
        """By course id, the open fixed leaves that it could help to meet in the place of their own course."""
        found = defaultdict(list)
        for leaf in self.open_leaves:
            others = {*self.routes.stand_ins(leaf.course_id), *named_courses(self.goals[leaf.course_id])}
            for course_id in others - {leaf.course_id}:
                found[course_id].append(leaf)
        return found

    def _stood_in_for(self, course_ids: Iterable[str]) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(leaf for one in sorted(course_ids) for leaf in self._stand_ins.get(one, ())))

    def _stage_of(self, leaf: Node) -> Stage:
        return max((self.tally.passes[at].stage for at in self.tally.claims.get(leaf, ())), default=Stage.MISSING)

    def _pass(self, name: str) -> Pass:
        course_id, earlier = course_of(name), earlier_passes(name)
        one = self.source.supposed(course_id, Stage.PLANNED, credits=self.context.gain(course_id, earlier))
        for position in self.retakes(name):
            held = self.tally.passes[position]
            return held._replace(stage=Stage.PLANNED, meets=one.meets, has_grade=True)
        replaced = (own for substitute, own in self.source.substitutes(0).items() if substitute in one.counts_as)
        return one._replace(counts_as=one.counts_as.union(*replaced), repeat=bool(earlier) or name in self._passed_ids)
