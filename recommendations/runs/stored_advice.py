"""Reads what the published run has stored for a student's pages."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from recommendations.engine.planner.uptake import Figures
from recommendations.runs.content import unpack_one
from recommendations.runs.files import load_one
from recommendations.runs.models import Artifact, CourseDemand, Run, StudentAdvice
from recommendations.runs.published import current_run


@dataclass(frozen=True, eq=False)
class StoredAdvice:
    """One student's row of `Advice.students`, and their rows of `Advice.courses` by course id."""

    run: Run
    student: dict[str, Any]
    rows: dict[str, dict[str, Any]]


def advice_of(student_id: str, run: Run | None = None) -> StoredAdvice | None:
    """None before the first run, and for a student who was not current when it was computed."""
    run = run or current_run()
    content = (
        run and StudentAdvice.objects.filter(run=run, student_id=student_id).values_list("content", flat=True).first()
    )
    if not run or not content:
        return None
    return StoredAdvice(run, *unpack_one(content))


def uptake_in(programme: str, run: Run) -> Figures:
    return _uptake(run, run.created_at).get(programme, ({}, {}))


def expected_enrolment(run: Run) -> dict[str, float]:
    """By course id, the run's forecast. A process reads it once: do not change it."""
    return _expected_enrolment(run, run.created_at)


@lru_cache(maxsize=1)
def _expected_enrolment(run: Run, created_at: object) -> dict[str, float]:
    return dict(CourseDemand.objects.filter(run=run).values_list("course_id", "expected"))


@lru_cache(maxsize=1)
def _uptake(run: Run, created_at: object) -> dict[str, Figures]:
    return orjson.loads(load_one(run, Artifact.UPTAKE))
