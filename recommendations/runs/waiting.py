"""Sees a run through from a command: by waiting for workers, or by doing its steps here."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import connection

from recommendations.engine.errors import InputError
from recommendations.engine.options import THREADS
from recommendations.jobs import running
from recommendations.jobs.models import Job
from recommendations.runs import lifecycle
from recommendations.runs.models import Run, Step


def see_through(run: Run, show: Callable[[str], object] = lambda stage: None) -> None:
    """Return when the run is whole. An `InputError` says why it is not."""
    try:
        _wait(run, show)
    except KeyboardInterrupt:
        if run.local:
            lifecycle.stop(run)
        raise
    run.refresh_from_db()
    if run.state not in Run.WHOLE:
        raise InputError(run.error or f"{run} was {run.state}.")


def _wait(run: Run, show: Callable[[str], object]) -> None:
    patience, shown, checked_at = max(30, 1.5 * settings.JOB_STALE_SECONDS), "", time.monotonic()
    busy_at = checked_at
    while Run.objects.filter(pk=run.pk, state__in=Run.ACTIVE).exists():
        queued = list(run.steps.filter(state=Job.State.QUEUED).order_by("pk")) if run.local else []
        stage = Step.Kind(queued[0].kind).label if queued else lifecycle.progress_of(run)[0]
        if stage != shown:
            show(shown := stage)
        if queued:
            _perform(queued)
            busy_at = time.monotonic()
            continue
        time.sleep(0.1)
        if time.monotonic() - checked_at < 2:
            continue
        checked_at = time.monotonic()
        running.recover()
        if any(model._default_manager.filter(state=Job.State.RUNNING).exists() for model in running.job_models()):
            busy_at = checked_at
        elif checked_at - busy_at > patience:
            raise InputError(
                f"No worker has taken {run} in {patience:.0f} s. It stays queued: start `courserec worker`, or use --local."
            )


def _perform(steps: list[Step]) -> None:
    def in_thread(step: Step) -> None:
        try:
            running.execute(step)
        finally:
            connection.close()

    # Another thread has another connection, which would not see an open transaction's rows.
    if len(steps) == 1 or connection.in_atomic_block:
        for step in steps:
            running.execute(step)
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        list(pool.map(in_thread, steps))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
