"""What the catalogue's rules still ask of one student. It holds for any plan, so their tasks share it."""

from functools import cached_property
from typing import NamedTuple

from recommendations.engine.eligibility import IF_PASSED, NOT_KNOWN
from recommendations.engine.expressions import Credits, Needs, Rule, named_courses
from recommendations.engine.planner.audit import Audit
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.planner.formulas import NEVER, any_of, leaves, rewritten

# Stand-ins for stand-ins are followed this far.
EQUIVALENT_DEPTH = 3


class CourseConstraints(NamedTuple):
    """Of one course. `offered` has places, and `calls_for` every course that could help to meet its rules."""

    credits: float
    offered: list[int]
    before: Rule | None
    beside: Rule | None
    twins: list[str]
    calls_for: list[str]


class Routes:
    def __init__(self, context: PlanContext) -> None:
        self.context, self.catalogue = context, context.catalogue
        self.levels: list[int] = context.leaf_level[0].tolist()
        self.takeable = {*context.ids(context.plannable[None]), *context.booked}
        self._held = set(context.ids(context.done | context.taking))
        self._routes, self._constraints = dict[str, Rule | None](), dict[str, CourseConstraints]()

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.context)

    def constraints(self, name: str) -> CourseConstraints:
        if name not in self._constraints:
            context, catalogue = self.context, self.catalogue
            course, rules = catalogue.index[name], context.rules(name)
            left = [leaf for rule in rules if rule for leaf in leaves(context.remaining(rule, level=IF_PASSED))]
            self._constraints[name] = CourseConstraints(
                context.credits_of(name),
                context.offered[course].nonzero()[0].tolist(),
                rewritten(rules[0], self.asks),
                rewritten(rules[1], self.asks),
                sorted(catalogue.course_ids[twin] for twin in catalogue.equivalent_to.get(course, ())),
                [other for leaf in left for other in named_courses(self.asks(leaf, IF_PASSED))],
            )
        return self._constraints[name]

    def asks(self, leaf: Needs | Credits, level: int = NOT_KNOWN) -> Rule | None:
        """What a leaf of a catalogue rule still asks for, once all that has reached `level` is granted."""
        if self.levels[self.catalogue.leaf(leaf)] >= level:
            return None
        if isinstance(leaf, Credits):
            return Credits(leaf.amount - float(self.context.credits_if_passed[0]))
        return self.way(leaf.course_id)

    def stand_ins(self, name: str) -> list[str]:
        """The courses behind the student that, with others, could stand in for this one."""
        return [other for other in named_courses(self._equivalents(name)) if other in self._held]

    def _equivalents(self, name: str) -> Rule | None:
        return self.catalogue.equivalents[self.catalogue.index[name]] if name in self.catalogue.index else None

    def way(self, name: str, path: tuple[str, ...] = ()) -> Rule | None:
        """What to take in order to have this course, under any code."""
        if name in self._held:
            return None
        if not path and name in self._routes:
            return self._routes[name]
        way: Rule | None = Needs(name) if name in self.takeable else NEVER
        if (rule := self._equivalents(name)) and len(path) < EQUIVALENT_DEPTH:
            on = (*path, name)
            others = rewritten(
                rule, lambda p: self.way(p.course_id, on) if isinstance(p, Needs) and p.course_id not in on else NEVER
            )
            way = any_of([way, others])
        if not path:
            self._routes[name] = way
        return way
