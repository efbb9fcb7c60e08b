"""Brings a few students' published advice up to date, with no retraining."""

from recommendations.engine.storage import StaleModelError
from recommendations.records.stored import student_tables
from recommendations.runs import artifacts, results
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Rescore
from recommendations.runs.published import advice_published, current_run


def perform(job: Rescore) -> None:
    # The job is marked done under the lock, because publishing repeats finished rescorings and leaves the others be.
    with one_at_a_time():
        rescore([job.student_id])
        job.complete()


def rescore(student_ids: list[str]) -> None:
    # All under the lock, so that neither a newer run nor a newer rescoring is overwritten with older results.
    with one_at_a_time():
        if (run := current_run()) is None:
            return
        try:
            models = artifacts.models_of(run)
        except StaleModelError:
            # Pages check the rules against today's records in any case; the scores wait for the next run.
            return
        advice, risks = results.compute(run, models, student_tables(student_ids))
        for stored in (run.advice, run.risks):
            stored.filter(student__in=student_ids).delete()
        results.save((advice, risks))
        reflagged = results.set_flags(run, models, {row.programme for row in advice})
        advice_published.send(None, run=run, students=sorted({*student_ids, *reflagged}))
