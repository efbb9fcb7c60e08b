"""What the catalogue's rules still ask of one student. It holds for any plan, so their tasks share it.

The solver knows a pass by a *name*: the course id, with a number added for a further pass of a repeatable course.
"""

from math import ceil, inf
from typing import NamedTuple

from recommendations.engine.eligibility import IF_PASSED, NOT_KNOWN
from recommendations.engine.expressions import Average, Credits, Expression, Leaf, Needs, leaves, named_courses
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.planner.formulas import NEVER, all_of, any_of, rewritten

# For one course, the search for several that stand in for it together takes this many steps at most.
JOINT_STEPS = 20
# A plan repeats a course this often at most.
MAX_REPEATS = 11
# No course id has a line break.
_SEPARATOR = "\n"


def repeat_name(course_id: str, earlier: int) -> str:
    """The name of the pass that follows so many `earlier` ones in a plan."""
    return f"{course_id}{_SEPARATOR}{earlier}" if earlier else course_id


def course_of(name: str) -> str:
    return name.partition(_SEPARATOR)[0]


def earlier_passes(name: str) -> int:
    return int(name.partition(_SEPARATOR)[2] or 0)


class CourseConstraints(NamedTuple):
    """Of one pass. `offered` has places, and `calls_for` every course that could help to meet its rules.

    Its rules are `in_doubt` where they ask for an average, or for something that the records leave open.
    """

    load: float
    gain: float
    span: int
    offered: list[int]
    before: Expression | None
    beside: Expression | None
    rivals: list[str]
    calls_for: list[str]
    in_doubt: bool


class Routes:
    def __init__(self, context: PlanContext) -> None:
        self.context, self.catalogue = context, context.catalogue
        self.levels: list[int] = context.leaf_level[0].tolist()
        self.takeable = {*context.ids(context.plannable[None]), *context.under_way}
        # What will be passed before the first term, under any code.
        held = context.facts((), 1)[0].sure[: self.catalogue.size, 0] & (context.done | context.taking)[0]
        self._held = set(context.ids(held[None]))
        self._routes, self._constraints = dict[str, Expression | None](), dict[str, CourseConstraints]()
        self._budget = JOINT_STEPS

    def repeats(self, course_id: str) -> list[str]:
        """The names of the passes after the first that would still earn credits."""
        context = self.context
        if not context.is_repeatable(course_id) or not (credits := context.credits_of(course_id)):
            return []
        count = min(ceil(context.credits_left(course_id) / credits - TOLERANCE), MAX_REPEATS + 1)
        return [repeat_name(course_id, earlier) for earlier in range(1, count)]

    def constraints(self, name: str) -> CourseConstraints:
        if name not in self._constraints:
            context, catalogue, course_id, earlier = self.context, self.catalogue, course_of(name), earlier_passes(name)
            course, rules = catalogue.index[course_id], context.rules(course_id)
            left = [leaf for rule in rules if rule for leaf in leaves(context.remaining(rule, level=IF_PASSED))]
            before = rewritten(rules[0], self.asks)
            previous = [repeat_name(course_id, earlier - 1)] if earlier else []
            self._constraints[name] = CourseConstraints(
                context.load_of(course_id),
                context.gain(course_id, earlier),
                context.span_of(course_id),
                context.offered[course].nonzero()[0].tolist(),
                all_of([before, *map(Needs, previous)]) if previous else before,
                rewritten(rules[1], self.asks),
                sorted(catalogue.course_ids[rival] for rival in catalogue.clashes(course)),
                [*previous, *(other for leaf in left for other in named_courses(self.asks(leaf, IF_PASSED)))],
                any(isinstance(leaf, Average) or self.levels[catalogue.leaf(leaf)] == NOT_KNOWN for leaf in left),
            )
        return self._constraints[name]

    def asks(self, leaf: Leaf, level: int = NOT_KNOWN) -> Expression | None:
        """What a leaf of a catalogue rule still asks for, once all that has reached `level` is granted."""
        if self.levels[self.catalogue.leaf(leaf)] >= level:
            return None
        if isinstance(leaf, Credits):
            return Credits(leaf.amount - self.context.credits_before)
        if isinstance(leaf, Average):
            amount = self.context.credits_for_average(leaf)
            return Credits(amount) if amount < inf else NEVER
        return self.fresh_pass(leaf.course_id) if leaf.min_grade else self.way(leaf.course_id)

    def stand_ins(self, course_id: str) -> list[str]:
        """The courses behind the student that, with others, could stand in for this one."""
        return [other for other in named_courses(self._equivalents(course_id)) if other in self._held]

    def fresh_pass(self, course_id: str) -> Expression | None:
        """What to take in order to have this course with a good grade, where a pass so far is not good enough."""
        if course_id not in self._held:
            return self.way(course_id)
        return any_of(Needs(name) for name in self._with_stand_ins(course_id) if name in self.takeable)

    def way(self, course_id: str) -> Expression | None:
        """What to take in order to have this course, under any code."""
        if course_id not in self._routes:
            self._budget = JOINT_STEPS
            self._routes[course_id] = self._way(course_id, ())
        return self._routes[course_id]

    def _way(self, course_id: str, path: tuple[str, ...]) -> Expression | None:
        if course_id in self._held:
            return None
        if not self._equivalents(course_id):
            return Needs(course_id) if course_id in self.takeable else NEVER
        # Those that stand in on their own are all looked at here, so that many mutual equivalents are not gone through
        # in every order.
        names = self._with_stand_ins(course_id)
        ways: list[Expression | None] = [
            None if n in self._held else Needs(n) for n in names if n in self._held or n in self.takeable
        ]
        joint = self.catalogue.curricula.stand_ins.joint
        on = (*path, *names)

        def member(leaf: Leaf) -> Expression | None:
            return self._way(leaf.course_id, on) if isinstance(leaf, Needs) and leaf.course_id not in on else NEVER

        if self._budget > 0:
            self._budget -= 1
            ways += [rewritten(joint[name], member) for name in names if name in joint]
        return any_of(ways)

    def _with_stand_ins(self, course_id: str) -> list[str]:
        """The course, and all that count as it on their own, through any chain of equivalents."""
        catalogue = self.catalogue
        if course_id not in catalogue.index:
            return [course_id]
        found = [catalogue.index[course_id]]
        for course in found:
            found += [other for other in catalogue.stand_ins(course) if other not in found]
        return [catalogue.course_ids[course] for course in found]

    def _equivalents(self, course_id: str) -> Expression | None:
        course = self.catalogue.index.get(course_id)
        return None if course is None else self.catalogue.equivalents[course]
