"""Finds the courses that must join a set along with one that has corequisites."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import Expression, Leaf, Needs, fold

# Stand-ins for stand-ins are followed this far.
EQUIVALENT_DEPTH = 10
# The search gives up on a course after this many of its possible partners have proved unusable.
MAX_RETRIES = 20

# The courses to add for a rule to hold, or None where it cannot.
_Additions = list[int] | None


def with_partners(
    eligibility: Eligibility, student: int, worth: Mapping[int, float], courses: Iterable[int]
) -> list[int]:
    """These courses with their corequisites from `worth`, and without any that cannot join those before it."""
    chosen: list[int] = []
    for course in courses:
        chosen = with_corequisites(eligibility, student, worth, chosen, course) or chosen
    return chosen


def with_corequisites(
    eligibility: Eligibility, student: int, worth: Mapping[int, float], chosen: list[int], course: int
) -> list[int] | None:
    """`chosen` with `course` and the corequisites that it needs from `worth`, or None where they cannot join.

    Each rule is met by the fewest and best courses. If one of those cannot join in its turn, the search starts again
    without it. Trying every combination instead would take minutes for a dozen courses that name each other.
    """
    if course in chosen:
        return chosen
    if course not in worth or not eligibility.catalogue.clashes(course).isdisjoint(chosen):
        return None
    if eligibility.catalogue.corequisites[course] is None:
        return [*chosen, course]
    unusable: set[int] = set()
    while course not in unusable and len(unusable) <= MAX_RETRIES:
        search = _Search(eligibility, student, worth, [*chosen, course], unusable)
        if (stuck := search.complete(len(chosen))) is None:
            return search.courses
        unusable.add(stuck)
    return None


@dataclass
class _Search:
    eligibility: Eligibility
    student: int
    worth: Mapping[int, float]
    courses: list[int]
    unusable: set[int]
    # What each course that was looked at for the present rule would take, so that none is looked at twice.
    _found: dict[int, _Additions] = field(default_factory=dict)

    def complete(self, start: int) -> int | None:
        """Adds the corequisites of the courses from `start` on. Returns the course that stands in the way, if any."""
        position = start
        while position < len(self.courses):
            course, self._found = self.courses[position], {}
            additions = self._for_rule(self.eligibility.together(course, self.student), depth=0)
            if additions is None:
                return course
            for partner in additions:
                if not self._may_join(partner):
                    return partner
                self.courses.append(partner)
            position += 1
        return None

    def _for_rule(self, rule: Expression | None, depth: int) -> _Additions:
        return fold(rule, lambda leaf: self._for_leaf(leaf, depth), _all_of, self._best) if rule else []

    def _for_leaf(self, leaf: Leaf, depth: int) -> _Additions:
        catalogue = self.eligibility.catalogue
        if not isinstance(leaf, Needs) or (course := catalogue.index.get(leaf.course_id)) is None:
            return None
        if course in self.courses:
            return []
        if course not in self._found:
            self._found[course] = [course] if self._may_join(course) else None
            if (stand_ins := catalogue.equivalents[course]) and depth < EQUIVALENT_DEPTH:
                self._found[course] = self._best([self._found[course], self._for_rule(stand_ins, depth + 1)])
        return self._found[course]

    def _may_join(self, course: int) -> bool:
        usable = course in self.worth and course not in self.unusable
        return usable and self.eligibility.catalogue.clashes(course).isdisjoint(self.courses)

    def _best(self, ways: list[_Additions]) -> _Additions:
        def cost(way: list[int]) -> tuple[int, int, float]:
            bringing_more = self.eligibility.needs_partner[self.student, way].sum()
            return len(way), bringing_more, -sum(self.worth[course] for course in way)

        return min((way for way in ways if way is not None), key=cost, default=None)


def _all_of(parts: list[_Additions]) -> _Additions:
    return None if None in parts else list(dict.fromkeys(course for part in parts for course in part or ()))
