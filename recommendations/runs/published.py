"""What pages read: the one published run. Importing this loads no numerical library."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, QuerySet
from django.dispatch import Signal

from recommendations.runs.models import ProgrammeSettings, Run, Settings, StudentAdvice, StudentRisk

if TYPE_CHECKING:
    import pandas as pd

    from recommendations.engine.catalogue import Catalogue
    from recommendations.engine.history import History
    from recommendations.engine.tables import Tables

# Sent inside the transaction that publishes a run or rescores students, with `run` and `students` (ids, or None for all).
advice_published = Signal()


@dataclass(frozen=True, eq=False)
class StoredAdvice:
    """One student's row of `Advice.students`, and their rows of `Advice.courses`."""

    run: Run
    student: dict[str, Any]
    courses: "pd.DataFrame"


def current_run() -> Run | None:
    """Its `card` is large, and is fetched on first use: `card_of` keeps it between requests."""
    return Run.objects.filter(state=Run.State.PUBLISHED).defer("card", "comparison").first()


def card_of(run: Run) -> dict[str, Any]:
    return _card(run.pk, run.created_at)


def advice_of(student_id: str, run: Run | None = None) -> StoredAdvice | None:
    """None before the first run, and for a student who was not current when it was computed."""
    from recommendations.runs.content import unpack

    run = run or current_run()
    content = (
        run and StudentAdvice.objects.filter(run=run, student_id=student_id).values_list("content", flat=True).first()
    )
    if not run or not content:
        return None
    (student,), courses = unpack([content])
    return StoredAdvice(run, student, courses)


def risks() -> QuerySet[StudentRisk]:
    """The published risks, less those that a switch or the student's own choice has turned off since."""
    return StudentRisk.objects.filter(
        ~Exists(Settings.objects.filter(risk=False)), run__state=Run.State.PUBLISHED, student__no_risk=False
    ).exclude(programme__in=ProgrammeSettings.objects.filter(risk=False).values("programme"))


def catalogue(run: Run | None = None) -> "Catalogue":
    """Today's catalogue, compiled once per process. An `InputError` if nothing has been imported."""
    from recommendations.records.stored import catalogue_tables

    run = run or current_run()
    return _catalogue(catalogue_tables(), (run.pk, run.created_at) if run else None)


def history_of(*student_ids: str, run: Run | None = None) -> "History":
    """Today's records of these students, as of the advised term. Before the first run, that is the next term."""
    from recommendations.engine.history import History
    from recommendations.engine.steering.today import with_later_records
    from recommendations.records.stored import student_tables

    run = run or current_run()
    tables = student_tables(student_ids)
    return with_later_records(History.of(tables, run.term if run else _next_term(), catalogue(run)), tables)


def _next_term() -> str:
    from recommendations.engine.errors import InputError
    from recommendations.engine.vocabulary import Status
    from recommendations.records.latest import latest_term
    from recommendations.records.models import Record
    from recommendations.records.stored import catalogue_tables

    calendar, begun = catalogue_tables().calendar, Record.objects.exclude(status=Status.REGISTERED)
    if name := latest_term(calendar.names, begun):
        return calendar.next_regular(name)
    if not calendar.names:
        raise InputError("There are no terms yet. Import records first.")
    return calendar.names[0]


# The time is part of the key because a restored database may use the same number for another run.
@lru_cache(maxsize=2)
def _card(pk: int, created_at: object) -> dict[str, Any]:
    return Run.objects.values_list("card", flat=True).get(pk=pk)


@lru_cache(maxsize=1)
def _catalogue(tables: "Tables", run: tuple[int, object] | None) -> "Catalogue":
    from recommendations.engine.catalogue import Catalogue

    return Catalogue(tables, _card(*run)["coverage"] if run else None)
