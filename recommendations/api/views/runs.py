"""Runs, for scripts. Nothing here names a student."""

from datetime import datetime
from typing import Annotated, Any

from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.records.models import ID_LENGTH
from recommendations.runs import lifecycle
from recommendations.runs.models import Run


class RunRow:
    id: int
    term: str
    state: Run.State
    started_by: str
    error: str
    student_count: int | None
    model_version: str
    fingerprint: str
    created_at: datetime
    finished_at: datetime | None
    published_at: datetime | None


class RunProgress:
    stage: Annotated[str, lambda progress: progress[0]]
    share: Annotated[float, lambda progress: progress[1]]


class RunDetail(RunRow):
    progress: Annotated[RunProgress | None, lambda run: lifecycle.progress_of(run) if run.state in Run.ACTIVE else None]
    messages: list[str]
    options: dict[str, Any]
    comparison: Annotated[dict[str, Any], {"help_text": "How it differs from the run before."}]


class Runs(Endpoint):
    @operation(Audience.RUN_WATCHER, RunRow, paged=True)
    def get(self, state: Run.State | None = None, term: str = "") -> Any:
        """The runs, the newest first."""
        filters = {name: value for name, value in (("state", state), ("term", term)) if value}
        return self.page(Run.objects.filter(**filters).defer("card", "comparison").order_by("-pk"))

    @operation(Audience.RUN_STARTER, RunDetail, status=202, cost=300)
    def post(self, term: Annotated[str, {"max_length": ID_LENGTH}] = "") -> Any:
        """Queue a run, or join the same one that is still waiting. Without `term` it is for the next one."""
        return _afresh(lifecycle.start(self.caller.signature, term))


class OneRun(Endpoint):
    @operation(Audience.RUN_WATCHER, RunDetail)
    def get(self, run: Run) -> Any:
        """A run. Ask again while `state` is `queued` or `running`."""
        return run


class CancelRun(Endpoint):
    @operation(Audience.RUN_STARTER, RunDetail)
    def post(self, run: Run) -> Any:
        """Stop a run that is under way. One that has ended stays as it is."""
        lifecycle.stop(run)
        return _afresh(run)


class PublishRun(Endpoint):
    @operation(Audience.PUBLISHER, RunDetail, cost=300)
    def post(self, run: Run) -> Any:
        """Publish a run that is held for review, or roll back to an earlier one."""
        lifecycle.publish(run)
        return _afresh(run)


def _afresh(run: Run) -> Run:
    return Run.objects.defer("card").get(pk=run.pk)
