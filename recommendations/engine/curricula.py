"""Each programme's study plan and requirements, in every version."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from recommendations.engine.tables import Tables


@dataclass(frozen=True, eq=False)
class Group:
    """A requirement: `credits` from `courses` (catalogue positions), or all of them where `credits` is None."""

    name: str
    credits: float | None
    courses: np.ndarray


@dataclass(frozen=True, eq=False)
class Curriculum:
    """One version for one programme.

    `groups` are its requirements, those that ask for all their courses first. `semesters` has every course that it
    lists, required or not, with the semester in the study plan or NaN.
    """

    programme: str
    from_term: str
    groups: tuple[Group, ...]
    semesters: Mapping[int, float]


class Curricula:
    """`versions[0]` is the empty curriculum, which students of a programme without one follow."""

    def __init__(self, tables: Tables, index: Mapping[str, int]) -> None:
        self._size = len(index)
        self._order = {"": -1, **tables.calendar.position}
        listed: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
        asked: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
        for programme, start, group, course_id, semester in tables.curriculum.to_numpy(object).tolist():
            if course_id in index:
                listed[programme][start].append((group, index[course_id], semester))
        for programme, start, group, credits in tables.requirements.to_numpy(object).tolist():
            asked[programme][start].append((group, None if isnan(credits) else credits))

        self.versions = [Curriculum("", "", (), {})]
        self._of_programme: dict[str, dict[str, int]] = defaultdict(dict)
        for programme in sorted({*listed, *asked}):
            for start in sorted({*listed[programme], *asked[programme]}, key=self._order.__getitem__):
                entries, requirements = (
                    table[programme].get(self._in_force(table[programme], start), []) for table in (listed, asked)
                )
                self._of_programme[programme][start] = len(self.versions)
                self.versions.append(_curriculum(programme, start, entries, requirements))

    def number(self, programme: str, entry_term: str) -> int:
        """The place in `versions` of the newest version that is not later than the entry, or else of the oldest."""
        versions = self._of_programme.get(programme, {})
        return versions.get(self._in_force(versions, entry_term), 0)

    def of(self, programme: str, entry_term: str) -> Curriculum:
        return self.versions[self.number(programme, entry_term)]

    @cached_property
    def semester(self) -> np.ndarray:
        """Versions × courses: the semester in the study plan, 0 if listed without one, and -1 if not listed."""
        table = np.full((len(self.versions), self._size), -1, np.int8)
        for row, version in zip(table, self.versions, strict=True):
            row[list(version.semesters)] = np.nan_to_num(list(version.semesters.values())).clip(0, 100)
        return table

    @cached_property
    def required(self) -> np.ndarray:
        """Versions × courses: whether nobody can finish without the course."""
        table = np.zeros((len(self.versions), self._size), bool)
        for row, version in zip(table, self.versions, strict=True):
            row[[course for group in version.groups if group.credits is None for course in group.courses]] = True
        return table

    def _in_force(self, versions: Mapping[str, object], term: str) -> str:
        starts = sorted(versions, key=self._order.__getitem__)
        begun = [start for start in starts if self._order[start] <= self._order.get(term, len(self._order))]
        return (begun[-1:] or starts or [""])[0]


def _curriculum(programme: str, start: str, entries: list, requirements: list) -> Curriculum:
    members, semesters = defaultdict(list), {}
    for group, course, semester in entries:
        members[group].append(course)
        if course not in semesters or not isnan(semester):
            semesters[course] = semester
    groups = [Group(name, credits, np.array(members[name], int)) for name, credits in requirements]
    return Curriculum(programme, start, tuple(sorted(groups, key=lambda group: group.credits is not None)), semesters)
