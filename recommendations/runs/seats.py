"""A run's seats: the registrations that it saw, and the cutoffs that keep its advice from overfilling a course."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.timetable.seats import seats_in_course
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.spreading import CLAIM_COLUMNS, MAX_ROUNDS, Seats, one_round
from recommendations.records.registrations import registrations_in
from recommendations.runs import artifacts, files
from recommendations.runs.models import Artifact, Run, StudentAdvice


def seats_of(run: Run) -> Seats:
    """A run of an earlier release has none."""
    is_stored = run.artifacts.filter(name=Artifact.SEATS).exists()
    return Seats.unpacked(files.load_one(run, Artifact.SEATS)) if is_stored else Seats()


def store(run: Run, seats: Seats) -> None:
    run.artifacts.filter(name=Artifact.SEATS).delete()
    files.save(run, {Artifact.SEATS: seats.packed()})


def unaffected(published: Run, now: Seats, timetable: Timetable) -> set[str]:
    """The students whose published sets the registrations since that run leave as they are."""
    earlier, sets = seats_of(published), dict(published.advice.values_list("student_id", "course_set"))
    if earlier.registrations == now.registrations:
        return set(sets)
    was_full, is_full = (seats.registrations.full_sections(timetable) for seats in (earlier, now))
    given_up = earlier.registrations.by_course - now.registrations.by_course
    left_then, left_now = (partial(seats.registrations.left_in_course, timetable) for seats in (earlier, now))
    # Nobody waits for a course or a section that is full, so a seat that has come free there might suit anyone.
    if was_full - is_full or any(left_then(course) < 1 for course in given_up):
        return set()
    advised = Counter(course_id for course_set in sets.values() for course_id in course_set)
    tighter = {c for c, count in advised.items() if left_now(c) < min(count, left_then(c))}
    tighter |= {course_id for course_id, *_ in is_full - was_full}
    return {student_id for student_id, course_set in sets.items() if tighter.isdisjoint(course_set)}


def keep_cutoffs(run: Run, published: Run) -> None:
    """For a run that copies advice, which was chosen under these cutoffs."""
    store(run, replace(seats_of(run), cutoffs=seats_of(published).cutoffs))


@dataclass(frozen=True)
class Round:
    """One round of sharing out the seats: the cutoffs so far, and the students who are advised again under them.

    Round 0 is the run's first advice.
    """

    number: int
    seats: Seats
    students: list[str]
    # Students whose advice the run had copied, and who have been advised again since for a seat that came free.
    admitted: list[str] = field(default_factory=list)


def latest_round(run: Run) -> Round:
    if not run.artifacts.filter(name=Artifact.SEAT_ROUND).exists():
        return Round(0, seats_of(run), artifacts.input_of(run).students)
    number, seats, students, admitted = json.loads(files.load_one(run, Artifact.SEAT_ROUND))
    return Round(number, Seats.unpacked(seats.encode()), students, admitted)


def store_round(run: Run, found: Round) -> None:
    run.artifacts.filter(name=Artifact.SEAT_ROUND).delete()
    outline = [found.number, found.seats.packed().decode(), found.students, found.admitted]
    files.save(run, {Artifact.SEAT_ROUND: json.dumps(outline).encode()})


def waiting_in(run: Run) -> list[str]:
    """The students who lack a seat in a course that their set would hold."""
    return list(run.advice.exclude(waiting_priorities={}).values_list("student_id", flat=True))


def without_spare_seat(published: Run, advice: StudentAdvice, timetable: Timetable) -> list[str]:
    """Of the courses that one student's new `advice` adds to their set, those whose seats are all taken or advised."""
    held = published.advice.filter(student=advice.student_id).values_list("seat_priorities", flat=True).first() or {}
    added = [c for c in advice.seat_priorities if c not in held and seats_in_course(timetable, c) < math.inf]
    if not added:
        return []
    left = registrations_in(published.term, timetable, added).left_in_course
    return [c for c in added if published.advice.filter(seat_priorities__has_key=c).count() >= left(timetable, c)]


def are_limited(tables: Tables, term: str) -> bool:
    return bool(tables.sections.seats[tables.sections.term == term].notna().any())


def next_round(run: Run, timetable: Timetable) -> Round:
    """Who must be advised again, so that no course is overfilled and no seat is kept from those who wait for it.

    Once that is nobody, its seats are the run's to keep.
    Students whose advice the run has copied keep their seats, and the others compete for what is left.
    """
    latest, changed = latest_round(run), artifacts.input_of(run).students
    advised = [*changed, *latest.admitted]
    claims = _claims(run, set(advised))
    seats, students = one_round(latest.number, latest.seats, timetable, claims)
    if latest.number < MAX_ROUNDS and (again := set(students)):
        newly = sorted(again.difference(advised))
        in_order = [student_id for student_id in (*advised, *newly) if student_id in again]
        return Round(latest.number + 1, seats, in_order, [*latest.admitted, *newly])
    # A higher cutoff that only some of a course's students had to meet would later turn away the others.
    held, earlier = set(claims.course_id[claims.seat_priority == math.inf].tolist()), seats_of(run).cutoffs
    cutoffs = {c: min(cutoff, earlier.get(c, 0)) if c in held else cutoff for c, cutoff in latest.seats.cutoffs.items()}
    return Round(latest.number + 1, replace(seats, cutoffs={c: cutoff for c, cutoff in cutoffs.items() if cutoff}), [])


def _claims(run: Run, advised: set[str]) -> pd.DataFrame:
    rows: list[tuple[str, str, float, bool]] = []
    for student_id, with_seat, waiting in run.advice.values_list("student_id", "seat_priorities", "waiting_priorities"):
        rows += [(student_id, c, own if student_id in advised else math.inf, False) for c, own in with_seat.items()]
        rows += [(student_id, c, own, True) for c, own in waiting.items()]
    return pd.DataFrame(rows, columns=CLAIM_COLUMNS).astype({"seat_priority": float, "seats_short": bool})
