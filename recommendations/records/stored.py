"""The stored records as the engine's input."""

import io
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
from django.db import connection, transaction
from django.db.models import Model, QuerySet
from pyarrow import csv

from recommendations.engine.errors import InputError
from recommendations.engine.tables import COLUMNS, KEYS, STUDENT_TABLES, Institution, Tables, table_of
from recommendations.records import models

NO_SCALE = "There is no grade scale yet. Import a records folder, or add the institution in the admin."
MODELS: dict[str, type[Model]] = {
    "records": models.Record,
    "terms": models.Term,
    "courses": models.Course,
    "offerings": models.Offering,
    "curriculum": models.CurriculumEntry,
    "requirements": models.Requirement,
    "programmes": models.ProgrammeEnrolment,
    "students": models.Student,
    "waivers": models.Waiver,
}
# The rows of each of `STUDENT_TABLES`, in the order of its keys.
StudentRows = tuple[tuple[tuple, ...], ...]


def load_tables(audit: bool = False) -> Tables:
    """Everything, as of one moment: an import that commits meanwhile is seen whole or not at all.

    `audit` adds the demographic columns, which only the fairness report may see.
    """
    with snapshot():
        frames = {
            name: _frame(name, model._default_manager.all()) for name, model in MODELS.items() if name != "records"
        }
        frames["records"] = text_frame(models.Record.objects.all(), list(COLUMNS["records"]))
        if audit and (found := dict(models.Student.objects.exclude(audit={}).values_list("pk", "audit"))):
            frames["students"] = frames["students"].join(pd.DataFrame(found.values(), list(found)), on="student_id")
        return Tables.build(_institution(), frames)


def catalogue_tables() -> Tables:
    """Everything but the students' own rows. It is the same object until the catalogue changes, so it can key a cache."""
    revisions = _fetch(_revision_query())
    return _catalogue(revisions[0][0] if revisions else None)


def student_tables(student_ids: Collection[str]) -> Tables:
    """The catalogue with the rows of these students alone."""
    return with_rows(catalogue_tables(), student_rows(student_ids))


def student_rows(student_ids: Collection[str]) -> StudentRows:
    """Cheap to read, and equal for as long as these students' records are, so that they can key a cache."""

    def rows(name: str) -> tuple[tuple, ...]:
        found = _fetch(_students_query(name, len(student_ids)), *student_ids) if student_ids else []
        keys = [list(COLUMNS[name]).index(key) for key in KEYS[name]]
        return tuple(sorted(found, key=lambda row: [row[key] or "" for key in keys]))

    return tuple(map(rows, STUDENT_TABLES))


def with_rows(catalogue: Tables, rows: StudentRows) -> Tables:
    own = {name: table_of(name, found) for name, found in zip(STUDENT_TABLES, rows, strict=True)}
    tables = replace(catalogue, **own)
    vars(tables)["calendar"] = catalogue.calendar
    return tables


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction whose queries all see the same data."""
    outermost = not connection.in_atomic_block
    with ExitStack() as stack:
        if outermost and connection.vendor == "sqlite":
            # Opened for reading, unlike its other transactions, so that launches need not wait for it.
            connection.ensure_connection()
            sqlite: Any = connection
            stack.callback(setattr, sqlite, "transaction_mode", sqlite.transaction_mode)
            sqlite.transaction_mode = "DEFERRED"
        stack.enter_context(transaction.atomic())
        if outermost and connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def text_frame(rows: QuerySet, columns: list[str]) -> pd.DataFrame:
    """Text columns of very many rows. On PostgreSQL they never become Python objects."""
    values = rows.values_list(*columns)
    if connection.vendor != "postgresql":
        return pd.DataFrame(values.iterator(20_000), columns=columns, dtype="str")
    sql, parameters = values.query.sql_with_params()
    data = io.BytesIO()
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)", parameters) as copy,
    ):
        data.writelines(copy)
    return csv.read_csv(
        pa.BufferReader(data.getbuffer()),
        csv.ReadOptions(column_names=columns, skip_rows=1, use_threads=False),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas()


@lru_cache(maxsize=1)
def _catalogue(revision: object) -> Tables:
    names = [name for name in MODELS if name not in STUDENT_TABLES]
    with snapshot():
        return Tables.build(_institution(), {name: _frame(name, MODELS[name]._default_manager.all()) for name in names})


def _institution() -> Institution:
    stored = models.Institution.objects.first()
    if stored is None:
        raise InputError(NO_SCALE)
    return as_input(stored)


def as_input(stored: models.Institution) -> Institution:
    return Institution(stored.name, stored.scale, stored.max_attempts, stored.max_credits)


def _frame(name: str, rows: QuerySet) -> pd.DataFrame:
    columns = list(COLUMNS[name])
    found = list(rows.values_list(*(["name", *columns[1:]] if name == "terms" else columns)))
    return pd.DataFrame(found, columns=columns, dtype=object)


# Every page asks these, and Django takes longer to write such a query than the database takes to answer it.
@cache
def _revision_query() -> str:
    return models.Institution.objects.order_by("pk").values_list("revision").query.sql_with_params()[0]


@lru_cache(maxsize=32)
def _students_query(name: str, count: int) -> str:
    rows = MODELS[name]._default_manager.filter(student_id__in=[f"student {n}" for n in range(count)])
    return rows.order_by().values_list(*COLUMNS[name]).query.sql_with_params()[0]


def _fetch(query: str, *parameters: str) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall()
