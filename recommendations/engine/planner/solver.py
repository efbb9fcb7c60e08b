"""Plans with the fewest terms: to graduation, or to one course."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from time import monotonic

# Loaded before any clock starts, so that a process's first plan has as much time as the others.
import scipy.optimize  # noqa: F401

from recommendations.engine.degrees.academic import StandingStatus
from recommendations.engine.planner.blockers import blockers, shortages
from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import MAX_TERMS, Draft, PlanContext
from recommendations.engine.planner.costs import Costs, PlanPreferences
from recommendations.engine.planner.deadlines import as_problems
from recommendations.engine.planner.degree import DegreeNeeds
from recommendations.engine.planner.greedy import greedy
from recommendations.engine.planner.polishing import polished
from recommendations.engine.planner.problems import Problem, ProblemKind
from recommendations.engine.planner.program import PlanProgram
from recommendations.engine.planner.quick import quick_plan
from recommendations.engine.planner.routes import course_of, earlier_passes, repeat_name
from recommendations.engine.planner.shortlists import shortlist, with_what_rules_name, without_spares
from recommendations.engine.planner.suppositions import averages_out_of_reach
from recommendations.engine.planner.task import Places, Sample, Task

SECONDS = 0.7
# These searches end within such a share of the lowest cost. Proving the last few hundredths takes ten times as long.
TRIM_GAP, GOALS_GAP = 0.01, 0.05
# HiGHS does not watch the clock while it sets up, so it gets no more courses × terms than it can take in in time.
CELLS_A_SECOND = 10_000
NO_PREFERENCES = PlanPreferences()
# A page asks several questions about one student, and their next page asks more.
_needs_of = lru_cache(maxsize=200)(DegreeNeeds)


@dataclass(frozen=True)
class Solution:
    """A plan, or what blocks one. `shortest` is False where time ran out before shorter plans were ruled out.

    `last_term` is None where nothing is left to take. Registered courses count, but `draft` does not list them.
    """

    draft: Draft | None
    last_term: str | None = None
    terms: int = 0
    shortest: bool = True
    blockers: list[Problem] = field(default_factory=list)


def solve(
    context: PlanContext,
    draft: Draft,
    preferences: PlanPreferences = NO_PREFERENCES,
    *,
    target: str | None = None,
    keep: bool = False,
    shorten: bool = False,
    first_term_closed: bool = False,
    polish: bool = True,
    seconds: float = SECONDS,
) -> Solution:
    """The shortest plan to graduation, or to the course `target`, with the pins, terms off and limit of `draft`.

    With `keep`, the rest of `draft` changes as little as it can, and the plan is not made shorter than it is unless
    `shorten` is set. With `first_term_closed`, the first term holds its pins and nothing else, even above the limit.
    Without `polish`, only the length matters.
    """
    deadline = monotonic() + seconds
    if not target and not context.audit.curricula:
        return Solution(None, blockers=[Problem(ProblemKind.NO_CURRICULUM)])
    if not target and context.audit.academic.status == StandingStatus.BARRED:
        return Solution(None, blockers=[Problem(ProblemKind.BARRED)])
    needs, ahead = _needs_of(context), _places_ahead(context, draft)
    draft = replace(draft, pins=frozenset(name for name in draft.pins if ahead.get(name, -1) >= 0))
    kept = {name: at for name, at in ahead.items() if keep and (name in draft.pins or name not in draft.avoided)}
    costs = Costs(context, preferences, kept, draft.avoided)
    stated = partial(
        Task, needs, draft, preferences.worth, target=target, first_term_closed=first_term_closed, extra=kept
    )
    task, places, settled = _searched(stated, Sample.WIDE if polish else Sample.NARROW, costs, deadline)
    if places is None:
        return Solution(
            None, blockers=blockers(task) or shortages(task) or _last_resort(task, costs, settled, deadline)
        )
    if polish:
        count = task.length(places) if shorten else max(task.length(places), max(kept.values(), default=-1) + 1)
        places = polished(task, costs, places, count, deadline)
    if not target and (too_low := list(averages_out_of_reach(context, needs.planned(places)))):
        return Solution(None, blockers=too_low)
    count = task.length(places)
    terms = {name: context.terms[place] for name, place in sorted(places.items()) if name not in context.under_way}
    courses = {name: term for name, term in terms.items() if not earlier_passes(name)}
    repeats = tuple((course_of(name), term) for name, term in terms.items() if earlier_passes(name))
    found = replace(draft, courses=courses, repeats=repeats)
    return Solution(found, context.terms[count - 1] if count else None, count, settled)


def _places_ahead(context: PlanContext, draft: Draft) -> Places:
    """The draft's passes that are still to take, at -1 where their term is over."""
    if not draft.courses and not draft.repeats:
        return {}
    checked = check(context, draft)
    takeable = (name for name in sorted(draft.courses) if name in context.catalogue.index and not context.barred(name))
    found = {name: checked.places.get(name, -1) for name in takeable}
    for number, (course_id, place) in enumerate(checked.repeats):
        earlier = 1 + sum(other == course_id for other, _ in checked.repeats[:number])
        found[repeat_name(course_id, earlier)] = place
    return found


def _searched(
    stated: Callable[..., Task], sample: Sample, costs: Costs, deadline: float
) -> tuple[Task, Places | None, bool]:
    """The first statement of the task that has a plan, with what `_shortest` found for it.

    It tries a sample of the electives, then all of them, then counts on what the records leave open, and last allows
    the courses that the student avoids.
    """
    task = stated(sample=sample)
    if task.sampled:
        if (places := _at_the_bound(task, costs)) is not None:
            return task, places, True
        task = stated()
    places, settled = _shortest(task, costs, deadline)
    if places is None and task.tightened:
        task = stated(cautious=False)
        places, settled = _shortest(task, costs, deadline)
    if places is None and task.left_out:
        return _searched(partial(stated, avoiding=False), sample, costs, deadline)
    return task, places, settled


def after_each(context: PlanContext, draft: Draft, sets: Sequence[Collection[str]], seconds: float) -> list[Solution]:
    """For each set, the shortest plan whose first term holds just that. `draft` gives the limit and later terms off."""
    first = context.terms[0]
    if not context.audit.lacks_courses:
        # Optional courses do not put graduation off.
        sets = [()] * len(sets)
    found: dict[frozenset[str], Solution] = {}
    by_size = sorted(dict.fromkeys(map(frozenset, sets)), key=len)
    for pins in [*by_size[:1], *reversed(by_size[1:])]:
        asked = replace(
            draft, courses=dict.fromkeys(sorted(pins), first), pins=pins, off=draft.off - {first}, repeats=()
        )
        # Taking more now delays nothing. So a plan for a part of this set serves for all of it, and is the shortest if
        # a larger set does no better.
        known = (_extended(context, found[part], asked) for part in found if part < pins)
        best = min(filter(None, known), key=lambda solution: solution.terms, default=None)
        bound = max((s.terms for whole, s in found.items() if whole > pins and s.shortest), default=0)
        if best and best.terms <= bound:
            found[pins] = replace(best, shortest=True)
            continue
        own = solve(context, asked, first_term_closed=True, polish=False, seconds=seconds)
        found[pins] = best if best and (own.draft is None or best.terms < own.terms) else own
    return [found[frozenset(chosen)] for chosen in sets]


def _extended(context: PlanContext, solution: Solution, asked: Draft) -> Solution | None:
    """`solution` with the courses of `asked` added or brought forward, if that keeps the rules."""
    if solution.draft is None:
        return None
    draft = replace(asked, courses={**solution.draft.courses, **asked.courses}, repeats=solution.draft.repeats)
    checked = check(context, draft)
    if not checked.graduates or not checked.loads:
        return None
    return Solution(draft, context.terms[len(checked.loads) - 1], len(checked.loads), shortest=False)


def repair(
    context: PlanContext,
    draft: Draft,
    preferences: PlanPreferences = NO_PREFERENCES,
    seconds: float = SECONDS,
    *,
    first_term_closed: bool = False,
    shorten: bool = False,
    polish: bool = True,
) -> Solution:
    """The plan nearest to `draft` that graduates. Pins that stand in the way are let go, except in a closed first term.

    With `shorten`, the fewest terms come first and the fewest changes second. Without `polish`, only the length matters.
    """
    deadline = monotonic() + seconds
    firm = {name for name in draft.pins if first_term_closed and draft.courses[name] == context.terms[0]}
    nearest = partial(solve, keep=True, shorten=shorten, first_term_closed=first_term_closed, polish=polish)
    while True:
        solution = nearest(context, draft, preferences, seconds=deadline - monotonic())
        named = {name for problem in solution.blockers for name in (problem.course_id, *problem.others)} - firm
        if not named & draft.pins:
            return solution
        draft = replace(draft, pins=draft.pins - named)


def _at_the_bound(task: Task, costs: Costs) -> Places | None:
    """A greedy plan, if no electives beyond the task's sample could make it shorter."""
    if task.fewest_terms > MAX_TERMS or not task.can_fill(int(task.fewest_terms)) or blockers(task):
        return None
    found = quick_plan(task, costs)
    return found if found is not None and task.length(found) <= task.fewest_terms else None


def _shortest(task: Task, costs: Costs, deadline: float) -> tuple[Places | None, bool]:
    """The shortest plan found, and whether all shorter ones are ruled out."""
    if task.fewest_terms > MAX_TERMS or blockers(task):
        return None, True
    best, low = quick_plan(task, costs), int(task.fewest_terms)
    if best is None:
        if shortages(task):
            return None, True
        # The quick plan may have chosen a way to a goal that cannot be gone, such as corequisites that overfill a term.
        goals, settled = _goals_placed(task, deadline)
        if goals is None and settled:
            return None, True
        best = greedy(task, costs.per_credit, goals) if goals else None
    while low < (high := MAX_TERMS + 1 if best is None else task.length(best)):
        # Programs grow with their terms, so without a plan the search works upwards.
        count = min(low + 2, MAX_TERMS) if best is None else (low + high) // 2
        found, settled = _any_within(task, costs, count, list(best or ()), deadline)
        if found is not None:
            if not task.is_met_by(found := _trimmed(task, found, costs, deadline)):
                return best, False
            best = found
        elif settled:
            low = count + 1
        else:
            return best, False
    return best, True


def _goals_placed(task: Task, deadline: float) -> tuple[Places | None, bool]:
    """The goals and pins alone, as early as they can be. Without the electives, that is quick to find or to rule out."""
    courses = with_what_rules_name(task, task.pins)
    program = PlanProgram(task, MAX_TERMS, courses, lambda name, place: MAX_TERMS + place, goals_alone=True)
    return program.solve((deadline - monotonic()) / 2, GOALS_GAP)


def _any_within(task: Task, costs: Costs, count: int, start: list[str], deadline: float) -> tuple[Places | None, bool]:
    """Any plan of at most `count` terms. Two cheap questions mostly spare the search over all courses."""
    if monotonic() >= deadline:
        return None, False
    likely = shortlist(task, costs, [*start, *task.pins], count)
    enough = without_spares(task, count)
    is_all, program = likely >= enough, None
    if not is_all and len(enough) * count <= CELLS_A_SECOND * (deadline - monotonic()):
        program = PlanProgram(task, count, enough)
        # If not even fractions of courses would do, there is no plan, and that is far quicker to tell.
        shares, settled = program.in_fractions(deadline - monotonic())
        if shares is None and settled:
            return None, True
    found, settled = PlanProgram(task, count, likely).solve(deadline - monotonic())
    if found is not None or is_all:
        return found, settled
    return program.solve(deadline - monotonic()) if program else (None, False)


def _trimmed(task: Task, places: Places, costs: Costs, deadline: float) -> Places:
    """A search for any plan takes courses freely. This leaves out those that the plan can do without."""
    program = PlanProgram(task, task.length(places), places, costs.of, only=places)
    # It is all but settled by presolving, so it is allowed a moment even when time is up.
    found, _ = program.solve(max(deadline - monotonic(), 0.05), TRIM_GAP)
    return places if found is None else found


def _last_resort(task: Task, costs: Costs, settled: bool, deadline: float) -> list[Problem]:
    """No one course or requirement is to blame, so it is the pins together, the deadlines, or all of it."""
    loosened = partial(Task, task.needs, worth=task.worth, target=task.target, cautious=False, avoiding=False)
    if task.draft.pins and _shortest(loosened(replace(task.draft, pins=frozenset())), costs, deadline)[0] is not None:
        return [Problem(ProblemKind.PINS, others=tuple(sorted(task.draft.pins)))]
    if task.deadlines and settled and task.fewest_terms <= MAX_TERMS:
        return list(as_problems(task.context, task.deadlines))
    return [
        Problem(ProblemKind.TOO_LONG, amount=MAX_TERMS, limit=task.draft.limit)
        if settled
        else Problem(ProblemKind.OUT_OF_TIME)
    ]
