"""A run's seats: the registrations that it saw, and the cutoffs that keep its advice from overfilling a course."""

import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.spreading import CLAIM_COLUMNS, MAX_ROUNDS, Seats, turn_away
from recommendations.runs import artifacts, files
from recommendations.runs.models import Artifact, Run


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
    # A scarce seat that has come free might suit anyone.
    if was_full - is_full or any(course in earlier.cutoffs or left_then(course) < 1 for course in given_up):
        return set()
    advised = Counter(course_id for course_set in sets.values() for course_id in course_set)
    tighter = {c for c, count in advised.items() if left_now(c) < min(count, left_then(c))}
    tighter |= {course_id for course_id, _name in is_full - was_full}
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


def latest_round(run: Run) -> Round:
    if not run.artifacts.filter(name=Artifact.SEAT_ROUND).exists():
        return Round(0, seats_of(run), artifacts.input_of(run).students)
    number, seats, students = json.loads(files.load_one(run, Artifact.SEAT_ROUND))
    return Round(number, Seats.unpacked(seats.encode()), students)


def store_round(run: Run, found: Round) -> None:
    run.artifacts.filter(name=Artifact.SEAT_ROUND).delete()
    outline = [found.number, found.seats.packed().decode(), found.students]
    files.save(run, {Artifact.SEAT_ROUND: json.dumps(outline).encode()})


def are_limited(tables: Tables, term: str) -> bool:
    return bool(tables.sections.seats[tables.sections.term == term].notna().any())


def next_round(run: Run, timetable: Timetable) -> Round:
    """Who must be advised again, so that no course is overfilled. Once that is nobody, its seats are the run's to keep.

    Students whose advice the run has copied keep their seats, and the others compete for what is left.
    """
    latest, advised = latest_round(run), artifacts.input_of(run).students
    claims = _claims(run, set(advised))
    seats, losers = turn_away(latest.seats, timetable, claims)
    if latest.number < MAX_ROUNDS and (losing := set(losers)):
        return Round(latest.number + 1, seats, [student_id for student_id in advised if student_id in losing])
    # A cutoff that only some of a course's students had to meet would later turn away the others.
    held = set(claims.course_id[claims.seat_priority == math.inf].tolist())
    raised = {course_id: cutoff for course_id, cutoff in latest.seats.cutoffs.items() if course_id not in held}
    return Round(latest.number + 1, replace(seats, cutoffs={**seats_of(run).cutoffs, **raised}), [])


def _claims(run: Run, advised: set[str]) -> pd.DataFrame:
    priorities = run.advice.values_list("student_id", "seat_priorities")
    rows = [
        (student_id, course_id, priority if student_id in advised else math.inf)
        for student_id, own in priorities
        for course_id, priority in own.items()
    ]
    return pd.DataFrame(rows, columns=CLAIM_COLUMNS).astype({"seat_priority": float})
