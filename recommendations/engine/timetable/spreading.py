"""Spreads the advice so that no course is advised to more students than it has free seats.

Each student has a priority for each course of their set. A course that is advised too often gets a cutoff: the lowest
priority that still gets a seat. Those below it are advised again without the course. That may overfill other courses,
so the step repeats. Where a seat is left free while students wait for it, the cutoff comes down again.

Given the cutoffs, one student's advice depends on nobody else's, which keeps it still.
"""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.vocabulary import Status

# Each round advises fewer students again than the one before it. Any who are left over after these keep their sets.
MAX_ROUNDS = 30
# Free seats are handed on only in this many rounds, which leaves the others to end any overfilling that follows.
ADMITTING_ROUNDS = 20
# The chance of taking and passing a course counts in this many bands, so that a small move in it changes nothing.
WORTH_BANDS = 5
CLAIM_COLUMNS = ["student_id", "course_id", "seat_priority", "seats_short"]


@dataclass(frozen=True)
class Seats:
    """All that one student's advice needs to know of the other students. It names nobody."""

    registrations: Registrations = field(default_factory=Registrations)
    cutoffs: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: Tables, term: str) -> "Seats":
        """From everyone's tables, with no cutoffs yet. Only courses with a limit on their seats are counted."""
        sections, records = tables.sections, tables.records
        limited = sections.course_id[(sections.term == term) & sections.seats.notna()]
        if limited.empty:
            return cls()
        rows = records[(records.term == term) & (records.status == Status.REGISTERED) & records.course_id.isin(limited)]
        counts = rows.groupby(["course_id", "sections"]).size()
        cells = ((*key, count) for key, count in zip(counts.index, counts.tolist(), strict=True))
        return cls(Registrations.of(Timetable(sections[sections.term == term]), cells))

    def packed(self) -> bytes:
        by_section = [[*section, count] for section, count in self.registrations.by_section.items()]
        return json.dumps([self.registrations.by_course, by_section, self.cutoffs]).encode()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Seats":
        by_course, by_section, cutoffs = json.loads(packed)
        registrations = Registrations()
        registrations.by_course.update(by_course)
        registrations.by_section.update({tuple(section): count for *section, count in by_section})
        return cls(registrations, cutoffs)


def seat_priority(student_id: str, course_id: str, delays_graduation: bool, is_needed: bool, worth: float) -> float:
    """First those whose graduation would be delayed, then those who need the course, then those likely to pass it.

    Among equals a lot decides, which is the same every night and differs from course to course.
    """
    need = 2 if delays_graduation else int(is_needed)
    band = min(int(worth * WORTH_BANDS), WORTH_BANDS - 1)
    lot = int.from_bytes(blake2b(f"{student_id}\n{course_id}".encode(), digest_size=5).digest()) / 2**40
    return need * WORTH_BANDS + band + lot


def claims_of(courses: pd.DataFrame) -> pd.DataFrame:
    """Who is advised which course or waits for a seat in it, and with what priority, from rows of `Advice.courses`."""
    return courses.loc[courses.in_set | courses.seats_short, CLAIM_COLUMNS]


def spread(
    seats: Seats, timetable: Timetable, claims: pd.DataFrame, advise_again: Callable[[list[str], Seats], pd.DataFrame]
) -> Seats:
    """`seats` with the cutoffs under which no course is overfilled.

    `advise_again` is given those who lose or gain a seat, and returns their new claims.
    """
    for number in range(MAX_ROUNDS):
        seats, students = one_round(number, seats, timetable, claims)
        if not students:
            break
        others = claims[~claims.student_id.isin(students)]
        claims = pd.concat([others, advise_again(students, seats)], ignore_index=True)
    return seats


def one_round(number: int, seats: Seats, timetable: Timetable, claims: pd.DataFrame) -> tuple[Seats, list[str]]:
    """`seats` with new cutoffs, and who must be advised again. A claim of infinite priority is never turned away."""
    free = {course_id: seats.registrations.left_in_course(timetable, course_id) for course_id in timetable.courses}
    seats, losers = _turn_away(seats, free, claims[~claims.seats_short])
    return (seats, losers) if losers or number >= ADMITTING_ROUNDS else _admit(seats, free, claims)


def _admit(seats: Seats, free: Mapping[str, float], claims: pd.DataFrame) -> tuple[Seats, list[str]]:
    """Lower cutoffs, so that the seats which nobody is advised go to the first of those who wait."""
    advised = claims.course_id[~claims.seats_short].value_counts()
    queue = claims[claims.seats_short].sort_values("seat_priority", ascending=False)
    spare = {c: free.get(c, math.inf) - advised.get(c, 0) for c in queue.course_id.unique().tolist()}
    admitted = queue[queue.groupby("course_id").cumcount() + 1 <= queue.course_id.map(spare).astype(float)]
    last = admitted.groupby("course_id").seat_priority.min().to_dict()
    cutoffs = {course_id: min(cutoff, last.get(course_id, cutoff)) for course_id, cutoff in seats.cutoffs.items()}
    return replace(seats, cutoffs=cutoffs), sorted(set(admitted.student_id.tolist()))


def _turn_away(seats: Seats, free: Mapping[str, float], claims: pd.DataFrame) -> tuple[Seats, list[str]]:
    """Higher cutoffs for the courses that are advised too often, and who loses a seat."""
    counts = claims.course_id.value_counts()
    overfilled = [course_id for course_id, count in counts.items() if count > free.get(str(course_id), math.inf)]
    queue = claims[claims.course_id.isin(overfilled)].sort_values("seat_priority", ascending=False)
    is_beyond = queue.groupby("course_id").cumcount() + 1 > queue.course_id.map(free).astype(float)
    turned_away = queue[is_beyond & (queue.seat_priority < math.inf)]
    best = turned_away.groupby("course_id").seat_priority.max()
    raised = {str(course_id): math.nextafter(priority, math.inf) for course_id, priority in best.items()}
    return replace(seats, cutoffs={**seats.cutoffs, **raised}), sorted(set(turned_away.student_id.tolist()))
