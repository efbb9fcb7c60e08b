"""The shortest plan that can be found without the integer program. Mostly no plan is shorter."""

from recommendations.engine.planner.costs import Costs
from recommendations.engine.planner.greedy import greedy
from recommendations.engine.planner.rearranging import Rearrangement
from recommendations.engine.planner.shortlists import some_of_each_kind
from recommendations.engine.planner.task import Places, Task

# While a plan is squeezed, a credit in its last term costs more than anything else can gain.
LAST_TERM = 100.0


def quick_plan(task: Task, costs: Costs) -> Places | None:
    """It builds on the plan that is to be kept, unless starting afresh saves a term."""
    best = None
    for kept in [costs.kept, {}] if costs.kept.keys() - task.pins.keys() else [{}]:
        found = greedy(task, costs.per_credit, kept)
        while found and task.length(found) > task.fewest_terms:
            if (shorter := _squeezed(task, costs, found, keeping=bool(kept))) is None:
                break
            found = shorter
        if found is not None and (best is None or task.length(found) < task.length(best)):
            best = found
        if best is not None and task.length(best) <= task.fewest_terms:
            break
    return best


def _squeezed(task: Task, costs: Costs, places: Places, keeping: bool) -> Places | None:
    """A shorter plan, if filling the gaps of the earlier terms empties the last."""
    count = task.length(places)

    def is_last(name: str, place: int) -> bool:
        return place + task.options[name].span == count

    def price(name: str, place: int) -> float:
        load = task.options[name].load
        if is_last(name, place):
            return LAST_TERM * (1 + load)
        # Credits are worth more the earlier they come, so that gaps move towards the end and add up there.
        return costs.of(name, place) if keeping else load * (place - count) / count

    found = Rearrangement(task, places, count, some_of_each_kind(task, costs, places), price).improved(is_last)
    if task.length(found) == count:
        return None
    # Filling gaps may have added more than the degree needs.
    found = Rearrangement(task, found, task.length(found), (), costs.of).improved()
    return found if task.is_met_by(found) else None
