from contextlib import AbstractContextManager
from typing import ClassVar

from django.db import models, transaction
from django.utils import timezone
from django.utils.module_loading import import_string


class Interrupted(Exception):
    """The job was cancelled, or given to another worker."""


class Job(models.Model):
    """A piece of background work. Subclasses add its input and result, and name the function that does it."""

    class State(models.TextChoices):
        # Saved, but waiting for a person to start it.
        DRAFT = "draft"
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)
    # The dotted path of the function that does the work. It is called with the job, and must be safe to repeat.
    # An `InputError` fails the job with its message. The function saves its results with `update_fields`.
    work: ClassVar[str]
    # The dotted path of a function that is called with the job once it has failed for good, if any.
    work_after_failure: ClassVar[str] = ""
    queue: ClassVar[str] = "long"
    max_attempts: ClassVar[int] = 3

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, editable=False, db_index=True)
    stage = models.CharField(max_length=200, blank=True, editable=False)
    progress = models.FloatField(default=0, editable=False)
    error = models.TextField(blank=True, editable=False)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # When the job was last sent to the broker, or its worker last heard from.
    touched_at = models.DateTimeField(default=timezone.now, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False)

    interrupted = False

    class Meta:
        abstract = True

    def perform(self) -> None:
        import_string(self.work)(self)

    def failing(self) -> AbstractContextManager:
        """The transaction in which the job fails. It takes the locks that `on_failure` needs, before that of the job's row."""
        return transaction.atomic()

    def on_failure(self) -> None:
        """Called once the job has failed for good, with `error` set."""
        if self.work_after_failure:
            import_string(self.work_after_failure)(self)

    def report(self, stage: str, progress: float) -> None:
        """Note how far the work is, from 0 to 1. It costs no query, and is seen outside the job's own transaction."""
        if self.interrupted:
            raise Interrupted
        self.stage, self.progress = stage[:200], progress

    def complete(self) -> None:
        """Mark the job done. Call it last in the transaction that stores the result, so that both happen or neither."""
        if not self.still_ours().update(state=self.State.DONE, progress=1, stage="", finished_at=timezone.now()):
            raise Interrupted
        self.state = self.State.DONE

    def still_ours(self) -> models.QuerySet["Job"]:
        return type(self)._default_manager.filter(pk=self.pk, state=self.State.RUNNING, attempts=self.attempts)
