"""Each programme's study plan and degree rules, in every version."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from math import inf, isnan

import numpy as np

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.lookup import Lookup
from recommendations.engine.degrees.passes import StandIns
from recommendations.engine.degrees.rulebook import Rulebook
from recommendations.engine.degrees.tree import Kind, Row, Tree
from recommendations.engine.expressions import Expression
from recommendations.engine.tables import Tables, conform
from recommendations.engine.terms import Calendar
from recommendations.engine.vocabulary import ProgrammeKind

# Where programmes compete for a course, they get it in this order.
PRECEDENCE = (ProgrammeKind.DEGREE, ProgrammeKind.SPECIALISATION, ProgrammeKind.MINOR)


@dataclass(frozen=True, eq=False)
class Curriculum:
    """One version for one programme.

    `rows` are its requirements, and `lists` the course ids of each group of its study plan. `semesters` has every
    course (a catalogue position) of the study plan, with its semester there or NaN.
    """

    programme: str
    from_term: str
    lookup: Lookup
    title: str = ""
    kind: ProgrammeKind = ProgrammeKind.DEGREE
    # The programmes whose students may add this one. Empty for all.
    open_to: tuple[str, ...] = ()
    # The version of `rows`, which may be older than that of the study plan.
    rules_from: str = ""
    rows: tuple[Row, ...] = ()
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    semesters: Mapping[int, float] = field(default_factory=dict)

    @property
    def has_rules(self) -> bool:
        return bool(self.rows)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.programme, self.rows, self.lists, self.lookup)

    @cached_property
    def required_courses(self) -> list[int]:
        """The catalogue positions of the courses that every student of the programme must pass."""
        named = (leaf.course_id for leaf in self.tree.root.leaves if leaf.kind is Kind.COURSE and leaf.is_compulsory)
        return [
            self.lookup.position[course_id] for course_id in dict.fromkeys(named) if course_id in self.lookup.position
        ]


class Curricula:
    """`versions[0]` is the empty curriculum, which students of a programme without one follow.

    `course_ids`, `credits` and `equivalents` are the catalogue's, with an entry per course.
    """

    def __init__(
        self,
        tables: Tables,
        calendar: Calendar,
        course_ids: Sequence[str],
        credits: np.ndarray,
        equivalents: Sequence[Expression | None],
    ) -> None:
        courses = tables.courses
        if courses.course_id.tolist() != course_ids:
            courses = conform("courses", courses.set_index("course_id").reindex(course_ids).reset_index())
        self.lookup = Lookup(courses, credits, tables.institution.scale, calendar.position)
        self.stand_ins = StandIns({name: rule for name, rule in zip(course_ids, equivalents, strict=True) if rule})
        self._order = {"": -1, **calendar.position}
        self._about = {row.programme: row for row in tables.degrees.itertuples()}
        self._rulebooks: dict[tuple[Curriculum, ...], Rulebook] = {}

        # By programme and version. The tables `requirements` and `rules` make up one version together.
        plans, groups, rules = (defaultdict[str, dict[str, list]](lambda: defaultdict(list)) for _ in range(3))
        for programme, start, group, course_id, semester in tables.curriculum.to_numpy(object).tolist():
            if course_id in self.lookup.position:
                plans[programme][start].append((group, course_id, semester))
        for programme, start, group, amount in tables.requirements.to_numpy(object).tolist():
            groups[programme][start].append((group, amount))
        for row in tables.rules.sort_values("position", kind="stable").itertuples():
            rules[row.programme][row.from_term].append(Row(row.requirement, row.rule, row.note))

        self.versions = [Curriculum("", "", self.lookup)]
        self._of_programme: dict[str, dict[str, int]] = defaultdict(dict)
        for programme in sorted({*plans, *groups, *rules}):
            plan, asked = plans[programme], groups[programme] | rules[programme]
            for start in sorted({*plan, *asked}, key=self._position):
                listed, version = plan.get(self._in_force(plan, start), []), self._in_force(asked, start)
                self._of_programme[programme][start] = len(self.versions)
                curriculum = self._curriculum(programme, listed, groups[programme][version], rules[programme][version])
                self.versions.append(replace(curriculum, from_term=start, rules_from=version))

    @property
    def programmes(self) -> list[str]:
        """Those that have a curriculum."""
        return list(self._of_programme)

    def number(self, programme: str, entry_term: str) -> int:
        """The place in `versions` of the newest version that is not later than the entry, or else of the oldest."""
        versions = self._of_programme.get(programme, {})
        return versions.get(self._in_force(versions, entry_term), 0)

    def of(self, programme: str, entry_term: str) -> Curriculum:
        return self.versions[self.number(programme, entry_term)]

    def rulebook(self, curricula: Sequence[Curriculum]) -> Rulebook:
        """For a student who follows these. It is kept, because it remembers the allocations that it has solved."""
        key = in_precedence(curricula)
        if key not in self._rulebooks:
            self._rulebooks[key] = Rulebook([curriculum.tree for curriculum in key], self.lookup)
        return self._rulebooks[key]

    @cached_property
    def previous(self) -> np.ndarray:
        """For each version, the place of the same programme's version before it, or else 0."""
        places = np.zeros(len(self.versions), int)
        for versions in self._of_programme.values():
            for earlier, later in pairwise(versions.values()):
                places[later] = earlier
        return places

    @cached_property
    def semester(self) -> np.ndarray:
        """Versions × courses: the semester in the study plan, 0 if listed without one, and -1 if not listed."""
        table = np.full((len(self.versions), len(self.lookup.position)), -1, np.int8)
        for row, version in zip(table, self.versions, strict=True):
            row[version.required_courses] = 0
            row[list(version.semesters)] = np.nan_to_num(list(version.semesters.values())).clip(0, 100)
        return table

    @cached_property
    def required(self) -> np.ndarray:
        """Versions × courses: whether every student of the programme must pass that very course."""
        table = np.zeros((len(self.versions), len(self.lookup.position)), bool)
        for row, version in zip(table, self.versions, strict=True):
            row[version.required_courses] = True
        return table

    @cached_property
    def minimum_grades(self) -> frozenset[float]:
        """Every minimum grade that a degree rule asks of a course, in points."""
        nodes = [node for version in self.versions for node in version.tree.root.walk()]
        matchers = [node.matcher for node in nodes]
        matchers += [limit.matcher for node in nodes for limit in (*node.minimums, *node.caps)]
        return frozenset(f.points for matcher in matchers for f in matcher.filters if f.points is not None)

    @cached_property
    def minimum_grade(self) -> np.ndarray:
        """Versions × courses: the best minimum grade, in points, that a requirement asks of the course, or NaN."""
        table = np.full((len(self.versions), len(self.lookup.position)), np.nan)
        for row, version in zip(table, self.versions, strict=True):
            asked = [(leaf.minimum_grade, leaf) for leaf in version.tree.root.leaves if leaf.minimum_grade is not None]
            for points, leaf in sorted(asked, key=lambda pair: self.lookup.scale.quality(pair[0])):
                row[[self.lookup.position[course_id] for course_id in leaf.matcher.courses]] = points
        return table

    def _position(self, term: str) -> float:
        return self._order.get(term, inf)

    def _in_force(self, versions: Mapping[str, object], term: str) -> str:
        starts = sorted(versions, key=self._position)
        begun = [start for start in starts if self._position(start) <= self._position(term)]
        return (begun[-1:] or starts or [""])[0]

    def _curriculum(self, programme: str, listed: list, groups: list, rules: list[Row]) -> Curriculum:
        lists: dict[str, list[str]] = {group: [] for group, _ in groups}
        semesters: dict[int, float] = {}
        for group, course_id, semester in listed:
            lists.setdefault(group, []).append(course_id)
            if (course := self.lookup.position[course_id]) not in semesters or not isnan(semester):
                semesters[course] = semester
        groups = sorted(groups, key=lambda group: not isnan(group[1]))
        rows = (*(Row(group, _rule_of(group, amount, lists[group])) for group, amount in groups), *rules)
        found = Curriculum(programme, "", self.lookup, programme, rows=rows, lists=lists, semesters=semesters)
        if (about := self._about.get(programme)) is None:
            return found
        open_to = tuple(filter(None, map(str.strip, about.open_to.split(","))))
        return replace(
            found, title=about.title or programme, kind=ProgrammeKind(about.kind or found.kind), open_to=open_to
        )


def in_precedence(curricula: Sequence[Curriculum]) -> tuple[Curriculum, ...]:
    """Those that have rules: degrees before specialisations before minors, and otherwise in the order given."""
    distinct = {one.programme: one for one in reversed(curricula) if one.has_rules}
    return tuple(sorted((one for one in dict.fromkeys(curricula) if distinct.get(one.programme) is one), key=_rank))


def _rank(curriculum: Curriculum) -> int:
    return PRECEDENCE.index(curriculum.kind)


def _rule_of(group: str, credits: float, course_ids: list[str]) -> syntax.Rule:
    """What a row of `requirements` means. NaN credits ask for every course of the group."""
    if isnan(credits):
        return syntax.Group(len(course_ids), tuple(map(syntax.Course, course_ids)))
    return syntax.Amount(credits, syntax.Unit.CREDITS, syntax.Reference(group))
