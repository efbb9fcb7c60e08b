"""What keeps a task from having any plan, traced back to its causes."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from recommendations.engine.eligibility import Obstacle
from recommendations.engine.expressions import Credits, Needs, Rule, named_courses
from recommendations.engine.planner.checker import Kind, Problem, check
from recommendations.engine.planner.context import TOLERANCE
from recommendations.engine.planner.formulas import rewritten
from recommendations.engine.planner.task import Task

# What other courses can put right.
_CURABLE = (Kind.PREREQUISITES, Kind.COREQUISITES)


def blockers(task: Task) -> list[Problem]:
    """Those that show without a search. Each unreachable course is followed by what it waits for."""
    found = list(_of_pins(task))
    seen = set(task.pins)
    for name, goal in task.goals.items():
        if task.first_place(goal) == inf:
            found += _of_course(task, name, seen, ())
    for name in sorted(task.pins.keys() & task.dead.keys()):
        for rule in task.context.rules(name):
            for other in named_courses(_unreachable(task, rule)):
                found += _of_course(task, other, seen, ())
    for quotas in task.programmes:
        # Requirements that each have enough courses may still have too few between them.
        alone = [problem for quota in quotas for problem in _shortage(task, [quota])]
        found += alone or _shortage(task, [quota for quota in quotas if task.quotas[quota].need])
    return found


def _shortage(task: Task, quotas: list[int]) -> list[Problem]:
    need = sum(task.quotas[quota].need for quota in quotas)
    there = sum(payer.credits for payer in task.payers if not set(payer.quotas).isdisjoint(quotas))
    name = " + ".join(task.quotas[quota].name for quota in quotas)
    return [Problem(Kind.TOO_FEW_CREDITS, name=name, amount=there, limit=need)] if there < need - TOLERANCE else []


def _of_pins(task: Task) -> Iterator[Problem]:
    context, draft = task.context, task.draft
    alone = replace(draft, courses={name: draft.courses[name] for name in draft.pins})
    problems = check(context, alone).problems if draft.pins else []
    for problem in problems:
        if problem.course_id in context.booked:
            continue
        if problem.kind == Kind.OVERLOAD:
            place = context.place[problem.term]
            pinned = tuple(name for name in sorted(draft.pins) if task.pins[name] == place)
            if sum(map(context.credits_of, pinned)) > task.room[place] + TOLERANCE:
                yield replace(problem, others=pinned)
        elif problem.kind not in _CURABLE:
            yield problem
        elif option := task.dead.get(problem.course_id):
            rule, delay = (option.before, 1) if problem.kind == Kind.PREREQUISITES else (option.beside, 0)
            first = task.first_place(rule, delay)
            if first >= len(context.terms):
                yield problem
            elif first > task.pins[problem.course_id]:
                yield replace(problem, kind=Kind.PINNED_TOO_EARLY, name=context.terms[int(first)])


def _of_course(task: Task, name: str, seen: set[str], path: tuple[str, ...]) -> Iterator[Problem]:
    if name in path:
        yield Problem(Kind.LOOP, name, others=path[path.index(name) :])
    if name in seen or name not in task.catalogue.index:
        return
    seen.add(name)
    context = task.context
    if bar := context.barred(name):
        if bar in (Obstacle.NO_ATTEMPTS, Obstacle.EQUIVALENT):
            yield Problem(Kind(bar), name)
        return
    if not context.offered[task.catalogue.index[name]].any():
        yield Problem(Kind.NEVER_OFFERED, name)
    elif context.credits_of(name) > task.draft.limit + TOLERANCE:
        yield Problem(Kind.TOO_LARGE, name, amount=context.credits_of(name), limit=task.draft.limit)
    elif lacking := [left for rule in context.rules(name) if (left := _unreachable(task, rule))]:
        for rule in lacking:
            yield Problem(Kind.OUT_OF_REACH, name, rule=rule)
            for other in named_courses(rule):
                yield from _of_course(task, other, seen, (*path, name))
    else:
        yield Problem(Kind.NEVER_OFFERED, name)


def _unreachable(task: Task, rule: Rule | None) -> Rule | None:
    def left(leaf: Needs | Credits) -> Rule | None:
        return leaf if task.first_place(task.routes.asks(leaf), 1) >= len(task.room) else None

    return rewritten(rule, left)
