"""What the solver suggests for a plan. A proposal changes nothing until `editing.replace` is called with it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from django.db import transaction

from recommendations.advising.intentions.context import StudentContext, required_context_of
from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import Board, board_of
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.wording import sentence


class Goal(StrEnum):
    """The fewest changes that graduate, or the fewest terms: at the full limit, or at the load that the student has managed."""

    REPAIR = "repair"
    FASTEST = "fastest"
    OWN_PACE = "own_pace"


class Change(NamedTuple):
    """`before` is "" for a course that is added, and `after` for one that is taken out."""

    course_id: str
    title: str
    before: str
    after: str
    was_pinned: bool


@dataclass(frozen=True)
class Proposal:
    """`courses` maps ids to terms, for the plan at `version`. Without a `board`, `blockers` say why there is no plan."""

    version: int
    courses: dict[str, str]
    board: Board | None
    changes: list[Change]
    shortest: bool
    blockers: list[str]
    # Whether the plan as it is works, and is no longer than this.
    no_gain: bool = False
    # The further passes of courses that are repeated for credit, each with its term.
    repeats: tuple[tuple[str, str], ...] = ()


def propose(plan: Plan, goal: Goal = Goal.FASTEST) -> Proposal:
    """Pins stay, unless they stand in the way of a repair."""
    context = required_context_of(plan.student)
    planner, title = context.planner, context.records.catalogue.title
    solve = {Goal.REPAIR: planner.repaired, Goal.FASTEST: planner.fastest, Goal.OWN_PACE: planner.at_own_pace}[goal]
    solution, draft = solve(plan), planner.stored_draft(plan)
    if solution.draft is None:
        return Proposal(plan.version, {}, None, [], False, [sentence(problem, title) for problem in solution.blockers])
    courses, checked = dict(solution.draft.courses), planner.check(draft)
    # That a course has been taken or registered as planned is no change.
    open_ids = (checked.places.keys() - checked.context.booked) | {problem.course_id for problem in checked.problems}
    before = {course_id: term for course_id, term in draft.courses.items() if course_id in open_ids}
    changes = [
        Change(
            course_id, title(course_id), before.get(course_id, ""), courses.get(course_id, ""), course_id in draft.pins
        )
        for course_id in sorted({*before, *courses})
        if before.get(course_id) != courses.get(course_id)
    ]
    repeats = solution.draft.repeats
    changes += [Change(c, title(c), term, "", False) for c, term in draft.repeats if (c, term) not in repeats]
    changes += [Change(c, title(c), "", term, False) for c, term in repeats if (c, term) not in draft.repeats]
    changes.sort(key=lambda change: checked.context.place.get(change.after, -1))
    planned = planner.as_it_stands(plan)
    no_gain = (
        goal != Goal.OWN_PACE
        and planned is not None
        and planned.terms <= solution.terms
        and not planner.clashing(draft)
    )
    return Proposal(
        plan.version, courses, board_of(plan, context, solution.draft), changes, solution.shortest, [], no_gain, repeats
    )


@transaction.atomic
def fill(plan: Plan, context: StudentContext | None = None) -> bool:
    """Build a new plan: the student's set, and then the shortest way to graduate at their own pace.

    Where there is no way to graduate, the result is False and the plan holds the set alone.
    """
    context = context or required_context_of(plan.student)
    planner = context.planner
    if context.records.has_advice:
        # A first plan is the main one already, and is empty, so what the student was shown is the suggestion.
        course_set = context.suggestion if plan.is_main else context.course_set
        solution, fallback = planner.completed(plan, course_set), planner.with_first_term(plan, course_set)
    else:
        solution, fallback = planner.at_own_pace(plan), planner.stored_draft(plan)
    editing.store(plan, solution.draft or fallback, context)
    return solution.draft is not None
