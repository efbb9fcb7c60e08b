"""A student's courses as the audit counts them: each pass once, with all the course ids that it counts as."""

from collections import defaultdict
from collections.abc import Mapping
from enum import IntEnum, StrEnum
from functools import cached_property
from math import inf
from typing import NamedTuple

from recommendations.engine.expressions import Expression, Needs, concatenated, fold, leaves


class Stage(IntEnum):
    """How sure it is that a course or a requirement is passed. The lower, the surer."""

    DONE = 0
    IN_PROGRESS = 1
    REGISTERED = 2
    PLANNED = 3
    # Met elsewhere: it is not to be taken, and earns nothing until staff confirm it.
    UNCONFIRMED = 4
    MISSING = 5


class Basis(StrEnum):
    """What is unusual about a course in an audit."""

    NONE = ""
    TRANSFER = "transfer"
    # By a waiver, with credits or without.
    CREDITED = "credited"
    MET = "met"
    # Passed, but not with the grade that the requirement asks for.
    LOW_GRADE = "low_grade"
    # Passed, but kept from the requirement by something else, such as its term, a cap or another requirement that uses it.
    NOT_COUNTED = "not_counted"


class Pass(NamedTuple):
    """A course that is passed, or is supposed to be.

    `counts_as` has its own id and those that it stands in for. `helps_for` has the ids that it stands in for only
    together with other passes; the last of those passes has the id in `counts_as` too.
    """

    course_id: str
    stage: Stage
    credits: float
    counts_as: frozenset[str]
    # Of the minimum grades that degree rules ask for, in points, those that it meets.
    meets: frozenset[float]
    has_grade: bool = True
    # A position in the calendar. It is infinite for a course that has no term yet.
    term: float = inf
    basis: Basis = Basis.NONE
    # Whether an earlier pass is of the same course, which can be repeated for credit.
    repeat: bool = False
    helps_for: frozenset[str] = frozenset()
    # The pass as it stands today, where a course that is still to come would improve it.
    today: "Pass | None" = None


class StandIns:
    """Which courses stand in for which, by the catalogue's `equivalents`."""

    def __init__(self, equivalents: Mapping[str, Expression]) -> None:
        self._direct: dict[str, list[str]] = defaultdict(list)
        self._found: dict[str, frozenset[str]] = {}
        # The rules that can be met by several courses together, by the course that they are for.
        self.joint: dict[str, Expression] = {}
        # For each course that such a rule names, the courses that the rule is for.
        self.joint_targets: dict[str, list[str]] = defaultdict(list)
        # The courses that something other than courses can stand in for, such as an amount of credits.
        self.by_other_means: list[str] = []
        for course_id, rule in equivalents.items():
            named = [leaf.course_id for leaf in leaves(rule) if isinstance(leaf, Needs)]
            alone: list[str] = fold(
                rule, lambda leaf: [leaf.course_id] if isinstance(leaf, Needs) else [], lambda _: [], concatenated
            )
            for other in alone:
                self._direct[other].append(course_id)
            for other in sorted(set(named) - set(alone)):
                self.joint[course_id] = rule
                self.joint_targets[other].append(course_id)
            if len(named) < len(leaves(rule)):
                self.by_other_means.append(course_id)

    @cached_property
    def for_others(self) -> dict[str, frozenset[str]]:
        """The courses that stand in for others on their own, each with those others."""
        return {course_id: self.of(course_id) - {course_id} for course_id in self._direct}

    def of(self, course_id: str) -> frozenset[str]:
        """The course itself, and all that it stands in for on its own, through any chain of equivalents."""
        if course_id not in self._found:
            found, waiting = {course_id}, [course_id]
            while waiting:
                more = set(self._direct.get(waiting.pop(), ())) - found
                found |= more
                waiting += more
            self._found[course_id] = frozenset(found)
        return self._found[course_id]
