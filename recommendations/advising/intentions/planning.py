"""The planner, set up with one student's records and intentions. Pages reach the solver only through this."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from django.utils.functional import cached_property

from recommendations.advising.intentions.records import StudentRecords
from recommendations.advising.intentions.stated import Intentions
from recommendations.advising.plans.models import Plan
from recommendations.engine.curricula import Curriculum
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.planner import solver
from recommendations.engine.planner.checker import Check, check
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.costs import PlanPreferences
from recommendations.engine.planner.solver import Solution
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.weeks import WeekPlanner, WeekWishes
from recommendations.runs import stored_advice

# The run's share in a course's worth. The rest is how common the course is in the programme.
RANKED = 0.6
# The time limit of an answer that is only a part of a page.
ASIDE_SECONDS = 0.25
# Where no plan exists at a pace, this many times the pace is tried before the full limit.
FASTER = 1.5
# After this many plans whose first term clashes, the courses that fit are taken as that term.
CLASH_ROUNDS = 3


class Planner:
    """A `plan` of None is one that has not been started."""

    def __init__(self, records: StudentRecords, intentions: Intentions) -> None:
        self.records, self.intentions = records, intentions
        self.context, self.term = records.eligibility, records.term

    @cached_property
    def week(self) -> WeekPlanner:
        """A pin on a section that has filled up since, or moved into blocked hours, gives way to the other sections."""
        records, wishes = self.records, self.intentions.week
        sections = (records.timetable.section(*pin) for pin in wishes.pinned)
        pinned = {
            section.key
            for section in sections
            if section and records.registrations.left_in_section(section) >= 1 and not wishes.blocks(section)
        }
        return records.worked_out(_week_of, records, replace(wishes, pinned=pinned))

    def context_for(self, draft: Draft) -> PlanContext:
        """A plan supposes a retake on the student's word. The run's estimate counts only once they have acted on it."""
        records = self.records
        planned = {course_id for course_id, term in draft.courses.items() if term in self.context.place}
        acted_on = planned | self.intentions.kept_out | records.expectations.stated.keys()
        return records.supposing_retakes([course_id for course_id in records.retakes if course_id in acted_on])

    def stored_draft(self, plan: Plan | None) -> Draft:
        if plan is None:
            return Draft(self.records.limit)
        entries, own_limit = list(plan.courses.all()), plan.max_credits
        return Draft(
            min(own_limit, self.records.stated_limit or own_limit) if own_limit else self.records.limit,
            {entry.course_id: entry.term for entry in entries},
            frozenset(entry.course_id for entry in entries if entry.pinned),
            frozenset(plan.terms_off),
            repeats=tuple(map(tuple, plan.repeats)),
        )

    def draft(self, plan: Plan | None) -> Draft:
        """The plan without the courses that are `held_back`."""
        stored = self.stored_draft(plan)
        return self._refusing(_without(stored, self.held_back(plan, stored)))

    def held_back(self, plan: Plan | None, stored: Draft) -> list[str]:
        """Courses of the first term that have been kept out of it since. Only the student changes a plan, so it stores them.

        The student's own refusals hold for the main plan alone, as other plans are there to try things out.
        """
        kept_out = self.intentions.kept_out if plan and plan.is_main else self.intentions.excluded
        named = sorted(c for c in kept_out if stored.courses.get(c) == self.term)
        return [c for c in named if c in self.records.catalogue.index and not self.records.expected.barred(c)]

    def check(self, draft: Draft) -> Check:
        return self.records.worked_out(check, self.context_for(draft), draft)

    def first_term(self, plan: Plan) -> list[str]:
        """The courses that are still to take in the plan's first term, registered ones aside."""
        return self._first_term(self.check(self.draft(plan)))

    def with_first_term(self, plan: Plan | None, course_ids: Collection[str]) -> Draft:
        """The plan with these courses in place of those of its first term."""
        stored = self.stored_draft(plan)
        retakes = [c for c in self.records.expectations.current if stored.courses.get(c) == self.term]
        draft = _without(stored, [*self._first_term(self.check(stored)), *retakes, *course_ids])
        return replace(
            draft,
            courses={**draft.courses, **dict.fromkeys(course_ids, self.term)},
            pins=draft.pins | {*course_ids}.intersection(self.intentions.pins),
            repeats=tuple((c, t) for c, t in stored.repeats if t != self.term and c in (*draft.courses, *course_ids)),
        )

    def as_it_stands(self, plan: Plan) -> Solution | None:
        """None unless the plan graduates."""
        draft = self.draft(plan)
        checked = self.check(draft)
        if not checked.graduates or self.held_back(plan, self.stored_draft(plan)):
            return None
        term = self.last_term(checked)
        return Solution(draft, term, self.context.place[term] + 1 if term else 0)

    def last_term(self, checked: Check) -> str | None:
        """When a plan that graduates does so. Once nothing is missing, optional courses do not put that off."""
        count = (
            len(checked.loads)
            if checked.context.audit.lacks_courses
            else max(self.context.under_way.values(), default=0)
        )
        return self.context.terms[count - 1] if count else None

    def pace(self, plan: Plan | None) -> float:
        """The most credits that the solver puts into a term after the first.

        That is the student's own limit for the plan. Without one it is the load that they have managed, or the heaviest
        later term that they have planned.
        """
        draft = self.draft(plan)
        if plan and plan.max_credits:
            return draft.limit
        return min(draft.limit, max([self.records.pace, *self.check(draft).loads[1:]]))

    def completed(
        self, plan: Plan | None, course_ids: Collection[str], shorten: bool = True, polish: bool = True
    ) -> Solution:
        """A plan to graduation at the plan's pace, whose first term is these courses. Later terms change little.

        Without `polish`, only the length matters.
        """
        wanted = self.with_first_term(plan, course_ids)
        pins = wanted.pins.union(course_ids)
        closed = self._refusing(_without(replace(wanted, pins=pins), self.intentions.avoided - pins))
        context = self.context_for(wanted)

        def attempt(draft: Draft) -> Solution:
            if draft.courses.keys() <= draft.pins:
                return solver.solve(context, draft, self.preferences, first_term_closed=True, polish=polish)
            return solver.repair(
                context, draft, self.preferences, first_term_closed=True, shorten=shorten, polish=polish
            )

        solution = _from_pace(self.pace(plan), closed, attempt)
        if solution.draft is None:
            return solution
        found = replace(solution.draft, pins=solution.draft.pins & wanted.pins)
        if context.audit.lacks_courses:
            return replace(solution, draft=found)
        return Solution(found, self.last_term(self.check(found)), max(context.under_way.values(), default=0))

    def lengths(self, sets: list[list[str]]) -> list[Solution]:
        """For a student without a plan: where `completed` would end after each set. Comparing them at once is quicker."""
        if self.records.retakes:
            return [self.completed(None, chosen, polish=False) for chosen in sets]
        found = solver.after_each(self.context, self._refusing(Draft(self.pace(None))), sets, solver.SECONDS)
        pairs = zip(found, sets, strict=True)
        return [one if one.draft else self.completed(None, chosen, polish=False) for one, chosen in pairs]

    def length(self, plan: Plan) -> int:
        """The number of terms up to the plan's last course."""
        return len(self.check(self.draft(plan)).loads)

    def in_programmes(
        self, plan: Plan | None, curricula: Sequence[Curriculum], first_term: Collection[str] | None
    ) -> Solution:
        """The shortest way through these programmes, with the plan's pace, terms off and retakes.

        Without a `first_term`, the solver chooses that too.
        """
        draft = self.with_first_term(plan, first_term or ())
        context = self.context_for(draft).following(curricula)
        courses = dict.fromkeys(first_term or (), self.term)
        fresh = self._refusing(Draft(draft.limit, courses, frozenset(courses), draft.off))
        solve = partial(solver.solve, context, first_term_closed=first_term is not None, polish=False)
        return _from_pace(self.pace(plan), fresh, solve)

    def is_spread_out(self, plan: Plan) -> bool:
        """Whether the plan graduates later than its first term, pins and pace require."""
        draft = self.draft(plan)
        checked = self.check(draft)
        closed = replace(draft, limit=self.pace(plan), pins=draft.pins.union(self._first_term(checked)))
        shortest = solver.solve(checked.context, closed, first_term_closed=True, polish=False, seconds=ASIDE_SECONDS)
        return checked.graduates and shortest.draft is not None and shortest.terms < len(checked.loads)

    def at_own_pace(self, plan: Plan) -> Solution:
        """The shortest plan around the pins, at the load that the student has managed."""
        draft = self.draft(plan)
        pace = max([self.records.pace, *self._pinned_loads(draft)])
        return _from_pace(pace, draft, lambda paced: self._attendable(paced, solver.solve))

    def fastest(self, plan: Plan) -> Solution:
        """The shortest plan around the pins, with every term filled up to the limit."""
        return self._attendable(self.draft(plan), solver.solve)

    def fastest_length(self, plan: Plan) -> Solution:
        return self._attendable(self.draft(plan), partial(solver.solve, polish=False, seconds=ASIDE_SECONDS))

    def repaired(self, plan: Plan) -> Solution:
        """The plan that graduates with the fewest changes, and with no term heavier than its pace or its first term."""
        draft = self.draft(plan)
        pace = max([self.pace(plan), *self.check(draft).loads[:1]])
        return _from_pace(pace, draft, lambda paced: self._attendable(paced, solver.repair))

    def clashing(self, draft: Draft) -> list[str]:
        """The courses of the first term that have no place in its week. Pinned ones stay first, and then the run's set."""
        if not self.week.timetable:
            return []
        rank = {course_id: place for place, course_id in enumerate(self.records.rows)}
        first = self._first_term(self.check(draft))
        first.sort(key=lambda c: (c not in draft.pins, c not in self.records.run_set, rank.get(c, len(rank))))
        kept = fitting(self.week, first)
        return [course_id for course_id in first if course_id not in kept]

    def route_to(self, course_id: str) -> Solution:
        """The shortest way to take a course. It has no courses for one that is done, in progress or registered."""
        draft = self.draft(None)
        draft, context = replace(draft, avoided=draft.avoided - {course_id}), self.context_for(draft)
        if context.barred(course_id) not in (None, Obstacle.NO_ATTEMPTS, Obstacle.EQUIVALENT):
            return Solution(draft)
        if not self.records.stated_limit:
            draft = replace(draft, limit=max(draft.limit, self.context.credits_of(course_id)))
        return solver.solve(context, draft, self.preferences, target=course_id, seconds=ASIDE_SECONDS)

    @cached_property
    def preferences(self) -> PlanPreferences:
        """The run scores what can be taken next. How common a course is in the programme speaks for later ones too."""
        records = self.records
        common, difficulty = stored_advice.uptake_in(records.programme, records.run) if records.run else ({}, {})
        worth = {course_id: (1 - RANKED) * share for course_id, share in common.items()}
        # A missing score is NaN.
        scores = {course_id: row["score"] for course_id, row in records.rows.items() if row["score"] > 0}
        best = max(scores.values(), default=1)
        for course_id, score in scores.items():
            worth[course_id] = worth.get(course_id, 0) + RANKED * (score / best) ** 0.5
        advised = {course_id for course_id, row in records.rows.items() if row["in_set"]}
        return PlanPreferences(worth, difficulty, advised)

    def _attendable(self, draft: Draft, solve: Callable[..., Solution]) -> Solution:
        """The solver knows no hours, so the courses that it puts into a clash are postponed, and it is asked again."""
        context = self.context_for(draft)
        for _ in range(CLASH_ROUNDS):
            solution = solve(context, draft, self.preferences)
            if solution.draft is None or not (clashing := self.clashing(solution.draft)):
                return solution
            draft = replace(_without(draft, clashing), postponed=draft.postponed.union(clashing))
            first = [c for c in self._first_term(self.check(solution.draft)) if c not in clashing]
        closed = replace(
            draft, courses={**draft.courses, **dict.fromkeys(first, self.term)}, pins=draft.pins.union(first)
        )
        return solve(context, closed, self.preferences, first_term_closed=True)

    def _refusing(self, draft: Draft) -> Draft:
        return replace(draft, postponed=frozenset(self.intentions.kept_out), avoided=frozenset(self.intentions.avoided))

    def _pinned_loads(self, draft: Draft) -> list[float]:
        return self.check(_without(draft, draft.courses.keys() - draft.pins)).loads

    def _first_term(self, checked: Check) -> list[str]:
        return [c for c, place in checked.places.items() if place == 0 and c not in self.context.booked]


def _week_of(records: StudentRecords, wishes: WeekWishes) -> WeekPlanner:
    return WeekPlanner.of(records.eligibility.history, 0, wishes, records.registrations)


def _without(draft: Draft, course_ids: Collection[str]) -> Draft:
    courses = {course_id: term for course_id, term in draft.courses.items() if course_id not in course_ids}
    repeats = tuple(repeat for repeat in draft.repeats if repeat[0] in courses)
    return replace(draft, courses=courses, pins=draft.pins.intersection(courses), repeats=repeats)


def _from_pace(pace: float, draft: Draft, attempt: Callable[[Draft], Solution]) -> Solution:
    """A slow pace may leave no room for a large course, or need too many terms. Faster ones are then tried."""
    for limit in sorted({min(pace, draft.limit), min(FASTER * pace, draft.limit), draft.limit}):
        solution = attempt(replace(draft, limit=limit))
        if solution.draft:
            return replace(solution, draft=replace(solution.draft, limit=draft.limit))
    return solution
