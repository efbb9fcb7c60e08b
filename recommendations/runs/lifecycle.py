"""Starts, stops, publishes and prunes runs. The admin, the API, commands and tasks all come here."""

from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.jobs.models import Job
from recommendations.records.models import ID_LENGTH
from recommendations.runs import first_forecasts
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import (
    Artifact,
    CourseDemand,
    CoursePair,
    Rescore,
    Run,
    Settings,
    Step,
    StudentAdvice,
    StudentRisk,
)
from recommendations.runs.published import advice_published, current_run

ROLLED_BACK = (
    "The present settings were rolled back, so this run keeps those of the run before. "
    "To use them after all, start a run yourself and publish it."
)


def start(started_by: str, term: str = "", local: bool = False, automatic: bool = False, retrain: bool = False) -> Run:
    """Queue a run, or join the same one if it has not read the records yet."""
    if len(term.strip()) > ID_LENGTH:
        raise InputError(f"A term's name has at most {ID_LENGTH} characters.")
    with one_at_a_time():
        run = Run(started_by=started_by, term=term.strip(), local=local, automatic=automatic, retrain=retrain)
        run.options = Settings.stored_options()
        published = current_run()
        if automatic and published and published.rejected_options == run.options:
            run.options, run.rejected_options = published.options, published.rejected_options
            run.messages = [ROLLED_BACK]
        return _queue(run)


def restore_models(published: Run) -> None:
    """Queue a run like the published one, whose models are gone, unless another is under way."""
    with one_at_a_time():
        if not Run.objects.filter(state__in=Run.ACTIVE).exists():
            same = {"options": published.options, "rejected_options": published.rejected_options}
            _queue(Run(started_by="rescoring", term=published.term, **same))


def _queue(run: Run) -> Run:
    same = {name: getattr(run, name) for name in ("term", "options", "local", "automatic", "retrain")}
    if waiting := Run.objects.filter(state=Run.State.QUEUED, steps__state=Job.State.QUEUED, **same).first():
        return waiting
    run.save()
    add_steps(run, Step.Kind.READ, [""])
    return run


def add_steps(run: Run, kind: Step.Kind, names: list[str]) -> None:
    for step in Step.objects.bulk_create(Step(run=run, kind=kind, name=name) for name in names):
        if not run.local:
            running.submit(step)


def stop(run: Run, state: Run.State = Run.State.CANCELLED, error: str = "") -> None:
    """End a run that is under way, and drop what it has stored. The published run is not touched."""
    with one_at_a_time():
        if Run.objects.filter(pk=run.pk, state__in=Run.ACTIVE).update(
            state=state, error=error, finished_at=timezone.now()
        ):
            run.steps.filter(state__in=Job.ACTIVE).update(state=Job.State.CANCELLED)
            _drop_content([run.pk])


def stop_after_failure(step: Step) -> None:
    stop(step.run, Run.State.FAILED, step.error)


def publish(run: Run) -> None:
    """Make a whole run the one that pages read, in one step. This also rolls back to an earlier run."""
    with one_at_a_time():
        run.refresh_from_db(fields=["state", "options", "rejected_options", "read_at"])
        if run.state not in Run.WHOLE:
            raise InputError(f"{run} is {run.state}, so it cannot be published.")
        if Run.objects.filter(state=Run.State.PUBLISHED, pk__gt=run.pk).exists():
            settings = Settings.stored_options()
            run.rejected_options = settings if settings != run.options else None
        Run.objects.filter(state=Run.State.PUBLISHED).update(state=Run.State.KEPT)
        Run.objects.filter(state=Run.State.HELD, pk__lt=run.pk).update(state=Run.State.KEPT)
        run.state, run.published_at = Run.State.PUBLISHED, timezone.now()
        run.save(update_fields=["state", "published_at", "rejected_options"])
        first_forecasts.update(run)
        advice_published.send(None, run=run, students=None)
        # The run has made up for rescorings that failed before it read the records, and has not seen the later ones.
        Rescore.objects.filter(created_at__lt=run.read_at, state=Job.State.FAILED).update(state=Job.State.DONE)
        for rescore in Rescore.objects.filter(created_at__gte=run.read_at).exclude(state__in=Job.ACTIVE):
            running.submit(rescore)


def retry_waiting_rescores() -> None:
    """Call this when a run has ended without being published. Its models may be what they were waiting for."""
    for rescore in Rescore.objects.filter(state=Job.State.FAILED):
        running.submit(rescore)


def prune() -> None:
    """Drop the advice and models of old runs. Their settings, fingerprints and model cards stay as the log."""
    with one_at_a_time():
        keep = Settings.get().keep_runs
        old = [
            pk
            for state in (Run.State.KEPT, Run.State.HELD)
            for pk in Run.objects.filter(state=state).order_by("-pk").values_list("pk", flat=True)[keep:]
        ]
        Run.objects.filter(pk__in=old).update(state=Run.State.PRUNED)
        _drop_content(old)
        Step.objects.filter(run__in=old).delete()
        if oldest := Run.objects.filter(state__in=Run.WHOLE).order_by("read_at").first():
            Rescore.objects.filter(created_at__lt=oldest.read_at).exclude(state__in=Job.ACTIVE).delete()


def discard_models(started_by: str) -> None:
    """After an erasure: drop every model and every copy of the input, and train afresh. The published advice stays."""
    with one_at_a_time():
        active = list(Run.objects.filter(state__in=Run.ACTIVE))
        for run in active:
            stop(run)
        Artifact.objects.filter(Artifact.TRAINED).delete()
        if active or current_run():
            start(started_by, automatic=True)


def progress_of(run: Run) -> tuple[str, float]:
    """What an active run is doing, and how far it is from 0 to 1."""
    steps = list(run.steps.all())
    for kind, begins_at, share in (
        ("finish", 0.95, 0.05),
        ("seats", 0.87, 0),
        ("advise", 0.6, 0.27),
        ("train", 0.1, 0.5),
        ("read", 0, 0.1),
    ):
        if states := [step.state for step in steps if step.kind == kind]:
            if kind == Step.Kind.READ and states == [Job.State.QUEUED]:
                break
            done = states.count(Job.State.DONE)
            count = f": {done} of {len(states)} parts done" if share and len(states) > 1 else ""
            return f"{Step.Kind(kind).label}{count}", begins_at + share * done / len(states)
    return "Waiting for a worker", 0


def _drop_content(runs: list[int]) -> None:
    for model in (Artifact, StudentAdvice, StudentRisk, CourseDemand, CoursePair):
        model.objects.filter(run__in=runs).delete()
