"""Makes a plan cheaper by the measure of `costs.py`, and no longer."""

from collections.abc import Collection
from time import monotonic

from recommendations.engine.planner.costs import KEPT, PEAK, STAYS, Costs
from recommendations.engine.planner.program import PlanProgram
from recommendations.engine.planner.rearranging import Rearrangement
from recommendations.engine.planner.shortlists import shortlist
from recommendations.engine.planner.task import Places, Task

# A repair that is within this much of the lowest cost could not do with one change less.
UNDER_ONE_CHANGE = STAYS - KEPT - 1
# Up to so many courses × terms, the integer program may choose the first term. Larger ones seldom answer in time.
SMALL_PROGRAM = 260
# It has so many seconds, and ends within this share of the lowest cost.
POLISH_SECONDS, POLISH_GAP = 0.06, 0.05


def polished(task: Task, costs: Costs, places: Places, count: int, deadline: float) -> Places:
    """The plan may spread over `count` terms."""
    if not count:
        return places
    courses = shortlist(task, costs, [*places, *costs.kept], count)
    places = _rearranged(task, costs, places, courses, count)
    if _changes_by_choice(task, costs, places, count):
        found = _with_fewest_changes(task, costs, places, courses, count, deadline)
    elif task.first_term_is_open and not costs.kept and len(courses) * count <= SMALL_PROGRAM:
        # The student acts on the first term, and bringing the advised set into it can take more than small steps.
        program = PlanProgram(task, count, courses, costs.of)
        program.level({name: costs.effort(name) for name in courses}, PEAK)
        found, _ = program.solve(min(deadline - monotonic(), POLISH_SECONDS), POLISH_GAP)
    else:
        return places
    if found is None or found == places or not task.is_met_by(found):
        return places
    return min(places, _rearranged(task, costs, found, courses, count), key=costs.total)


def _rearranged(task: Task, costs: Costs, places: Places, spare: Collection[str], count: int) -> Places:
    def is_moved(name: str, place: int) -> bool:
        return costs.kept.get(name, place) != place

    found = Rearrangement(task, places, count, spare, costs.of, costs.effort).improved(is_moved)
    return found if found == places or task.is_met_by(found) else places


def _changes_by_choice(task: Task, costs: Costs, places: Places, count: int) -> bool:
    """Whether the plan drops a kept course that can be taken, or moves one whose term is open to it."""
    return any(
        name not in places or (places[name] != at and at in task.options[name].places and at < count)
        for name, at in costs.kept.items()
        if name in task.options
    )


def _with_fewest_changes(
    task: Task, costs: Costs, places: Places, courses: Collection[str], count: int, deadline: float
) -> Places | None:
    """None where the best plan of fractions of courses shows that `places` is good enough, or time runs out."""
    program = PlanProgram(task, count, courses, costs.of)
    if (shares := program.in_fractions(deadline - monotonic())[0]) is None:
        return None
    lowest = sum(share * costs.of(*placed) for placed, share in shares.items())
    if sum(costs.of(name, place) for name, place in places.items()) <= lowest + UNDER_ONE_CHANGE:
        return None
    # The search takes its gap as a share of the cost.
    return program.solve(deadline - monotonic(), UNDER_ONE_CHANGE / 2 / max(abs(lowest), STAYS))[0]
