"""Queues, performs and recovers jobs."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from traceback import format_tb

from celery import shared_task
from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs.models import Interrupted, Job

logger = logging.getLogger(__name__)
State = Job.State
HEARTBEAT_SECONDS = 1
CUT_OFF = (
    "The work was cut off in each of {} attempts. The worker may be short of memory, or the database of space. "
    "The worker's log tells which."
)


def submit(job: Job) -> None:
    """Have a worker perform a saved job, once the current transaction commits. A finished job starts afresh."""
    fresh = {"state": State.QUEUED, "attempts": 0, "progress": 0, "stage": "", "error": "", "finished_at": None}
    if job.state != State.QUEUED:
        type(job)._default_manager.filter(pk=job.pk).exclude(state__in=Job.ACTIVE).update(**fresh)
        job.refresh_from_db(fields=list(fresh))
    transaction.on_commit(lambda: _send(job))


def cancel(job: Job) -> None:
    active = type(job)._default_manager.filter(pk=job.pk, state__in=Job.ACTIVE)
    active.update(state=State.CANCELLED, finished_at=timezone.now())


def execute(job: Job) -> None:
    """Perform a queued job in this process. Of several callers one does the work, and the others return at once."""
    queued = type(job)._default_manager.filter(pk=job.pk, state=State.QUEUED, attempts=job.attempts)
    if not queued.update(state=State.RUNNING, attempts=F("attempts") + 1, touched_at=timezone.now()):
        return
    job.state, job.attempts, job.interrupted = State.RUNNING, job.attempts + 1, False
    try:
        with _heartbeat(job):
            job.perform()
            if job.state == State.RUNNING:
                job.complete()
    except Interrupted:
        logger.info("%s %s was interrupted", job._meta.label, job.pk)
    except InputError as error:
        _fail(job, str(error))
    except (OperationalError, InterfaceError):
        logger.warning("%s %s lost the database, and will be tried again", job._meta.label, job.pk, exc_info=True)
        connection.close()
    except Exception as error:
        # The exception's own text may quote a student's record, so only its kind and place are kept.
        kind = type(error).__name__
        logger.error("%s %s failed with %s\n%s", job._meta.label, job.pk, kind, "".join(format_tb(error.__traceback__)))
        _fail(job, f"An internal error ({kind}) stopped the work. The worker's log has the place.")
        if settings.CELERY_TASK_ALWAYS_EAGER:
            raise


@shared_task
def perform(label: str, pk: int) -> None:
    if job := apps.get_model(label)._default_manager.filter(pk=pk, state=State.QUEUED).first():
        execute(job)


def wait(job: Job, show: Callable[[str], object]) -> None:
    """Block until the job has ended, showing each new stage."""
    shown = ""
    while job.state in Job.ACTIVE:
        if job.stage and job.stage != shown:
            show(shown := job.stage)
        time.sleep(0.1)
        job.refresh_from_db(fields=["state", "stage", "progress", "error"])
    job.refresh_from_db()


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def recover(idle_queues: Collection[str] = ()) -> None:
    """Queue again the jobs whose worker has gone silent, and fail those that were cut off too often.

    A job that has waited long is sent again only if its queue is among `idle_queues`. A worker with nothing to do shows
    that the message was lost. Without one, the message is still in the broker, and copies would pile up there.
    """
    since = timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)
    silent_by_kind = []
    for model in job_models():
        states = Job.ACTIVE if model.queue in idle_queues else [State.RUNNING]
        silent_by_kind.append(model._default_manager.filter(state__in=states, touched_at__lt=since))
    if any(silent.filter(state=State.RUNNING).exists() for silent in silent_by_kind):
        _wait_for_heartbeats()
    for silent in silent_by_kind:
        for job in silent.only("state", "attempts"):
            if job.state == State.RUNNING and job.attempts >= job.max_attempts:
                _fail(job, CUT_OFF.format(job.attempts))
            elif silent.filter(pk=job.pk).update(state=State.QUEUED, touched_at=timezone.now()):
                _send(job)


def _wait_for_heartbeats() -> None:
    """Gives live workers time to report. They cannot while the database is down, or while anyone writes to SQLite."""
    with transaction.atomic():
        # On SQLite, opening it waits for that writer.
        pass
    time.sleep(2.5 * HEARTBEAT_SECONDS)


def _send(job: Job) -> None:
    try:
        perform.apply_async((job._meta.label, job.pk), queue=job.queue)
    except Exception:
        # Each transport has errors of its own, and none of them may fail a page: `recover` sends the job later.
        if settings.CELERY_TASK_ALWAYS_EAGER:
            raise
        logger.warning("The broker cannot be reached; %s %s stays queued", job._meta.label, job.pk)
        overdue = timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)
        type(job)._default_manager.filter(pk=job.pk, state=State.QUEUED).update(touched_at=overdue)


def _fail(job: Job, error: str) -> None:
    with job.failing():
        if job.still_ours().update(state=State.FAILED, error=error, finished_at=timezone.now()):
            job.state, job.error = State.FAILED, error
            job.on_failure()


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                if not job.still_ours().update(touched_at=timezone.now(), stage=job.stage, progress=job.progress):
                    job.interrupted = type(job)._default_manager.filter(pk=job.pk).exists()
            except (DatabaseError, InterfaceError):
                connection.close()
        with suppress(DatabaseError):
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(HEARTBEAT_SECONDS)
