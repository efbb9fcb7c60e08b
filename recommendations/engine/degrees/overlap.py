"""The credits that are still to take, where one course could count for several open requirements.

Adding up what each requirement lacks would count such a course twice. So the course that saves most is supposed to be
passed, again and again. That keeps every cap and limit on sharing, though a plan may find a still better choice.
"""

from collections.abc import Collection
from typing import NamedTuple

from recommendations.engine.degrees.allocation import Allocation
from recommendations.engine.degrees.components import Component
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.degrees.tally import Tally
from recommendations.engine.degrees.tree import Node
from recommendations.engine.degrees.wanted import CourseMatches, Openings
from recommendations.engine.linear import TOLERANCE


class SharedCourse(NamedTuple):
    """A course to take that would count for all these `leaves`, and so spare the student `saving` credits."""

    leaves: tuple[Node, ...]
    saving: float


class _Trial(NamedTuple):
    course: SharedCourse
    match: Match
    allocations: dict[Component, Allocation]


def credits_to_take(tally: Tally, matched: CourseMatches, programmes: Collection[str]) -> float:
    """For these programmes together. A total counts the courses of every other requirement too."""
    lacking = [(node, amount) for node, amount in tally.missing.items() if node.programme in programmes]
    for_a_total = max((amount for node, amount in lacking if node.total), default=0)
    added_up = sum(
        max(
            [
                sum(amount for node, amount in lacking if node.programme == programme and not node.total),
                *(amount for node, amount in lacking if node.programme == programme and not node.takes_any_course),
            ]
        )
        for programme in programmes
    )
    if added_up > for_a_total:
        added_up -= sum(course.saving for course in shared_courses(tally, matched, programmes))
    return round(max(added_up, for_a_total), 6)


def shared_courses(tally: Tally, matched: CourseMatches, programmes: Collection[str]) -> list[SharedCourse]:
    """Courses that the student does not have yet, each of which would count for several open leaves of these programmes."""
    if not matched.shareable:
        return []
    search, held = _Search(tally, programmes), {course_id for one in tally.passes for course_id in one.counts_as}
    supply = {match: len(course_ids - held) for match, course_ids in matched.shareable.items()}
    found = []
    while trials := [trial for match, count in supply.items() if count and (trial := search.try_course(match))]:
        best = max(trials, key=lambda trial: trial.course.saving)
        supply = {trial.match: supply[trial.match] for trial in trials}
        supply[best.match] -= 1
        search.keep(best)
        found.append(best.course)
    return found


class _Search:
    """What is still open, with the courses that have been kept so far."""

    def __init__(self, tally: Tally, programmes: Collection[str]) -> None:
        self._tally, self._programmes = tally, programmes
        self._unclaimed = {leaf for leaf in tally.rulebook.fixed if leaf not in tally.claims}
        self._allocations: dict[Component, Allocation] = {}
        self._openings: dict[Component, Openings] = {}
        self._update({one.allocation.component: one.allocation for one in tally.assignments})

    def try_course(self, match: Match) -> _Trial | None:
        """None unless such a course would count twice."""
        rulebook = self._tally.rulebook
        claimed = tuple(leaf for leaf in match.fixed if leaf in self._unclaimed)
        leaves = [leaf for leaf in claimed if leaf.programme in self._programmes]
        gain = sum(leaf.weight for leaf in leaves if leaf in self._tally.missing)
        fits = rulebook.fits(match, claimed, Stage.PLANNED, rulebook.one_component in self._allocations)
        helped = {
            component: [leaf for leaf in self._openings[component].leaves_for(fit) if self._is_counted(leaf)]
            for component, fit in fits
        }
        if len(leaves) + sum(map(len, helped.values())) < 2:
            return None
        allocations = {}
        for component, fit in fits:
            before = self._allocations[component]
            after = allocations[component] = before.copy()
            after.add(fit, helped[component])
            leaves += [leaf for leaf in helped[component] if len(after.counted[leaf]) > len(before.counted[leaf])]
            gain += sum(
                before.missing(root) - after.missing(root) for root in component.roots if self._is_counted(root)
            )
        if len(leaves) < 2:
            return None
        # A course without credits is still something to take.
        saving = gain - (match.credits or max(leaf.weight for leaf in leaves))
        return _Trial(SharedCourse(tuple(leaves), saving), match, allocations) if saving > TOLERANCE else None

    def keep(self, trial: _Trial) -> None:
        self._unclaimed -= set(trial.match.fixed)
        self._update(trial.allocations)

    def _update(self, allocations: dict[Component, Allocation]) -> None:
        self._allocations |= allocations
        self._openings |= {component: Openings(one, rearranging=False) for component, one in allocations.items()}

    def _is_counted(self, node: Node) -> bool:
        return node.programme in self._programmes and not node.total
