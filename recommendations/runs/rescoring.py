"""Brings one student's published advice up to date, with no retraining."""

from recommendations.engine.errors import InputError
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


def _rescore(student_id: str, published: Run, trained: Run) -> None:
    models = artifacts.models_of(trained)
    advice, risks = results.compute(published, models, student_tables([student_id]), seats.seats_of(published))
    results.delete(published, [student_id])
    results.save((advice, risks))
    reflagged = results.set_flags(published, models, {row.programme for row in advice})
    advice_published.send(None, run=published, students=sorted({student_id, *reflagged}))
