"""What pages read: the one published run. Importing this loads no numerical library."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import orjson
from django.db.models import Exists, Q, QuerySet
from django.dispatch import Signal

from recommendations.records.models import Student
from recommendations.runs.models import Artifact, ProgrammeSettings, Run, Settings, StudentAdvice, StudentRisk

if TYPE_CHECKING:
    from recommendations.engine.catalogue import Catalogue
    from recommendations.engine.history import History
    from recommendations.engine.planner.uptake import Figures
    from recommendations.engine.tables import Tables
    from recommendations.records.stored import StudentRows

# Sent inside the transaction that publishes a run or rescores students, with `run` and `students` (ids, or None for all).
# Its one receiver is in `casework/signals.py`, so that flags change in the same moment as the risks.
advice_published = Signal()
# For how many students a process keeps what it has worked out from their records.
STUDENTS_KEPT = 400

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class StoredAdvice:
    """One student's row of `Advice.students`, and their rows of `Advice.courses` by course id."""

    run: Run
    student: dict[str, Any]
    rows: dict[str, dict[str, Any]]


class Histories(NamedTuple):
    """Today's records as of the advised term, and the same with what has arrived for that term and later ones."""

    before_term: "History"
    with_later: "History"


def kept_per_catalogue(function: Callable[..., Result]) -> Callable[..., Result]:
    """Caches a function of the catalogue and a student's records, until a new run or a change makes a new catalogue."""
    of = lru_cache(maxsize=1)(lambda catalogue: lru_cache(maxsize=STUDENTS_KEPT)(partial(function, catalogue)))
    return lambda catalogue, *arguments: of(catalogue)(*arguments)


def current_run() -> Run | None:
    """Its `card` is large, and is fetched on first use: `card_of` keeps it between requests."""
    return Run.objects.filter(state=Run.State.PUBLISHED).defer("card", "comparison").first()


def published_term() -> str | None:
    return Run.objects.filter(state=Run.State.PUBLISHED).values_list("term", flat=True).first()


def card_of(run: Run) -> dict[str, Any]:
    return _card(run.pk, run.created_at)


def uptake_in(programme: str, run: Run) -> "Figures":
    return _uptake(run, run.created_at).get(programme, ({}, {}))


def advice_of(student_id: str, run: Run | None = None) -> StoredAdvice | None:
    """None before the first run, and for a student who was not current when it was computed."""
    from recommendations.runs.content import unpack_one

    run = run or current_run()
    content = (
        run and StudentAdvice.objects.filter(run=run, student_id=student_id).values_list("content", flat=True).first()
    )
    if not run or not content:
        return None
    return StoredAdvice(run, *unpack_one(content))


def risks() -> QuerySet[StudentRisk]:
    """The published risks, less those that have been turned off since."""
    return StudentRisk.objects.filter(run__state=Run.State.PUBLISHED).exclude(risk_is_hidden())


def risk_is_hidden(student: str = "student", programme: str = "programme") -> Q:
    """A switch, or the student's own choice, has turned risk off. The arguments name the fields that tell."""
    off = ProgrammeSettings.objects.filter(risk=False).values("programme")
    # Few opt out, so listing them is cheaper than a join with every student.
    opted_out = Student.objects.filter(no_risk=True).values("pk")
    everywhere = Exists(Settings.objects.filter(risk=False))
    return Q(everywhere) | Q((f"{student}__in", opted_out)) | Q((f"{programme}__in", off))


def catalogue(run: Run | None = None) -> "Catalogue":
    """Today's catalogue, compiled once per process. An `InputError` if nothing has been imported."""
    from recommendations.records.stored import catalogue_tables

    return _catalogue(catalogue_tables(), _key(run or current_run()))


def history_of(*student_ids: str, run: Run | None = None) -> "History":
    """Today's records of these students, as of the advised term. Before the first run, that is the next term."""
    return histories_of(*student_ids, run=run or current_run()).with_later


def histories_of(*student_ids: str, run: Run | None) -> Histories:
    """The records are read every time. While one student's are the same, so is the result: do not change it."""
    from recommendations.records.stored import catalogue_tables, student_rows

    rows, tables = student_rows(student_ids), catalogue_tables()
    make = _kept_histories if len(student_ids) == 1 else _histories
    return make(_catalogue(tables, _key(run)), tables, run.term if run else _next_term(), rows)


def _histories(catalogue: "Catalogue", tables: "Tables", term: str, rows: "StudentRows") -> Histories:
    from recommendations.engine.history import History
    from recommendations.engine.steering.today import with_later_records
    from recommendations.records.stored import with_rows

    tables = with_rows(tables, rows)
    history = History.of(tables, term, catalogue)
    return Histories(history, with_later_records(history, tables))


_kept_histories = kept_per_catalogue(_histories)


def _next_term() -> str:
    from recommendations.engine.errors import InputError
    from recommendations.records.latest import calendar_and_current_term

    calendar, now = calendar_and_current_term()
    if now:
        return calendar.next_regular(now)
    if not calendar.names:
        raise InputError("There are no terms yet. Import records first.")
    return calendar.names[0]


def _key(run: Run | None) -> tuple[int, object] | None:
    """The time is part of it because a restored database may use the same number for another run."""
    return (run.pk, run.created_at) if run else None


@lru_cache(maxsize=2)
def _card(pk: int, created_at: object) -> dict[str, Any]:
    return Run.objects.values_list("card", flat=True).get(pk=pk)


@lru_cache(maxsize=1)
def _uptake(run: Run, created_at: object) -> dict[str, "Figures"]:
    from recommendations.runs.files import load_one

    return orjson.loads(load_one(run, Artifact.UPTAKE))


@lru_cache(maxsize=1)
def _catalogue(tables: "Tables", run: tuple[int, object] | None) -> "Catalogue":
    from recommendations.engine.catalogue import Catalogue

    return Catalogue(tables, _card(*run)["coverage"] if run else None)
