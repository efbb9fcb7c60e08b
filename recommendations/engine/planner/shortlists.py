"""The few of a task's courses that are worth a closer look."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nsmallest

from recommendations.engine.expressions import named_courses
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.costs import Costs
from recommendations.engine.planner.task import Places, Task

# A shortlist has this many times the credits that a requirement still needs.
SHORTLIST = 1.5
OF_EACH_KIND = 2


def shortlist(task: Task, costs: Costs, start: list[str], count: int) -> set[str]:
    """The courses of `start`, the best for each requirement, and what their rules name."""
    options, names = task.options, list(start)
    leaves = [leaf for component in task.needs.components for leaf in component.free] if task.electives else []
    # A leaf that lacks nothing may yet have to give a course to another, so it gets one candidate.
    wanted = {leaf: max(task.bound.gap(leaf) * SHORTLIST, 2 * TOLERANCE) for leaf in leaves}
    matches = {name: match for match, own in task.electives.items() for name in own}
    electives = [name for name in matches if options[name].places[0] < count]
    electives.sort(key=lambda name: min(costs.per_credit(name, at) for at in options[name].places[:2]))
    for name in electives:
        if own := [leaf for leaf in matches[name].free if wanted.get(leaf, 0) > TOLERANCE]:
            names.append(name)
            wanted[min(own, key=lambda leaf: (leaf.total, -wanted[leaf]))] -= options[name].gain
    return with_what_rules_name(task, names)


def with_what_rules_name(task: Task, start: Iterable[str]) -> set[str]:
    """These courses, those of the task's goals, and all that they could wait for."""
    options, found = task.options, set[str]()
    names = [*start, *(name for goal in task.goals.values() for name in named_courses(goal))]
    for name in names:
        if name in options and name not in found:
            found.add(name)
            names += [*named_courses(options[name].before), *named_courses(options[name].beside)]
    return found


def some_of_each_kind(task: Task, costs: Costs, places: Places) -> set[str]:
    """The best electives that the plan lacks, of each size and each way to count. They wait for no course outside it."""
    found, count = set[str](), task.length(places)
    for names in task.electives.values():
        usable = (name for name in names if name not in places and task.options[name].places[0] < count)
        ready = [name for name in usable if task.holds(task.options[name].before, count - 1, places, passed=True)]
        found.update(nsmallest(OF_EACH_KIND, ready, key=lambda name: costs.of(name, task.options[name].places[0])))
    return found


def without_spares(task: Task, count: int) -> set[str]:
    """Courses that make a plan of `count` terms if any do. Of many that count alike, the least demanding are enough."""
    options, certain, kinds = task.options, task.certain, defaultdict[object, list[str]](list)
    free_room = sum(task.room[:count]) - sum(options[name].load * options[name].span for name in certain)
    needed = [*certain]
    for name, option in options.items():
        if name not in certain and option.places[0] < count:
            is_ordinary = option.load and not task.needs.retakes(name)
            kind = (task.needs.candidate(name), option.load, option.gain, option.span) if is_ordinary else name
            kinds[kind].append(name)
    for names in kinds.values():
        # No plan has room for more courses of this kind.
        most = (free_room + TOLERANCE) // (options[names[0]].load or TOLERANCE)
        terms = {name: frozenset(place for place in options[name].places if place < count) for name in names}
        plain = {name for name in names if not (options[name].before or options[name].beside or options[name].rivals)}
        # How many courses without rules have been taken in so far, by the terms in which they run.
        taken = Counter[frozenset[int]]()
        for name in sorted(names, key=lambda name: (name not in plain, -len(terms[name]))):
            if sum(number for own, number in taken.items() if own >= terms[name]) < most:
                needed.append(name)
                taken[terms[name]] += name in plain
    return with_what_rules_name(task, needed)
