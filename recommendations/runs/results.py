"""The engine's output into a run's rows, and back."""

from collections import defaultdict
from collections.abc import Collection

import pandas as pd
from django.db.models.fields.json import KT

from recommendations.engine import pipeline
from recommendations.engine.options import Options
from recommendations.engine.result import Advice
from recommendations.engine.tables import Tables
from recommendations.engine.timetable.spreading import Seats, claims_of
from recommendations.records.models import Student
from recommendations.runs import bulk, content, demand, fingerprints
from recommendations.runs.models import Run, StudentAdvice, StudentRisk

_RISK_COLUMNS = ["student_id", "risk", "reasons", "risk_if_passed"]
_COPIED_AT_ONCE = 10_000
Rows = tuple[list[StudentAdvice], list[StudentRisk]]
# By student and course id.
Priorities = dict[str, dict[str, float]]


def compute(run: Run, models: pipeline.Models, tables: Tables, seats: Seats) -> Rows:
    """Unsaved rows for the students of `tables`, with nobody flagged yet."""
    block = pipeline.advise_students(models, tables, Options.from_json(run.options), seats)
    fingerprint_of = fingerprints.of_students(tables, run.term)
    opted_out = set(tables.students.student_id[tables.students.no_training])
    needs = demand.needs_by_student(block.courses)
    with_seat, waiting = _seat_priorities(block.courses)
    take_chances = dict(zip(block.students.student_id.tolist(), block.students.take_chances.tolist(), strict=True))
    advice = {
        student["student_id"]: StudentAdvice(
            run=run,
            student_id=student["student_id"],
            programme=student["programme"],
            semester=student["semester"],
            course_set=course_set,
            content=packed,
            fingerprint=fingerprint_of[student["student_id"]],
            take_chances=take_chances[student["student_id"]],
            needs=[] if student["student_id"] in opted_out else needs.get(student["student_id"], []),
            seat_priorities=with_seat[student["student_id"]],
            waiting_priorities=waiting[student["student_id"]],
        )
        for student, course_set, packed in content.pack(block.students.drop(columns="take_chances"), block.courses)
    }
    risks = []
    if block.risk is not None:
        values = block.risk[_RISK_COLUMNS].astype(object)
        for row in values.where(values.notna(), None).to_dict("records"):
            risks.append(StudentRisk(run=run, programme=advice[row["student_id"]].programme, flagged=False, **row))
    return list(advice.values()), risks


def _seat_priorities(courses: pd.DataFrame) -> tuple[Priorities, Priorities]:
    """For the seats that students are advised, and for those that they wait for."""
    with_seat: Priorities = defaultdict(dict)
    waiting: Priorities = defaultdict(dict)
    if "seat_priority" in courses:
        for student_id, course_id, priority, waits in claims_of(courses).to_numpy().tolist():
            (waiting if waits else with_seat)[student_id][course_id] = priority
    return with_seat, waiting


def save(rows: Rows) -> None:
    """Students who were removed since the run read the records are left out, as is the risk of those who opted out."""
    advice, risks = rows
    no_risk = dict(Student.objects.filter(pk__in=[row.student_id for row in advice]).values_list("pk", "no_risk"))
    bulk.insert([row for row in advice if row.student_id in no_risk])
    bulk.insert([row for row in risks if not no_risk.get(row.student_id, True)])


def delete(run: Run, student_ids: list[str]) -> None:
    for stored in (run.advice, run.risks):
        stored.filter(student__in=student_ids).delete()


def copy_unchanged(run: Run, published: Run, tables: Tables, student_ids: list[str]) -> list[str]:
    """Copies the published rows of those students whose input is as it was. Returns the others, in the given order."""
    then, now = (
        dict(published.advice.values_list("student_id", "fingerprint")),
        fingerprints.of_students(tables, run.term),
    )
    unchanged = [student_id for student_id in student_ids if then.get(student_id) == now[student_id]]
    for start in range(0, len(unchanged), _COPIED_AT_ONCE):
        for rows in (published.advice, published.risks):
            bulk.copy_to_run(rows.filter(student__in=unchanged[start : start + _COPIED_AT_ONCE]), run)
    return [student_id for student_id in student_ids if then.get(student_id) != now[student_id]]


def set_flags(run: Run, models: pipeline.Models, programmes: Collection[str] | None = None) -> list[str]:
    """Flag within each programme's capacity. Returns the students whose flag changed."""
    rows = run.risks.all() if programmes is None else run.risks.filter(programme__in=programmes)
    columns = ["student_id", "risk", "programme", "first_reason", "flagged", "pk"]
    stored = pd.DataFrame(rows.annotate(first_reason=KT("reasons__0__code")).values_list(*columns), columns=columns)
    if stored.empty:
        return []
    changed = stored[pipeline.flag_risks(models, stored, Options.from_json(run.options)) != stored.flagged]
    for flagged in (True, False):
        StudentRisk.objects.filter(pk__in=changed.pk[changed.flagged != flagged].tolist()).update(flagged=flagged)
    return changed.student_id.tolist()


def load_advice(run: Run) -> Advice:
    """The stored run, turned back into the engine's `Advice`."""
    rows = sorted(run.advice.values_list("student_id", "content"))
    students, courses = content.unpack(packed for _, packed in rows)
    columns = [*_RISK_COLUMNS, "flagged"]
    risk = pd.DataFrame(sorted(run.risks.values_list(*columns), key=lambda row: row[0]), columns=columns)
    columns = ["course_id", "expected", "low", "high"]
    forecast = pd.DataFrame(sorted(run.demand.values_list(*columns)), columns=columns)
    return Advice(
        run.term, pd.DataFrame(students), courses, None if risk.empty else risk, run.card, run.messages, forecast
    )
