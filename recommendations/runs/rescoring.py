"""Brings one student's published advice up to date, with no retraining."""

import math
from dataclasses import replace

from recommendations.engine.errors import InputError
from recommendations.engine.trained import Models
from recommendations.records.stored import student_tables
from recommendations.runs import artifacts, lifecycle, results, seats
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Rescore, Run
from recommendations.runs.published import advice_published, current_run


def perform(job: Rescore) -> None:
    # Under the lock, neither a newer run nor a newer rescoring can be overwritten with older results. The job is marked
    # done under it too, because publishing repeats the rescorings that have ended and leaves the others be.
    with one_at_a_time():
        published = current_run()
        if published is None:
            return job.complete()
        if trained := _run_with_models_like(published):
            _rescore(job.student_id, published, trained)
            return job.complete()
        lifecycle.restore_models(published)
    raise InputError("The published run has no models. A new run trains them, and this is then tried again.")


def _run_with_models_like(published: Run) -> Run | None:
    """The published run or, if it lost its models to an erasure or an upgrade, the newest like it that has some."""
    alike = Run.objects.filter(
        state__in=Run.WHOLE, term=published.term, options=published.options, model_version=artifacts.MODEL_VERSION_NAME
    )
    newest_first = list(alike.defer("card", "comparison").order_by("-pk"))
    candidates = sorted(newest_first, key=lambda run: run != published)
    return next((run for run in candidates if run.has_models()), None)


def _within_seats(student_id: str, published: Run, models: Models) -> results.Rows:
    """The student's new rows. Everyone else keeps their seat, so this student waits where none is spare."""
    tables, shared_out = student_tables([student_id]), seats.seats_of(published)
    timetable = models.catalogue(tables).timetable(published.term)
    while True:
        advice, risks = results.compute(published, models, tables, shared_out)
        taken = {course: math.inf for row in advice for course in seats.without_spare_seat(published, row, timetable)}
        if not taken:
            return advice, risks
        shared_out = replace(shared_out, cutoffs={**shared_out.cutoffs, **taken})


def _rescore(student_id: str, published: Run, trained: Run) -> None:
    models = artifacts.models_of(trained)
    advice, risks = _within_seats(student_id, published, models)
    results.delete(published, [student_id])
    results.save((advice, risks))
    reflagged = results.set_flags(published, models, {row.programme for row in advice})
    advice_published.send(None, run=published, students=sorted({student_id, *reflagged}))
