"""One term's sections and their weekly meetings."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

import pandas as pd

from recommendations.engine.vocabulary import WEEKDAYS, minute_of_day

MINUTES_PER_DAY = 24 * 60
MINUTES_PER_WEEK = 7 * MINUTES_PER_DAY
_NOON, _EVENING = 12 * 60, 17 * 60
# A section's course id, kind and name.
SectionKey = tuple[str, str, str]


class DayPart(StrEnum):
    MORNING = "morning"
    AFTERNOON = "afternoon"
    EVENING = "evening"


class Meeting(NamedTuple):
    """A weekly meeting, or any other hours of a week. `weekday` is 0 for Monday, and times are minutes after midnight."""

    weekday: int
    starts: int
    ends: int
    # None where it lasts from the term's beginning, or to its end.
    first_day: date | None = None
    last_day: date | None = None
    room: str = ""

    @property
    def minutes(self) -> int:
        """A bit for each minute of the week that it takes. Two meetings share hours if they share a bit."""
        return ((1 << max(self.ends - self.starts, 0)) - 1) << (self.weekday * MINUTES_PER_DAY + self.starts)

    @property
    def day_part(self) -> DayPart:
        if self.starts < _NOON:
            return DayPart.MORNING
        return DayPart.AFTERNOON if self.starts < _EVENING else DayPart.EVENING

    def runs_on(self, day: date) -> bool:
        """Whether it has begun by this day, and has its last class on it or later."""
        until_class = (self.weekday - day.weekday()) % 7
        return (self.first_day or date.min) <= day and until_class <= ((self.last_day or date.max) - day).days


@dataclass(frozen=True)
class Section:
    """A section without meetings clashes with nothing. `seats` is infinite where the institution does not say."""

    course_id: str
    kind: str
    name: str
    seats: float
    meetings: tuple[Meeting, ...]

    @property
    def key(self) -> SectionKey:
        return self.course_id, self.kind, self.name

    @cached_property
    def minutes(self) -> int:
        """The `Meeting.minutes` of all its meetings, whatever their dates."""
        return minutes_of(self.meetings)

    @cached_property
    def weekdays(self) -> int:
        """A bit for each day of the week on which it meets."""
        return sum({1 << meeting.weekday for meeting in self.meetings})

    def busy(self, first_days: Sequence[date]) -> int:
        """Bits that two sections share exactly if they clash. `first_days` are those of all that are compared.

        Two meetings overlap in their dates if both run on the first day of one of them, so each such day gets a week.
        """
        if not first_days:
            return self.minutes
        weeks = (
            minutes_of(meeting for meeting in self.meetings if meeting.runs_on(day)) for day in (date.min, *first_days)
        )
        return sum(week << number * MINUTES_PER_WEEK for number, week in enumerate(weeks))


class _Row(NamedTuple):
    """A row of the sections table."""

    course_id: str
    kind: str
    section: str
    seats: float
    days: str
    starts: str
    ends: str
    starts_on: date | None
    ends_on: date | None
    room: str


class _Course(NamedTuple):
    kinds: dict[str, list[Section]]
    day_parts: Collection[DayPart]
    first_days: Collection[date]
    fixed_minutes: int


_UNLISTED = _Course({}, tuple(DayPart), (), 0)


class Timetable:
    """False if the term has no sections. A course that it does not list clashes with nothing, and is never full."""

    def __init__(self, rows: pd.DataFrame) -> None:
        """`rows` are one term's rows of the sections table."""
        self._rows: dict[str, list[_Row]] = {}
        for row in map(_Row._make, zip(*(rows[column].tolist() for column in _Row._fields), strict=True)):
            self._rows.setdefault(row.course_id, []).append(row)
        # A course is read when it is first asked for, since one student needs only a few of them.
        self._read: dict[str, _Course] = {}

    def __bool__(self) -> bool:
        return bool(self._rows)

    @property
    def courses(self) -> Collection[str]:
        """The ids of the courses that have sections."""
        return self._rows.keys()

    def kinds(self, course_id: str) -> dict[str, list[Section]]:
        """For each kind that the course has, the sections of which a student needs one."""
        return self._course(course_id).kinds

    def day_parts(self, course_id: str) -> Collection[DayPart]:
        """When in the day the course can be attended. That is always, if a section states no hours."""
        return self._course(course_id).day_parts

    def first_days(self, course_id: str) -> Collection[date]:
        """The days on which any of the course's meetings begin, where that is stated."""
        return self._course(course_id).first_days

    def fixed_minutes(self, course_id: str) -> int:
        """The `Meeting.minutes` that the course takes all term long, whichever sections are chosen."""
        return self._course(course_id).fixed_minutes

    def section(self, course_id: str, kind: str, name: str) -> Section | None:
        return next((section for section in self.kinds(course_id).get(kind, ()) if section.name == name), None)

    def _course(self, course_id: str) -> _Course:
        if course := self._read.get(course_id):
            return course
        rows = self._rows.get(course_id)
        return self._read.setdefault(course_id, _read_course(rows)) if rows else _UNLISTED


def minutes_of(meetings: Iterable[Meeting]) -> int:
    return reduce(or_, (meeting.minutes for meeting in meetings), 0)


def plain_kind(kind: str) -> str:
    """What all spellings of one kind of section share, such as “Lab” and “lab.”."""
    return unicodedata.normalize("NFKC", kind).casefold().removesuffix(".")


def _read_course(rows: Sequence[_Row]) -> _Course:
    grouped: dict[tuple[str, str], list[_Row]] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        kind = spellings.setdefault(plain_kind(row.kind), row.kind)
        grouped.setdefault((kind, row.section), []).append(row)
    kinds: dict[str, list[Section]] = {}
    day_parts: set[DayPart] = set()
    first_days: set[date] = set()
    for (kind, name), own in grouped.items():
        # The seats may stand on any of a section's rows. Where they differ, the smallest room decides.
        seats = min((row.seats for row in own if not math.isnan(row.seats)), default=math.inf)
        meetings = tuple(meeting for row in own for meeting in _meetings(row))
        kinds.setdefault(kind, []).append(Section(own[0].course_id, kind, name, seats, meetings))
        day_parts.update([meeting.day_part for meeting in meetings] or DayPart)
        first_days.update(meeting.first_day for meeting in meetings if meeting.first_day)
    return _Course(kinds, day_parts, first_days, _fixed_minutes(kinds.values()))


def _fixed_minutes(kinds: Iterable[list[Section]]) -> int:
    by_kind = (
        [minutes_of(m for m in section.meetings if not m.first_day and not m.last_day) for section in sections]
        for sections in kinds
    )
    return reduce(or_, (reduce(and_, minutes) for minutes in by_kind), 0)


def _meetings(row: _Row) -> Iterator[Meeting]:
    for day in row.days.split() if row.starts else ():
        times = minute_of_day(row.starts), minute_of_day(row.ends)
        yield Meeting(WEEKDAYS.index(day), *times, row.starts_on, row.ends_on, row.room)
