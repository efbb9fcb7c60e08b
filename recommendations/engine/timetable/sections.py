"""One term's sections and their weekly meetings."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import pandas as pd

from recommendations.engine.vocabulary import WEEKDAYS

MINUTES_PER_DAY = 24 * 60
MINUTES_PER_WEEK = 7 * MINUTES_PER_DAY
_NOON, _EVENING = 12 * 60, 17 * 60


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
        return (self.first_day or date.min) <= day <= (self.last_day or date.max)


@dataclass(frozen=True)
class Section:
    """A section without meetings clashes with nothing. `seats` is infinite where the institution does not say."""

    course_id: str
    kind: str
    name: str
    seats: float
    meetings: tuple[Meeting, ...]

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


class Timetable:
    """False if the term has no sections. A course that it does not list clashes with nothing, and is never full."""

    def __init__(self, rows: pd.DataFrame) -> None:
        """`rows` are one term's rows of the sections table."""
        grouped: dict[tuple[str, str, str], list[Any]] = {}
        for row in rows.itertuples():
            grouped.setdefault((row.course_id, row.kind, row.section), []).append(row)
        # For each course and each of its kinds, the sections of which a student needs one.
        self.courses: dict[str, dict[str, list[Section]]] = {}
        self._first_days: dict[str, set[date]] = {}
        self._day_parts: dict[str, set[DayPart]] = {}
        for (course_id, kind, name), own in grouped.items():
            # The seats may stand on any of a section's rows. Where they differ, the smallest room decides.
            seats = min((row.seats for row in own if not math.isnan(row.seats)), default=math.inf)
            meetings = tuple(meeting for row in own for meeting in _meetings(row))
            section = Section(course_id, kind, name, seats, meetings)
            self.courses.setdefault(course_id, {}).setdefault(kind, []).append(section)
            self._first_days.setdefault(course_id, set()).update(m.first_day for m in meetings if m.first_day)
            self._day_parts.setdefault(course_id, set()).update([m.day_part for m in meetings] or DayPart)

    def __bool__(self) -> bool:
        return bool(self.courses)

    def kinds(self, course_id: str) -> dict[str, list[Section]]:
        return self.courses.get(course_id, {})

    def day_parts(self, course_id: str) -> Collection[DayPart]:
        """When in the day the course can be attended. That is always, if a section states no hours."""
        return self._day_parts.get(course_id, tuple(DayPart))

    def first_days(self, course_id: str) -> Collection[date]:
        """The days on which any of the course's meetings begin, where that is stated."""
        return self._first_days.get(course_id, ())

    def named(self, course_id: str, names: Collection[str]) -> list[Section]:
        """The sections of a course, of any kind, that have one of these names."""
        return [section for sections in self.kinds(course_id).values() for section in sections if section.name in names]


def minutes_of(meetings: Iterable[Meeting]) -> int:
    return reduce(or_, (meeting.minutes for meeting in meetings), 0)


def minute_of_day(time: str) -> int:
    """From a time as the sections table has it, such as `08:55`."""
    return 60 * int(time[:2]) + int(time[3:])


def _meetings(row: Any) -> Iterator[Meeting]:
    for day in row.days.split() if row.starts else ():
        times = minute_of_day(row.starts), minute_of_day(row.ends)
        yield Meeting(WEEKDAYS.index(day), *times, row.starts_on, row.ends_on, row.room)
