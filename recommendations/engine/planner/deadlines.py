"""The degree's deadlines, as places in a plan."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recommendations.engine.degrees.passes import Pass, Stage
from recommendations.engine.degrees.tally import Tally
from recommendations.engine.degrees.tree import Node
from recommendations.engine.planner.context import Placed, PlanContext
from recommendations.engine.planner.problems import Problem, ProblemKind


class Deadline(NamedTuple):
    """The requirement `node` must be met within the first `terms` terms of a plan. That may be none."""

    node: Node
    terms: int


def open_deadlines(context: PlanContext) -> list[Deadline]:
    """Those that the student can only keep by passing planned courses."""
    audit, found = context.audit, []
    for node in audit.rulebook.deadlines:
        if (left := audit.standings.terms_left(0, node)) is not None:
            # A plan that begins with a summer session has a term more than it has semesters.
            session = left > 0 and not context.history.regular[context.history.now]
            found.append(Deadline(node, min(max(left, 0) + session, len(context.terms))))
    return [deadline for deadline in found if not is_kept(context, deadline, ())]


def passes_by(context: PlanContext, deadline: Deadline, planned: Iterable[Placed]) -> list[Pass]:
    """All that the student will have passed by the deadline."""
    source = context.audit.source
    in_time = [name for name, place in planned if place + context.span_of(name) <= deadline.terms]
    ahead = [
        one
        for one in source.ahead(0, in_time)
        if one.stage == Stage.PLANNED or context.under_way.get(one.course_id, 0) <= deadline.terms
    ]
    return source.together(0, source.passed(0), ahead)


def is_kept(context: PlanContext, deadline: Deadline, planned: Iterable[Placed]) -> bool:
    audit = context.audit
    return Tally(audit.rulebook, passes_by(context, deadline, planned), audit.ahead.unmet).meets_alone(deadline.node)


def as_problems(context: PlanContext, deadlines: Iterable[Deadline]) -> Iterator[Problem]:
    history = context.history
    for node, terms in deadlines:
        term = context.terms[terms - 1] if terms else history.calendar.names[max(history.latest, 0)]
        yield Problem(ProblemKind.DEADLINE, term=term, name=node.label)
