"""A run's seats: the registrations that it saw, and the cutoffs that keep its advice from overfilling a course."""

import math
from collections.abc import Collection, Iterable

import pandas as pd
from django.db import transaction

from recommendations.engine import pipeline
from recommendations.engine.tables import Tables
from recommendations.engine.timetable.spreading import CLAIM_COLUMNS, Seats, spread
from recommendations.runs import artifacts, content, files, results
from recommendations.runs.models import Artifact, Run, StudentAdvice, StudentRisk


def seats_of(run: Run) -> Seats:
    """A run of an earlier release has none."""
    is_stored = run.artifacts.filter(name=Artifact.SEATS).exists()
    return Seats.unpacked(files.load_one(run, Artifact.SEATS)) if is_stored else Seats()


def store(run: Run, seats: Seats) -> None:
    run.artifacts.filter(name=Artifact.SEATS).delete()
    files.save(run, {Artifact.SEATS: seats.packed()})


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
        # Cutoffs that only a few students had to meet would later turn away those who hold a seat.
        if claims.seat_priority.max() < math.inf:
            self.seats = shared

    @transaction.atomic
    def save(self) -> None:
        for stored in (self.run.advice, self.run.risks):
            stored.filter(student__in=list(self._advice)).delete()
        results.save((list(self._advice.values()), list(self._risks.values())))
        store(self.run, self.seats)

    def _claims(self, advised: Collection[str]) -> pd.DataFrame:
        sets = self.run.advice.values_list("student_id", "course_set")
        held = [(pk, course_id, math.inf) for pk, course_set in sets if pk not in advised for course_id in course_set]
        rows = self.run.advice.filter(student__in=advised) if held else self.run.advice
        return _claims_in(rows.values_list("content", flat=True).iterator(), held)

    def _advise_again(self, tables: Tables, student_ids: list[str], seats: Seats) -> pd.DataFrame:
        advice, risks = results.compute(self.run, self.models, tables.of_students(student_ids), seats)
        self._advice |= {row.student_id: row for row in advice}
        self._risks |= {row.student_id: row for row in risks}
        return _claims_in((row.content for row in advice), [])


def _claims_in(contents: Iterable[bytes | memoryview], others: list[tuple[str, str, float]]) -> pd.DataFrame:
    """One student at a time, since the whole of a large run's advice takes gigabytes once it is unpacked."""
    claims = [
        (student["student_id"], course_id, row["seat_priority"])
        for student, rows in map(content.unpack_one, contents)
        for course_id, row in rows.items()
        if row["in_set"]
    ]
    return pd.DataFrame([*others, *claims], columns=CLAIM_COLUMNS)
