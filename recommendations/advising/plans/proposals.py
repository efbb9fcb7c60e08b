"""What the solver suggests for a plan. A proposal changes nothing until `editing.replace` is called with it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import Board, board_of
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.wording import sentence

if TYPE_CHECKING:
    from recommendations.advising.plans.situation import Situation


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


def propose(plan: Plan, repair: bool = False, situation: "Situation | None" = None) -> Proposal:
    """The fastest plan around the pins or, with `repair`, the one that graduates with the fewest changes."""
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.planner import solver

    situation = situation or Situation(plan.student)
    outlook, title, draft = situation.outlook, situation.catalogue.title, situation.draft(plan)
    solution = (solver.repair if repair else solver.solve)(outlook, draft, situation.tastes)
    if solution.draft is None:
        return Proposal(plan.version, {}, None, [], False, [sentence(problem, title) for problem in solution.blockers])
    courses, checked = dict(solution.draft.courses), situation.check(plan)
    # That a course has been taken or registered as planned is no change.
    open_ids = (checked.places.keys() - outlook.booked) | {problem.course_id for problem in checked.problems}
    before = {course_id: term for course_id, term in draft.courses.items() if course_id in open_ids}
    changes = [
        Change(
            course_id, title(course_id), before.get(course_id, ""), courses.get(course_id, ""), course_id in draft.pins
        )
        for course_id in sorted({*before, *courses})
        if before.get(course_id) != courses.get(course_id)
    ]
    changes.sort(key=lambda change: outlook.place.get(change.after, -1))
    board, no_gain = (
        board_of(plan, situation, solution.draft),
        checked.graduates and len(checked.loads) <= solution.terms,
    )
    return Proposal(plan.version, courses, board, changes, solution.shortest, [], no_gain)


def fill(plan: Plan, situation: "Situation | None" = None) -> Proposal:
    """Make a new plan the fastest one, if there is any."""
    proposal = propose(plan, situation=situation)
    if proposal.board:
        editing.replace(plan, proposal.courses, proposal.version, situation)
    return proposal
