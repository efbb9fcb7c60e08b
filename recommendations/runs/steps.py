"""A run as steps that share nothing but the database: read, train each part, advise each block, publish.

Where seats are limited, they are shared out before publishing, in rounds that each advise some students again.

A run that keeps the published models skips the training, and advises only the students who have changed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

import orjson
from django.db import transaction
from django.utils import timezone

from recommendations.engine import pipeline
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.tables import Tables
from recommendations.engine.timetable.spreading import Seats
from recommendations.jobs.models import Interrupted, Job
from recommendations.records.stored import load_tables
from recommendations.runs import (
    artifacts,
    bulk,
    comparison,
    demand,
    files,
    fingerprints,
    lifecycle,
    results,
    retraining,
    seats,
)
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Artifact, Run, Settings, Step
from recommendations.runs.published import current_run, published_term
from recommendations.runs.terms import doubt_about, steady_term, term_to_advise

STUDENTS_PER_STEP = 1_000


def perform(step: Step) -> None:
    if step.kind != Step.Kind.READ and step.run.model_version != artifacts.MODEL_VERSION_NAME:
        raise InputError("Another release of Courserec began this run. Start a new one.")
    work = {"read": _read, "train": _train, "advise": _advise, "seats": _share_seats, "finish": _finish}
    work[step.kind](step, step.run)


def _read(step: Step, run: Run) -> None:
    run.read_at = timezone.now()
    tables = load_tables()
    _choose_term(run, tables)
    run.state, run.model_version = Run.State.RUNNING, artifacts.MODEL_VERSION_NAME
    run.fingerprint, run.catalogue_fingerprint = tables.fingerprint(), fingerprints.of_catalogue(tables)
    history = artifacts.history_for_training(tables, run.term)
    students = pipeline.current_students(history)
    training_input = retraining.TrainingInput.of(tables)
    for_comparison = {
        Artifact.COURSE_FINGERPRINTS: fingerprints.of_courses(tables, run.term),
        Artifact.TERM_DOUBT: doubt_about(tables, run.term).encode(),
    }
    with _storing(step):
        # Decided under the lock, so that the published run and its models stay as they are until they are copied.
        published = current_run()
        run.why_trained = retraining.reason_to_train(run, published, training_input)
        run.trained_at = published.trained_at if published and not run.why_trained else run.read_at
        run.save()
        files.save(run, for_comparison)
        seats.store(run, Seats.of(tables, run.term))
        if published and not run.why_trained:
            _keep_models(run, published, history, tables, students)
        else:
            files.save(run, {Artifact.TRAINING_INPUT: training_input.packed()})
            _start_training(run, history, tables, students)


def _choose_term(run: Run, tables: Tables) -> None:
    if not run.automatic:
        run.term = term_to_advise(tables, run.term)
        return
    run.term = steady_term(tables, published_term())
    if run.term != (following := tables.next_term()):
        run.messages.append(doubt_about(tables, following))


def _start_training(run: Run, history: History, tables: Tables, students: list[str]) -> None:
    artifacts.save_input(run, tables, students, history)
    slowest, second, *others = pipeline.parts(Options.from_json(run.options))
    # An idle worker takes the first step at once, and must load the input for it. This worker has the input loaded and
    # takes the next step, so the slowest part goes second.
    lifecycle.add_steps(run, Step.Kind.TRAIN, [second, slowest, *others])


def _keep_models(run: Run, published: Run, history: History, tables: Tables, students: list[str]) -> None:
    """Takes over the published run's models and advice, and leaves only the changed students to be advised."""
    bulk.copy_to_run(published.artifacts.filter(Artifact.TRAINED), run)
    unaffected = seats.unaffected(published, seats.seats_of(run), history.catalogue.timetable(run.term))
    copied = unaffected.intersection(students)
    copied -= set(results.copy_unchanged(run, published, tables, sorted(copied)))
    if copied:
        seats.keep_cutoffs(run, published)
    changed, waiting = [student_id for student_id in students if student_id not in copied], seats.waiting_in(run)
    if changed or waiting:
        # Those who wait for a seat are advised again if one comes free.
        artifacts.save_input(run, tables.of_students([*changed, *waiting]), changed)
    if changed:
        _start_advising(run, changed)
    elif waiting:
        lifecycle.add_steps(run, Step.Kind.SEATS, ["1"])
    else:
        lifecycle.add_steps(run, Step.Kind.FINISH, [""])


def _start_advising(run: Run, students: list[str], seat_round: int = 0) -> None:
    blocks = range(len(_blocks(students)))
    lifecycle.add_steps(run, Step.Kind.ADVISE, [f"{seat_round}/{block}" for block in blocks])


def _blocks(students: list[str]) -> list[list[str]]:
    """Of equal size, so that workers finish together."""
    size = ceil(len(students) / ceil(len(students) / STUDENTS_PER_STEP))
    return [students[start : start + size] for start in range(0, len(students), size)]


def _train(step: Step, run: Run) -> None:
    model = pipeline.train_part(step.name, artifacts.history_of(run), Options.from_json(run.options))
    students = artifacts.input_of(run).students
    with _storing(step) as last:
        files.save(run, {Artifact.MODEL + step.name: model})
        if last:
            _start_advising(run, students)


def _advise(step: Step, run: Run) -> None:
    tables, seat_round = artifacts.input_of(run).tables, seats.latest_round(run)
    students = _blocks(seat_round.students)[int(step.name.partition("/")[2])]
    rows = results.compute(run, artifacts.models_of(run), tables.of_students(students), seat_round.seats)
    with transaction.atomic():
        # Before the lock, so that workers write side by side.
        results.save(rows)
        with _storing(step) as last:
            if last and seats.are_limited(tables, run.term):
                lifecycle.add_steps(run, Step.Kind.SEATS, [str(seat_round.number + 1)])
            elif last:
                lifecycle.add_steps(run, Step.Kind.FINISH, [""])


def _share_seats(step: Step, run: Run) -> None:
    timetable = artifacts.models_of(run).catalogue(artifacts.input_of(run).tables).timetable(run.term)
    following = seats.next_round(run, timetable)
    with _storing(step):
        if following.students:
            seats.store_round(run, following)
            # Here, because an advising step writes before it has the lock, and would hold up a cancellation that has it.
            results.delete(run, following.students)
            _start_advising(run, following.students, following.number)
        else:
            seats.store(run, following.seats)
            lifecycle.add_steps(run, Step.Kind.FINISH, [""])


def _finish(step: Step, run: Run) -> None:
    models = artifacts.models_of(run)
    artifacts.release_input()
    run.card, messages = pipeline.summary(models, Options.from_json(run.options))
    run.messages += messages
    with _storing(step):
        run.artifacts.filter(Artifact.NAMING_STUDENTS).delete()
        files.save(run, {Artifact.UPTAKE: orjson.dumps(models.basis["uptake"])})
        results.set_flags(run, models)
        demand.store(run, models)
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
        else:
            lifecycle.retry_waiting_rescores()


@contextmanager
def _storing(step: Step) -> Iterator[bool]:
    """A step's result is stored together with the fact that it is done. Yields whether it is the last of its kind."""
    with one_at_a_time():
        if not step.still_ours().exists():
            raise Interrupted
        yield not step.run.steps.exclude(pk=step.pk).exclude(state=Job.State.DONE).exists()
        step.complete()
