"""The catalogue, compiled: courses as positions, with their credits, rules, availability and curricula."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recommendations.engine.arrays import encode
from recommendations.engine.circuit import Circuit
from recommendations.engine.coverage import Coverage, coverage_of, programmes_of
from recommendations.engine.curricula import Curricula
from recommendations.engine.errors import InputError
from recommendations.engine.expressions import AnyOf, Expression, Leaf, Needs, concatenated, fold, named_courses, parse
from recommendations.engine.tables import Tables, conform
from recommendations.engine.terms import Calendar, Term
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.vocabulary import ProgrammeKind

if TYPE_CHECKING:
    from scipy import sparse

# A course is "usually offered" if it ran in one of this many earlier terms of the same season.
USUAL_YEARS = 3
# The most cells in an array of students × courses.
BLOCK_CELLS = 2_000_000


class Availability(IntEnum):
    NOT_OFFERED = 0
    # Nothing tells: the season has no past, or the course is new.
    UNKNOWN = 1
    USUALLY = 2
    OFFERED = 3


class Catalogue:
    """A *course* is a position in `course_ids`; `index` leads back. Arrays and lists here have an entry per course.

    `coverage` brings in what only all students' records tell: when the records begin, which term is the latest, and
    what was taught when. It defaults to the records in `tables`. Pages have no such records, so they build
    `Catalogue(stored.catalogue_tables(), card["coverage"])`, and keep it until the catalogue or the run changes.

    With `as_trained`, courses and programmes are exactly those of `coverage`, so that a run's models find
    each course at the position that they learnt, even if the catalogue has changed since.
    """

    def __init__(self, tables: Tables, coverage: Coverage | None = None, as_trained: bool = False) -> None:
        self.institution = tables.institution
        self.coverage = coverage or coverage_of(tables)
        terms = (Term(*row) for row in tables.terms.itertuples(index=False))
        self.calendar = Calendar(terms, self.coverage.get("sizes"))
        courses = tables.courses
        self.programmes = self.coverage["programmes"]
        if as_trained:
            known = pd.Index(self.coverage["courses"], name="course_id", dtype="str")
            courses = conform("courses", courses.set_index("course_id").reindex(known).reset_index())
        else:
            self.programmes = sorted({*self.programmes, *programmes_of(tables)})
        self.programme_index = {name: code for code, name in enumerate(self.programmes)}
        additions = tables.degrees.programme[
            tables.degrees.kind.isin([ProgrammeKind.MINOR, ProgrammeKind.SPECIALISATION])
        ]
        # For each programme, whether it is a minor or a specialisation, which is never a student's main programme.
        self.is_addition = np.isin(self.programmes, additions.tolist())
        self.course_ids: list[str] = courses.course_id.tolist()
        self.index = {course_id: course for course, course_id in enumerate(self.course_ids)}
        self.size = len(self.course_ids)
        self.titles: list[str] = courses.title.tolist()
        self.descriptions: list[str] = courses.description.tolist()
        # Department 0 is "", for courses without one.
        self.departments: list[str] = sorted({"", *courses.department.unique().tolist()})
        self.department = encode(courses.department, {name: code for code, name in enumerate(self.departments)})

        # Where credits are not stated the median stands in, or 1 if no course states any.
        stated = courses.credits.to_numpy()
        self.credits_known = ~np.isnan(stated)
        self.credits = np.where(self.credits_known, stated, np.median(stated[stated > 0]) if any(stated > 0) else 1.0)

        # For a course with a range of credits, `credits` is the least, which is all that advice can count on.
        self.max_credits = np.fmax(self.credits, courses.max_credits.to_numpy())
        # The most credits that a course earns over all its passes, or 0 if it cannot be repeated for credit.
        self.repeat_credits = courses.repeat_credits.fillna(0).to_numpy()
        # The number of regular terms over which a course runs.
        self.duration = courses.spans_terms.fillna(1).to_numpy(int)
        self.max_attempts = courses.max_attempts.fillna(self.institution.max_attempts or np.inf).to_numpy()

        self.prerequisites, self.corequisites, self.equivalents = (
            list(_rules(courses, column)) for column in ("prerequisites", "corequisites", "equivalents")
        )
        # For each course, those that stand in for it on their own, and those that it stands in for.
        self.equivalent_to = self._linked(self.equivalents, _standing_alone)
        # For each course, those beside which it earns no credits.
        self.precluded = self._linked(_rules(courses, "preclusions"), named_courses)
        # Rules are evaluated over *leaves*: first the courses, then every other condition that a rule states.
        self.other_leaves: dict[Leaf, int] = {}
        self.prerequisite_circuit = Circuit(self.prerequisites, self.leaf)
        self.corequisite_circuit = Circuit(self.corequisites, self.leaf)
        self.equivalent_circuit = Circuit(self.equivalents, self.leaf)
        self.equivalent_to_circuit = self._any_linked(self.equivalent_to)
        self.precluded_circuit = self._any_linked(self.precluded)

        self._tables = tables
        # Whether the courses table says anything of the course, which otherwise only a record or a rule has named.
        texts = courses[["title", "department", "description", "prerequisites", "corequisites", "equivalents"]]
        self._described = self.credits_known | (texts != "").any(axis=1).to_numpy()
        self._successor = np.arange(self.size)

        # A page asks for the same few terms on every request, and the catalogue outlives requests.
        self._ahead: dict[tuple[str, int], tuple[list[str], np.ndarray]] = {}
        self._offered: dict[str, np.ndarray] = {}
        self._timetables: dict[str, Timetable] = {}
        self._calendars: dict[str, Calendar] = {}

    @property
    def block_size(self) -> int:
        """How many students to work on at once."""
        return BLOCK_CELLS // max(self.size, 1) + 1

    def leaf(self, rule: Leaf) -> int:
        """The row of this condition in an array of facts. A course's row is its position."""
        if isinstance(rule, Needs) and not rule.min_grade and rule.course_id in self.index:
            return self.index[rule.course_id]
        return self.other_leaves.setdefault(rule, self.size + len(self.other_leaves))

    def clashes(self, course: int) -> set[int]:
        """The courses that nobody should take as well as this one: its equivalents, and those that it precludes."""
        return self.equivalent_to.get(course, set()) | self.precluded.get(course, set())

    def stand_ins(self, course: int) -> list[int]:
        """The courses that each count as this one, with no other."""
        names = _standing_alone(rule) if (rule := self.equivalents[course]) else []
        return [self.index[name] for name in names if self.index.get(name, course) != course]

    def title(self, course_id: str) -> str:
        """The title, or the id where there is none."""
        return (course_id in self.index and self.titles[self.index[course_id]]) or course_id

    @cached_property
    def curricula(self) -> Curricula:
        return Curricula(self._tables, self.calendar, self.course_ids, self.credits, self.equivalents)

    @cached_property
    def equivalent_pairs(self) -> np.ndarray:
        """Two rows: for each pair of equivalent courses, the course with fewer credits and the one with more. Sorted."""
        pairs = [
            (a, b)
            for a, twins in self.equivalent_to.items()
            for b in twins
            if (self.credits[a], a) < (self.credits[b], b)
        ]
        return np.array(sorted(pairs), int).reshape(-1, 2).T

    @cached_property
    def equivalence_matrix(self) -> "sparse.csr_array":
        """Courses × courses, symmetric: 1 where one course stands in for the other on its own."""
        from scipy import sparse

        pairs = self.equivalent_pairs
        one_way = sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), (self.size, self.size))
        return one_way + one_way.T

    def timetable(self, term: str) -> Timetable:
        """The sections of a term. It is false if there are none."""
        if term not in self._timetables:
            self._timetables[term] = Timetable(self._tables.sections[self._tables.sections.term == term])
        return self._timetables[term]

    def calendar_with(self, term: str) -> Calendar:
        if term not in self._calendars:
            self._calendars[term] = self.calendar.including(term)
        return self._calendars[term]

    def offered(self, term: str, calendar: Calendar | None = None) -> np.ndarray:
        """The `Availability` of each course in any term; anything but 0 may be taken.

        For terms far ahead, pass the extended `calendar` that named them.
        """
        if term not in self._offered:
            stated = self._offerings.get(term)
            if stated is None:
                found = np.maximum(self._infer(term, calendar), self._starts_with_sections(term) * Availability.USUALLY)
            else:
                found = stated * Availability.OFFERED
            np.maximum.at(found, self._successor, found.copy())
            self._offered[term] = found.astype(np.int8)
        return self._offered[term]

    def with_successors(self, successor: np.ndarray) -> "Catalogue":
        """This catalogue, in which a renumbered course was on offer whenever the one that it replaced was."""
        renumbered = copy(self)
        # Shared, so that the rules of the degrees are compiled only once.
        renumbered.curricula = self.curricula
        renumbered._successor, renumbered._offered, renumbered._ahead = successor, {}, {}
        return renumbered

    def terms_ahead(self, first: str, count: int) -> tuple[list[str], np.ndarray]:
        """`first` and the regular terms after it, `count` in all, with the `Availability` of courses × those terms."""
        if (first, count) not in self._ahead:
            calendar = self.calendar_with(first).extended(first, count - 1)
            terms = [first, *calendar.regular_after(first)][:count]
            self._ahead[first, count] = terms, np.stack([self.offered(term, calendar) for term in terms], axis=1)
        return self._ahead[first, count]

    def _infer(self, term: str, calendar: Calendar | None) -> np.ndarray:
        calendar = calendar or self.calendar_with(term)
        now = calendar.position[term]
        evidence = self._taught | self._offerings
        earlier = [position for position in range(now) if calendar.names[position] in evidence]
        alike = [
            position
            for position in earlier
            if (calendar.seasons[position], calendar.regular[position])
            == (calendar.seasons[now], calendar.regular[now])
        ]
        ever, usually = (
            np.any([np.zeros(self.size, bool), *(evidence[calendar.names[p]] for p in positions)], axis=0)
            for positions in (earlier, alike[-USUAL_YEARS:])
        )
        planned = (self.curricula.semester >= 0).any(axis=0)
        if not alike:
            return (ever | planned | self._described) * Availability.UNKNOWN
        # Records show only what was taken. So without offerings, a course that nobody has taken yet may be on offer.
        new = ~ever & (planned if self._offerings else planned | self._described)
        return np.where(usually, Availability.USUALLY, new * Availability.UNKNOWN)

    def _starts_with_sections(self, term: str) -> np.ndarray:
        """The sections of a course over several terms may be for those who began it earlier, so they do not count."""
        listed = self._tables.sections.course_id[self._tables.sections.term == term]
        return pd.Index(self.course_ids, object).isin(listed.unique()) & (self.duration == 1)

    @cached_property
    def _offerings(self) -> dict[str, np.ndarray]:
        offerings = self._tables.offerings
        codes, terms = pd.factorize(offerings.term)
        # The spare last column takes the courses that this catalogue does not hold.
        table = np.zeros((len(terms), self.size + 1), bool)
        table[codes, encode(offerings.course_id, self.index)] = True
        return dict(zip(terms.tolist(), table[:, :-1], strict=True))

    @cached_property
    def _taught(self) -> dict[str, np.ndarray]:
        masks = dict(zip(self.coverage["courses"], self.coverage["taught"], strict=True))
        width = len(self.coverage["terms"]) // 8 + 1
        packed = b"".join(int(masks.get(course_id, "0"), 16).to_bytes(width, "little") for course_id in self.course_ids)
        table = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(-1, width), axis=1, bitorder="little")
        return dict(zip(self.coverage["terms"], table.T.astype(bool), strict=False))

    def _linked(
        self, rules: Iterable[Expression | None], names: Callable[[Expression], Iterable[str]]
    ) -> dict[int, set[int]]:
        """Links both ways between each course and those of the catalogue that `names` finds in its rule."""
        links = defaultdict(set)
        for course, rule in enumerate(rules):
            for name in names(rule) if rule else ():
                if (other := self.index.get(name, course)) != course:
                    links[course].add(other)
                    links[other].add(course)
        return dict(links)

    def _any_linked(self, links: dict[int, set[int]]) -> Circuit:
        """A circuit that holds for a course where any course that is linked to it does."""
        rules = {course: AnyOf(tuple(Needs(self.course_ids[c]) for c in linked)) for course, linked in links.items()}
        return Circuit([rules.get(course) for course in range(self.size)], self.leaf)


def _rules(courses: pd.DataFrame, column: str) -> Iterator[Expression | None]:
    for course_id, text in zip(courses.course_id.tolist(), courses[column].tolist(), strict=True):
        try:
            yield parse(text)
        except InputError as error:
            raise InputError(f"The {column} of {course_id} cannot be read: {error}.") from error


def _standing_alone(rule: Expression) -> list[str]:
    """The courses that each meet the rule with no other."""
    return fold(rule, lambda leaf: list(named_courses(leaf)), lambda parts: [], concatenated)
