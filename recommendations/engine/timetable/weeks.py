"""One student's week: which courses fit into it together, and which sections suit them best."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from recommendations.engine.history import History
from recommendations.engine.timetable import search
from recommendations.engine.timetable.search import Option
from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.section_codes import Named, named_in
from recommendations.engine.timetable.sections import (
    DayPart,
    Meeting,
    Section,
    SectionKey,
    Timetable,
    minutes_of,
)

# A section wholly at a time that the student does not like costs 1. For those who want fewer days, a day costs this.
DAY_COST = 2.0
# For the others, fewer days only decide between weeks that are otherwise as good.
SLIGHT_DAY_COST = 0.01


@dataclass(frozen=True)
class WeekWishes:
    # The hours in which the student cannot attend.
    blocked: Sequence[Meeting] = ()
    # None follows the hours that they have attended before.
    day_part: DayPart | None = None
    fewer_days: bool = False
    # The sections that they want. A pin holds even in blocked hours.
    pinned: Collection[SectionKey] = ()

    def blocks(self, section: Section) -> bool:
        return bool(section.minutes & self._blocked_minutes)

    @cached_property
    def _blocked_minutes(self) -> int:
        return minutes_of(self.blocked)


class Conflict(NamedTuple):
    """Why no week holds some courses. Without any one of `course_ids`, the others would fit."""

    course_ids: list[str]
    # Whether they would fit but for the student's registrations, their blocked hours, their pins, or full sections.
    registered: bool
    blocked: bool
    pinned: bool
    full: bool


@dataclass(frozen=True, eq=False)
class WeekPlanner:
    """Every week that it gives has the student's registered courses in it. One that runs on into the term counts as such."""

    timetable: Timetable
    registrations: Registrations = field(default_factory=Registrations)
    wishes: WeekWishes = field(default_factory=WeekWishes)
    registered: Sequence[str] = ()
    # Pairs of a course id and the `sections` cell of the student's record. Of several for one course, the last counts.
    registered_sections: Sequence[tuple[str, str]] = ()
    # How much they have attended in each `DayPart`.
    attended: Sequence[float] = (0, 0, 0)

    @classmethod
    def of(
        cls,
        history: History,
        student: int = 0,
        wishes: WeekWishes | None = None,
        registrations: Registrations | None = None,
    ) -> "WeekPlanner":
        """For the term that `history` looks ahead to. Without `registrations`, every seat counts as free."""
        catalogue, rows = history.catalogue, history.registered
        first, last = rows.student.searchsorted([student, student + 1])
        registered = [catalogue.course_ids[c] for c in rows.course[first:last][rows.term[first:last] == history.now]]
        timetable = catalogue.timetable(history.term)
        continuing = [c for c in history.continuing.get(student, ()) if c in timetable.courses and c not in registered]
        return cls(
            timetable,
            registrations or Registrations(),
            wishes or WeekWishes(),
            [*registered, *continuing],
            history.students.registered_sections[student],
            history.students.attended_day_parts[student].tolist(),
        )

    def fits(self, course_ids: Iterable[str]) -> bool:
        """A run asks about the same courses for many students, so the answers are kept."""
        if (key := tuple(course_ids)) not in self._known_fits:
            self._known_fits[key] = not self.timetable or search.is_possible(self._choices(key))
        return self._known_fits[key]

    def weeks(self, course_ids: Iterable[str], count: int = 20) -> list[list[Section]]:
        """The best choices of sections, the best first. They differ in their hours. Empty if the courses clash."""
        day_cost = DAY_COST if self.wishes.fewer_days else SLIGHT_DAY_COST
        weekdays = sum({1 << meeting.weekday for section in self._fixed for meeting in section.meetings})
        return [
            sorted([*self._fixed, *sections], key=lambda section: (section.course_id, section.kind))
            for sections in search.cheapest(self._choices(course_ids), count, day_cost, weekdays)
        ]

    def conflict(self, course_ids: Sequence[str], firm_pins: Collection[SectionKey] = ()) -> Conflict | None:
        """None if the courses fit. The `firm_pins` are never to blame."""
        if self.fits(course_ids):
            return None
        blamed = list(course_ids)
        for course_id in course_ids:
            if not self.fits(rest := [other for other in blamed if other != course_id]):
                blamed = rest
        return Conflict(
            blamed,
            registered=replace(self, registered=(), registered_sections=()).fits(blamed),
            blocked=replace(self, wishes=replace(self.wishes, blocked=())).fits(blamed),
            pinned=replace(self, wishes=replace(self.wishes, pinned=firm_pins)).fits(blamed),
            full=any(map(self.is_full, blamed)) or replace(self, registrations=Registrations()).fits(blamed),
        )

    def is_full(self, course_id: str) -> bool:
        if course_id not in self._known_full:
            left = self.registrations.left_in_course(self.timetable, course_id)
            self._known_full[course_id] = course_id not in self.registered and left < 1
        return self._known_full[course_id]

    def booked(self, course_id: str) -> Named:
        """The sections that the student's registration for the course names."""
        cell = dict(self.registered_sections).get(course_id, "") if course_id in self.registered else ""
        return named_in(self.timetable, course_id, cell)

    def may_be_theirs(self, section: Section) -> bool:
        """Whether a week can have this section for a registration that names none."""
        return section in self._undecided.get((section.course_id, section.kind), ())

    def dislike(self, section: Section) -> float:
        """From 0 for a section at the student's favourite time of day, to 1 for one at a time that they avoid."""
        meetings = section.meetings
        return sum(self._dislikes[meeting.day_part] for meeting in meetings) / len(meetings) if meetings else 0.0

    @cached_property
    def _dislikes(self) -> dict[DayPart, float]:
        parts = list(DayPart)
        if liked := self.wishes.day_part:
            return {part: abs(parts.index(part) - parts.index(liked)) / 2 for part in parts}
        if not (most := max(self.attended)):
            # A newcomer gets no day that runs from the morning into the night where day classes would do.
            return {part: 0.5 if part == DayPart.EVENING else 0.0 for part in parts}
        return {part: 1 - count / most for part, count in zip(parts, self.attended, strict=True)}

    @cached_property
    def _fixed(self) -> list[Section]:
        """The sections that the student is registered for. They stay, even if they clash with each other."""
        return [section for course_id in self.registered for section in self.booked(course_id).sections]

    @cached_property
    def _undecided(self) -> dict[tuple[str, str], list[Section]]:
        """By course and kind, the sections for each registration that names none. One that cannot fit is left out.

        The student must attend one. So blocked hours, and then full sections, are ruled out only while others fit.
        """
        decided = {(section.course_id, section.kind) for section in self._fixed}
        first_days, kept = self._first_days(()), dict[tuple[str, str], list[Section]]()
        for course_id in self.registered:
            for kind, sections in self.timetable.kinds(course_id).items():
                if (course_id, kind) in decided:
                    continue
                with_seats = [section for section in sections if self.registrations.left_in_section(section) >= 1]
                for allowed in (self._open_sections(course_id, kind), with_seats, sections):
                    if search.is_possible([self._distinct(own, first_days) for own in (*kept.values(), allowed)]):
                        kept[course_id, kind] = allowed
                        break
        return kept

    def _choices(self, course_ids: Iterable[str]) -> list[list[Option]]:
        added = [course_id for course_id in dict.fromkeys(course_ids) if course_id not in self.registered]
        return self._options([*self._undecided, *((c, kind) for c in added for kind in self.timetable.kinds(c))])

    def _options(self, kinds: list[tuple[str, str]]) -> list[list[Option]]:
        """The options for each course and kind. A set grows course by course, so each list is worked out once."""
        first_days = self._first_days(course_id for course_id, _kind in kinds)
        for kind in kinds:
            if (kind, first_days) not in self._known_options:
                sections = self._undecided.get(kind) or self._open_sections(*kind)
                self._known_options[kind, first_days] = self._distinct(sections, first_days)
        return [self._known_options[kind, first_days] for kind in kinds]

    def _first_days(self, course_ids: Iterable[str]) -> tuple[date, ...]:
        courses = {*course_ids, *self.registered}
        return tuple(sorted({day for course_id in courses for day in self.timetable.first_days(course_id)}))

    @cached_property
    def _known_fits(self) -> dict[tuple[str, ...], bool]:
        return {}

    @cached_property
    def _known_full(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _known_options(self) -> dict[tuple, list[Option]]:
        return {}

    def _open_sections(self, course_id: str, kind: str) -> list[Section]:
        """Those that the student could join, the emptiest first."""
        if self.is_full(course_id):
            return []
        sections, left = self.timetable.kinds(course_id)[kind], self.registrations.left_in_section
        pinned = [section for section in sections if section.key in self.wishes.pinned]
        free = pinned or [section for section in sections if not self.wishes.blocks(section)]
        return sorted((section for section in free if left(section) >= 1), key=left, reverse=True)

    def _distinct(self, sections: list[Section], first_days: Sequence[date]) -> list[Option]:
        """Of sections at the same hours only the first is an option, and none that meets a registered one."""
        fixed = [section.busy(first_days) for section in self._fixed]
        options: dict[int, Option] = {}
        for section in sections:
            if (busy := section.busy(first_days)) not in options and not any(busy & other for other in fixed):
                options[busy] = Option(busy, self.dislike(section), section)
        return list(options.values())
