"""A rule's selection of courses, with its names looked up, so that it can be held against a student's passes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from recommendations.engine.degrees import syntax


class Matcher(Protocol):
    """`courses` are all that could match. `filters` are the questions that it asks about a student's result."""

    @property
    def courses(self) -> frozenset[str]: ...

    @property
    def filters(self) -> frozenset["ResultTest"]: ...

    def matches(self, course_id: str, aliases: Collection[str], holding: Collection["ResultTest"]) -> bool:
        """Whether a pass matches as `course_id`, one of the `aliases` it counts as, given the filters `holding` for it."""


@dataclass(frozen=True, eq=False)
class Listed:
    courses: frozenset[str]
    filters: frozenset["ResultTest"] = frozenset()

    def matches(self, course_id: str, aliases: Collection[str], holding: Collection["ResultTest"]) -> bool:
        return course_id in self.courses


@dataclass(frozen=True, eq=False)
class ResultTest:
    """A question about a result. One of `points`, `term` and `first` has what `written` names, looked up."""

    courses: frozenset[str]
    written: syntax.ResultFilter
    points: float | None = None
    term: int | None = None
    first: Matcher | None = None

    @property
    def filters(self) -> frozenset["ResultTest"]:
        return frozenset([self]) | (self.first.filters if self.first else frozenset())

    def matches(self, course_id: str, aliases: Collection[str], holding: Collection["ResultTest"]) -> bool:
        return self in holding


@dataclass(frozen=True, eq=False)
class Excluded:
    courses: frozenset[str]
    filters: frozenset[ResultTest]
    part: Matcher

    def matches(self, course_id: str, aliases: Collection[str], holding: Collection[ResultTest]) -> bool:
        # An excluded course must not come back in under the id of an equivalent.
        return not accepts(self.part, aliases, holding)


@dataclass(frozen=True, eq=False)
class Joined:
    courses: frozenset[str]
    filters: frozenset[ResultTest]
    parts: tuple[Matcher, ...]
    needs_all: bool

    def matches(self, course_id: str, aliases: Collection[str], holding: Collection[ResultTest]) -> bool:
        return (all if self.needs_all else any)(part.matches(course_id, aliases, holding) for part in self.parts)


def accepts(matcher: Matcher, aliases: Collection[str], holding: Collection[ResultTest]) -> bool:
    """Whether a pass matches under any of the course ids that it counts as."""
    return any(alias in matcher.courses and matcher.matches(alias, aliases, holding) for alias in aliases)


def course_lists(matcher: Matcher) -> Iterator[frozenset[str]]:
    """All the lists that it looks a course up in. It treats two courses alike if they are in the same of these."""
    yield matcher.courses
    if isinstance(matcher, Excluded):
        yield from course_lists(matcher.part)
    for part in matcher.parts if isinstance(matcher, Joined) else ():
        yield from course_lists(part)


def excluding(part: Matcher, everything: frozenset[str]) -> Matcher:
    return Excluded(everything - part.courses if isinstance(part, Listed) else everything, part.filters, part)


def joined(parts: list[Matcher], needs_all: bool) -> Matcher:
    if len(parts) == 1:
        return parts[0]
    courses = (frozenset.intersection if needs_all else frozenset.union)(*(part.courses for part in parts))
    if all(isinstance(part, Listed) for part in parts):
        return Listed(courses)
    return Joined(courses, frozenset[ResultTest]().union(*(part.filters for part in parts)), tuple(parts), needs_all)
