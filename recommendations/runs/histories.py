"""Today's records as the engine sees them, as of the published run's term. Pages check the stored advice against these."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.steering.today import with_later_records
from recommendations.engine.tables import Tables
from recommendations.records.latest import calendar_and_current_term
from recommendations.records.stored import StudentRows, catalogue_tables, student_rows, with_rows
from recommendations.runs.models import Run
from recommendations.runs.published import card_of, current_run

# For how many students a process keeps what it has worked out from their records.
STUDENTS_KEPT = 400

Result = TypeVar("Result")


class Histories(NamedTuple):
    """Today's records as of the advised term, and the same with what has arrived for that term and later ones."""

    before_term: History
    with_later: History


def kept_per_catalogue(function: Callable[..., Result]) -> Callable[..., Result]:
    """Caches a function of the catalogue and a student's records, until a new run or a change makes a new catalogue."""

    # Only the latest catalogue has a cache, so that an earlier one is not held in memory.
    @lru_cache(maxsize=1)
    def cached_for(catalogue: Catalogue) -> Callable[..., Result]:
        return lru_cache(maxsize=STUDENTS_KEPT)(partial(function, catalogue))

    def kept(catalogue: Catalogue, *arguments: object) -> Result:
        return cached_for(catalogue)(*arguments)

    return kept


def catalogue(run: Run | None = None) -> Catalogue:
    """Today's catalogue, compiled once per process. An `InputError` if nothing has been imported."""
    return _catalogue(catalogue_tables(), _run_key(run or current_run()))


def history_of(*student_ids: str, run: Run | None = None) -> History:
    """Today's records of these students, as of the advised term. Before the first run, that is the next term."""
    return histories_of(*student_ids, run=run or current_run()).with_later


def histories_of(*student_ids: str, run: Run | None) -> Histories:
    """The records are read every time. While one student's are the same, so is the result: do not change it."""
    rows, tables = student_rows(student_ids), catalogue_tables()
    make = _kept_histories if len(student_ids) == 1 else _histories
    return make(_catalogue(tables, _run_key(run)), tables, run.term if run else _next_term(), rows)


def _histories(catalogue: Catalogue, tables: Tables, term: str, rows: StudentRows) -> Histories:
    tables = with_rows(tables, rows)
    history = History.of(tables, term, catalogue)
    return Histories(history, with_later_records(history, tables))


_kept_histories = kept_per_catalogue(_histories)


def _next_term() -> str:
    calendar, now = calendar_and_current_term()
    if now:
        return calendar.next_regular(now)
    if not calendar.names:
        raise InputError("There are no terms yet. Import records first.")
    return calendar.names[0]


@lru_cache(maxsize=1)
def _catalogue(tables: Tables, run: tuple[Run, datetime] | None) -> Catalogue:
    return Catalogue(tables, card_of(run[0])["coverage"] if run else None)


def _run_key(run: Run | None) -> tuple[Run, datetime] | None:
    """The time is part of it because a restored database may use the same number for another run."""
    return (run, run.created_at) if run else None
