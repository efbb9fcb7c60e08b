"""The pace of a plan, beside the other paces that the student could choose."""

from typing import NamedTuple

from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.plans.boards import Board


class Paces(NamedTuple):
    """In credits a term: the plan's heaviest term, and the load that the student has managed."""

    planned: float
    managed: float
    # The term in which the student could graduate with every term filled up to the limit, if that is sooner.
    fastest_graduation: str | None
    # Whether a term after the first is heavier than `managed`.
    is_demanding: bool


def paces_of(board: Board, context: StudentContext) -> Paces | None:
    """None unless the plan graduates, and takes more than one term to do so."""
    if not board.graduation or board.semesters < 2:
        return None
    loads, managed, sooner = board.check.loads, context.records.pace, None
    if context.planner.pace(board.plan) < board.limit:
        fastest = context.planner.fastest_length(board.plan)
        sooner = fastest.last_term if fastest.draft and fastest.terms < board.semesters else None
    return Paces(max(loads), managed, sooner, max(loads[1:]) > managed)
