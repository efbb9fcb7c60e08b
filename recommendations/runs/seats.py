"""A run's seats: the registrations that it saw, and the cutoffs that keep its advice from overfilling a course."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from django.db import transaction

from recommendations.engine import pipeline
from recommendations.engine.tables import Tables
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.spreading import CLAIM_COLUMNS, Seats, spread
from recommendations.runs import artifacts, files, results
from recommendations.runs.models import Artifact, Run, StudentAdvice, StudentRisk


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


class Sharing:
    """Shares the seats out among the students whom a run has advised. Nothing is stored until `save`.

    Students whose advice the run has copied keep their seats, and the others compete for what is left.
    """

    def __init__(self, run: Run, models: pipeline.Models) -> None:
        self.run, self.models, self.seats = run, models, seats_of(run)
        self._advice: dict[str, StudentAdvice] = {}
        self._risks: dict[str, StudentRisk] = {}
        if not run.artifacts.filter(name__startswith=Artifact.INPUT).exists():
            return
        tables, blocks = artifacts.input_of(run)
        if tables.sections.seats[tables.sections.term == run.term].isna().all():
            return
        claims = self._claims({student_id for block in blocks for student_id in block})
        if claims.empty:
            return
        timetable = models.catalogue(tables).timetable(run.term)
        shared = spread(self.seats, timetable, claims, lambda ids, seats: self._advise_again(tables, ids, seats))
        # A cutoff that only some of a course's students had to meet would later turn away the others.
        held = set(claims.course_id[claims.seat_priority == math.inf])
        raised = {course_id: cutoff for course_id, cutoff in shared.cutoffs.items() if course_id not in held}
        self.seats = replace(self.seats, cutoffs={**self.seats.cutoffs, **raised})

    @transaction.atomic
    def save(self) -> None:
        for stored in (self.run.advice, self.run.risks):
            stored.filter(student__in=list(self._advice)).delete()
        results.save((list(self._advice.values()), list(self._risks.values())))
        store(self.run, self.seats)

    def _claims(self, advised: Collection[str]) -> pd.DataFrame:
        claims = _claims_in(self.run.advice.values_list("student_id", "seat_priorities"))
        return claims.assign(seat_priority=claims.seat_priority.where(claims.student_id.isin(advised), math.inf))

    def _advise_again(self, tables: Tables, student_ids: list[str], seats: Seats) -> pd.DataFrame:
        advice, risks = results.compute(self.run, self.models, tables.of_students(student_ids), seats)
        self._advice |= {row.student_id: row for row in advice}
        self._risks |= {row.student_id: row for row in risks}
        return _claims_in((row.student_id, row.seat_priorities) for row in advice)


def _claims_in(priorities: Iterable[tuple[str, dict[str, float]]]) -> pd.DataFrame:
    claims = [(student_id, *claim) for student_id, own in priorities for claim in own.items()]
    return pd.DataFrame(claims, columns=CLAIM_COLUMNS).astype({"seat_priority": float})
