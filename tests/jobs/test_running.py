from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.runs import lifecycle
from recommendations.runs.models import Artifact, Run, Step
from tests.support.services import until

pytestmark = pytest.mark.django_db


@pytest.fixture
def job():
    return Step.objects.create(run=Run.objects.create(), kind="read")


def stored(job):
    return Step.objects.get(pk=job.pk)


def test_a_job_sent_twice_is_performed_once(job, monkeypatch):
    calls = []
    monkeypatch.setattr(Step, "perform", lambda self: calls.append(self.pk))
    first, second = stored(job), stored(job)
    running.execute(first)
    running.execute(second)
    assert (calls, stored(job).state) == ([job.pk], "done")


def test_bad_input_fails_the_job_with_its_message(job, monkeypatch):
    def perform(self):
        raise InputError("Row 3 is wrong.")

    monkeypatch.setattr(Step, "perform", perform)
    running.execute(job)
    assert (stored(job).state, stored(job).error) == ("failed", "Row 3 is wrong.")


def test_the_result_of_a_cancelled_job_is_not_stored(job, monkeypatch):
    def perform(self):
        running.cancel(self)
        with transaction.atomic():
            Artifact.objects.create(run=self.run, name="result", data=b"")
            self.complete()

    monkeypatch.setattr(Step, "perform", perform)
    running.execute(job)
    assert (stored(job).state, Artifact.objects.count()) == ("cancelled", 0)


@pytest.mark.parametrize(("attempts", "silent_for", "state"), [(1, 5, "running"), (1, 90, "done"), (3, 90, "failed")])
def test_a_silent_job_is_tried_again_a_few_times(job, monkeypatch, attempts, silent_for, state):
    monkeypatch.setattr(Step, "perform", lambda self: None)
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 0.2)
    Step.objects.update(state="running", attempts=attempts, touched_at=timezone.now() - timedelta(seconds=silent_for))
    running.recover()
    assert stored(job).state == state


def test_a_worker_that_could_not_write_for_a_while_keeps_its_job(job, monkeypatch):
    Step.objects.update(state="running", attempts=3, touched_at=timezone.now() - timedelta(seconds=90))
    monkeypatch.setattr(running.time, "sleep", lambda seconds: Step.objects.update(touched_at=timezone.now()))
    running.recover()
    assert stored(job).state == "running"


@pytest.mark.django_db(transaction=True)
def test_a_step_that_fails_while_its_run_is_cancelled_does_not_deadlock(job):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one lock")

    def fail():
        try:
            running._fail(stored(job), "Broken.")
        finally:
            connection.close()

    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    Step.objects.update(state="running")
    with ThreadPoolExecutor(1) as pool, lifecycle.one_at_a_time():
        failing = pool.submit(fail)
        until(lambda: connection.cursor().execute(waiting).fetchone())
        lifecycle.stop(job.run)
    failing.result()
    assert (stored(job).state, Run.objects.get().state) == ("cancelled", "cancelled")


@pytest.mark.parametrize(("idle_queues", "sent"), [([], 0), (["short"], 0), (["long"], 1)])
def test_a_waiting_job_is_sent_again_only_when_a_worker_of_its_queue_is_idle(job, monkeypatch, idle_queues, sent):
    messages = []
    monkeypatch.setattr(running.perform, "apply_async", lambda arguments, queue: messages.append(arguments))
    Step.objects.update(touched_at=timezone.now() - timedelta(seconds=90))
    running.recover(idle_queues)
    assert len(messages) == sent


@pytest.mark.parametrize("model", running.job_models())
def test_every_kind_of_job_names_a_function(model):
    assert all(callable(import_string(path)) for path in (model.work, model.work_after_failure or model.work))
