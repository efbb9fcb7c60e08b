"""Starts, stops, publishes and prunes runs. The admin, the API, commands and tasks all come here."""

from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.jobs.models import Job
from recommendations.records.models import ID_LENGTH
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Artifact, Rescore, Run, Settings, Step, StudentAdvice, StudentRisk
from recommendations.runs.published import advice_published, current_run


def start(started_by: str, term: str = "", local: bool = False, automatic: bool = False) -> Run:
    """Queue a run, or join the same one if it has not read the records yet."""
    if len(term.strip()) > ID_LENGTH:
        raise InputError(f"A term's name has at most {ID_LENGTH} characters.")
    asked = {
        "term": term.strip(),
        "options": Settings.get().options().as_json(),
        "local": local,
        "automatic": automatic,
    }
    with one_at_a_time():
        waiting = Run.objects.filter(state=Run.State.QUEUED, **asked)
        if run := waiting.filter(steps__state=Job.State.QUEUED).first():
            return run
        run = Run.objects.create(started_by=started_by, **asked)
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
        run.refresh_from_db(fields=["state"])
        if run.state not in Run.WHOLE:
            raise InputError(f"{run} is {run.state}, so it cannot be published.")
        Run.objects.filter(state=Run.State.PUBLISHED).update(state=Run.State.KEPT)
        Run.objects.filter(state=Run.State.HELD, pk__lt=run.pk).update(state=Run.State.KEPT)
        run.state, run.published_at = Run.State.PUBLISHED, timezone.now()
        run.save(update_fields=["state", "published_at"])
        advice_published.send(None, run=run, students=None)
        # The run has not seen what staff changed after it read the records.
        for rescore in Rescore.objects.filter(created_at__gte=run.read_at).exclude(state__in=Job.ACTIVE):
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
        Artifact.objects.filter(name__startswith=Artifact.MODEL).delete()
        if active or current_run():
            start(started_by, automatic=True)


def progress_of(run: Run) -> tuple[str, float]:
    """What an active run is doing, and how far it is from 0 to 1."""
    steps = list(run.steps.all())
    for kind, begins_at, share in (
        ("finish", 0.95, 0.05),
        ("advise", 0.6, 0.35),
        ("train", 0.1, 0.5),
        ("read", 0, 0.1),
    ):
        if states := [step.state for step in steps if step.kind == kind]:
            if kind == Step.Kind.READ and states == [Job.State.QUEUED]:
                break
            done = states.count(Job.State.DONE)
            count = f": {done} of {len(states)} parts done" if len(states) > 1 else ""
            return f"{Step.Kind(kind).label}{count}", begins_at + share * done / len(states)
    return "Waiting for a worker", 0


def _drop_content(runs: list[int]) -> None:
    for model in (Artifact, StudentAdvice, StudentRisk):
        model.objects.filter(run__in=runs).delete()
