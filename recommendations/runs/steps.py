"""A run as steps that share nothing but the database: read, train each part, advise each block, publish."""

from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from django.db import transaction
from django.utils import timezone

from recommendations import __version__
from recommendations.engine import pipeline
from recommendations.engine.options import Options
from recommendations.engine.storage import MODEL_VERSION
from recommendations.jobs.models import Interrupted, Job
from recommendations.records.stored import load_tables
from recommendations.runs import artifacts, comparison, files, lifecycle, results
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Artifact, Run, Settings, Step
from recommendations.runs.published import current_run, published_term
from recommendations.runs.terms import doubt_about, steady_term, term_to_advise

BLOCK_STUDENTS = 1_000


def perform(step: Step) -> None:
    {"read": _read, "train": _train, "advise": _advise, "finish": _finish}[step.kind](step, step.run)


def _read(step: Step, run: Run) -> None:
    run.read_at = timezone.now()
    tables = load_tables()
    run.term = steady_term(tables, published_term()) if run.automatic else term_to_advise(tables, run.term)
    stayed = run.automatic and run.term != (following := tables.next_term())
    run.messages = [doubt_about(tables, following)] if stayed else []
    history = pipeline.prepare(tables, run.term)
    students = pipeline.current_students(history)
    blocks = [students[start : start + BLOCK_STUDENTS] for start in range(0, len(students), BLOCK_STUDENTS)]
    packed = artifacts.pack_input(run, tables, history, blocks)
    packed[Artifact.COURSE_FINGERPRINTS] = comparison.course_fingerprints(tables, run.term)
    packed[Artifact.TERM_DOUBT] = doubt_about(tables, run.term).encode()
    run.state, run.fingerprint = Run.State.RUNNING, tables.fingerprint()
    run.model_version = f"{MODEL_VERSION} (Courserec {__version__})"
    with _storing(step):
        run.save(update_fields=["term", "state", "fingerprint", "model_version", "read_at", "messages"])
        files.save(run, packed)
        slowest, second, *others = pipeline.parts(Options.from_json(run.options))
        # Of two workers the idle one takes the first step. This one, which has the input loaded, gets the slowest.
        lifecycle.add_steps(run, Step.Kind.TRAIN, [second, slowest, *others])


def _train(step: Step, run: Run) -> None:
    model = pipeline.train_part(step.name, artifacts.history_of(run), Options.from_json(run.options))
    blocks = artifacts.input_of(run)[1]
    with _storing(step) as last:
        files.save(run, {Artifact.MODEL + step.name: model})
        if last:
            lifecycle.add_steps(run, Step.Kind.ADVISE, [str(number) for number in range(len(blocks))])


def _advise(step: Step, run: Run) -> None:
    tables, blocks = artifacts.input_of(run)
    rows = results.compute(run, artifacts.models_of(run), tables.of_students(blocks[int(step.name)]))
    with transaction.atomic():
        # Before the lock, so that workers write side by side.
        results.save(rows)
        with _storing(step) as last:
            if last:
                lifecycle.add_steps(run, Step.Kind.FINISH, [""])


def _finish(step: Step, run: Run) -> None:
    artifacts.release_input()
    models = artifacts.models_of(run)
    run.card, messages = pipeline.summary(models, Options.from_json(run.options))
    run.messages += messages
    with _storing(step):
        run.artifacts.filter(name__startswith=Artifact.INPUT).delete()
        files.save(run, {Artifact.UPTAKE: orjson.dumps(models.basis["uptake"])})
        results.set_flags(run, models)
        run.student_count = run.advice.count()
        run.flagged_count = run.risks.filter(flagged=True).count() if run.risks.exists() else None
        before = current_run()
        run.comparison = comparison.compare(run, before) if before else {}
        overtaken = before is not None and before.read_at > run.read_at  # type: ignore[operator]
        held = not overtaken and comparison.needs_review(run.comparison, Settings.get().hold_above)
        run.state, run.finished_at = Run.State.HELD if held else Run.State.KEPT, timezone.now()
        run.save()
        if not held and not overtaken:
            lifecycle.publish(run)


@contextmanager
def _storing(step: Step) -> Iterator[bool]:
    """A step's result is stored together with the fact that it is done. Yields whether it is the last of its kind."""
    with one_at_a_time():
        if not step.still_ours().exists():
            raise Interrupted
        yield not step.run.steps.exclude(pk=step.pk).exclude(state=Job.State.DONE).exists()
        step.complete()
