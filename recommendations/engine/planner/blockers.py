"""What keeps a task from having any plan, traced back to its causes."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from recommendations.engine.degrees.allocation import Allocation, Ideal, allocate
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Node
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.expressions import Expression, Leaf, named_courses
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.checker import check
from recommendations.engine.planner.deadlines import as_problems, is_kept
from recommendations.engine.planner.formulas import rewritten
from recommendations.engine.planner.problems import Problem, ProblemKind
from recommendations.engine.planner.task import Task

# What other courses can put right.
_CURABLE = (ProblemKind.PREREQUISITES, ProblemKind.COREQUISITES)


def blockers(task: Task) -> list[Problem]:
    """Those that show without a search. Each unreachable course is followed by what it waits for."""
    found = list(_of_pins(task))
    seen = set(task.pins)
    for name, goal in task.goals.items():
        if task.first_place(goal) == inf:
            found += _of_course(task, name, seen, ())
            found = found or [_unmet(task, name)]
    for name in sorted(task.pins.keys() & task.dead.keys()):
        for rule in task.context.rules(name):
            for other in named_courses(_unreachable(task, rule)):
                found += _of_course(task, other, seen, ())
    earliest = task.needs.planned({name: option.places[0] for name, option in task.options.items()})
    late = (deadline for deadline in task.deadlines if not is_kept(task.context, deadline, earliest))
    return found or list(as_problems(task.context, late))


def shortages(task: Task) -> list[Problem]:
    """The requirements that all reachable courses together would not meet."""
    needs, found = task.needs, list[Problem]()
    if task.target:
        return found
    names = [name for name in task.options if name not in task.context.under_way]
    for component, fits in needs.fits_by_component([*needs.held, *map(needs.candidate, names)]).items():
        at_best = Ideal(component, fits, needs.tally.unmet)
        # Whether a required course can be had is for `blockers` to say.
        if any(leaf in needs.open_leaves for leaf in component.leaves):
            continue
        if short := [root for root in component.roots if at_best.missing(root)]:
            found += [_shortage(task, at_best, [root]) for root in short]
        elif (shared := allocate(component, fits, needs.tally.unmet)).exact and any(shared.missing_by_root.values()):
            # Requirements that each have enough courses may still have too few between them.
            found.append(_shortage(task, shared, [root for root in component.roots if not root.total]))
    return found


def _shortage(task: Task, allocation: Allocation, roots: list[Node]) -> Problem:
    name = " + ".join(dict.fromkeys(root.label for root in roots))
    if any(root.unit != Unit.CREDITS or root.minimums for root in roots):
        return Problem(ProblemKind.RULE_UNMET, name=name)
    need = sum(task.needs.tally.missing[root] for root in roots)
    return Problem(
        ProblemKind.TOO_FEW_CREDITS, name=name, amount=max(need - sum(map(allocation.missing, roots)), 0), limit=need
    )


def _unmet(task: Task, course_id: str) -> Problem:
    labels = (leaf.label for leaf in task.needs.open_leaves if leaf.course_id == course_id)
    return Problem(ProblemKind.RULE_UNMET, course_id, name=next(labels, course_id))


def _of_pins(task: Task) -> Iterator[Problem]:
    context, draft = task.context, task.draft
    alone = replace(draft, courses={name: draft.courses[name] for name in draft.pins}, repeats=())
    problems = check(context, alone).of_courses if draft.pins else []
    for problem in problems:
        if problem.course_id in context.under_way:
            continue
        if problem.kind == ProblemKind.OVERLOAD:
            place = context.place[problem.term]
            pinned = tuple(name for name in sorted(draft.pins) if task.pins[name] == place)
            if sum(map(context.load_of, pinned)) > task.room[place] + TOLERANCE:
                yield replace(problem, others=pinned)
        elif problem.kind not in _CURABLE:
            yield problem
        elif option := task.dead.get(problem.course_id):
            passed = problem.kind == ProblemKind.PREREQUISITES
            first = task.first_place(option.before if passed else option.beside, passed)
            if first >= len(context.terms):
                yield problem
            elif first > task.pins[problem.course_id]:
                yield replace(problem, kind=ProblemKind.PINNED_TOO_EARLY, name=context.terms[int(first)])


def _of_course(task: Task, name: str, seen: set[str], path: tuple[str, ...]) -> Iterator[Problem]:
    if name in path:
        yield Problem(ProblemKind.LOOP, name, others=path[path.index(name) :])
    if name in seen or name not in task.catalogue.index:
        return
    seen.add(name)
    context = task.context
    if bar := context.barred(name):
        if bar in (Obstacle.NO_ATTEMPTS, Obstacle.EQUIVALENT, Obstacle.PRECLUDED):
            yield Problem(ProblemKind(bar), name)
        return
    if not context.offered[task.catalogue.index[name]].any():
        yield Problem(ProblemKind.NEVER_OFFERED, name)
    elif context.load_of(name) > task.draft.limit + TOLERANCE:
        yield Problem(ProblemKind.TOO_LARGE, name, amount=context.load_of(name), limit=task.draft.limit)
    elif lacking := [left for rule in context.rules(name) if (left := _unreachable(task, rule))]:
        for rule in lacking:
            yield Problem(ProblemKind.OUT_OF_REACH, name, rule=rule)
            for other in named_courses(rule):
                yield from _of_course(task, other, seen, (*path, name))
    else:
        yield Problem(ProblemKind.NEVER_OFFERED, name)


def _unreachable(task: Task, rule: Expression | None) -> Expression | None:
    def left(leaf: Leaf) -> Expression | None:
        return leaf if task.first_place(task.routes.asks(leaf), passed=True) >= len(task.room) else None

    return rewritten(rule, left)
