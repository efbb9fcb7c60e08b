"""The stored records as the engine's input."""

import io
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
from django.db import connection, transaction
from django.db.models import Field, QuerySet
from pyarrow import csv

from recommendations.engine.errors import InputError
from recommendations.engine.institution import Institution
from recommendations.engine.schema import ENGINE_TABLES
from recommendations.engine.tables import COLUMNS, STUDENT_TABLES, Tables, table_of
from recommendations.records import models
from recommendations.records.files import settings
from recommendations.records.models import MODELS

NO_SCALE = "There is no grade scale yet. Import a records folder, or add the institution in the admin."
# The rows of each of `STUDENT_TABLES`, in the order of its key.
StudentRows = tuple[tuple[tuple, ...], ...]
_ARROW_TYPES = {
    "BigAutoField": pa.int64(),
    "BooleanField": pa.bool_(),
    "DateField": pa.date32(),
    "FloatField": pa.float64(),
    "PositiveSmallIntegerField": pa.int64(),
}


def load_tables(demographics: bool = False, without: Collection[str] = ()) -> Tables:
    """Everything, as of one moment: an import that commits meanwhile is seen whole or not at all.

    `demographics` adds the columns that only the fairness report may see. The tables in `without` stay empty.
    """
    with snapshot():
        frames = {name: _whole_table(name) for name in MODELS if name not in without}
        if demographics and (found := dict(models.Student.objects.exclude(audit={}).values_list("pk", "audit"))):
            frames["students"] = frames["students"].join(pd.DataFrame(found.values(), list(found)), on="student_id")
        return Tables.build(_institution(), frames)


def catalogue_tables() -> Tables:
    """Everything but the students' own rows. It is the same object until the catalogue changes, so it can key a cache."""
    return _catalogue(models.Institution.objects.values_list("revision", flat=True).first())


def student_tables(student_ids: Collection[str]) -> Tables:
    """The catalogue with the rows of these students alone."""
    return with_rows(catalogue_tables(), student_rows(student_ids))


def student_rows(student_ids: Collection[str]) -> StudentRows:
    """Cheap to read, and equal for as long as these students' records are, so that they can key a cache."""

    def rows(name: str) -> tuple[tuple, ...]:
        fields = [field.attname for field in _engine_fields(name).values()]
        found = models.rows_of(name).filter(student_id__in=student_ids).values_list(*fields)
        # Sorted here, because a database orders text by its language and pandas does not.
        key = [list(COLUMNS[name]).index(column) for column in ENGINE_TABLES[name].key]
        return tuple(sorted(found, key=lambda row: ["" if row[place] is None else row[place] for place in key]))

    return tuple(map(rows, STUDENT_TABLES))


def with_rows(catalogue: Tables, rows: StudentRows) -> Tables:
    return catalogue.with_students({name: table_of(name, own) for name, own in zip(STUDENT_TABLES, rows, strict=True)})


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


def read_frame(rows: QuerySet, fields: Mapping[str, str], in_bulk: bool) -> pd.DataFrame:
    """The rows as a data frame. `fields` has the model's field for each of its columns.

    On PostgreSQL, rows that are read `in_bulk` never become Python objects, so a million take a second.
    """
    values = rows.values_list(*fields.values())
    if not in_bulk or connection.vendor != "postgresql":
        return pd.DataFrame(values.iterator(20_000), columns=list(fields), dtype=object)
    sql = connection.ops.compose_sql(*values.query.sql_with_params())  # type: ignore[attr-defined]
    data = io.BytesIO()
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)") as copy,
    ):
        data.writelines(copy)
    types = {
        column: _ARROW_TYPES.get(rows.model._meta.get_field(field).get_internal_type(), pa.large_string())
        for column, field in fields.items()
    }
    return csv.read_csv(
        pa.BufferReader(data.getbuffer()),
        csv.ReadOptions(column_names=list(fields), skip_rows=1, use_threads=False),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=types, true_values=["t"], false_values=["f"]),
    ).to_pandas()


# Every page needs the catalogue, and reading it takes far longer than the rest of a page.
@lru_cache(maxsize=1)
def _catalogue(revision: object) -> Tables:
    with snapshot():
        return Tables.build(_institution(), {name: _whole_table(name) for name in MODELS if name not in STUDENT_TABLES})


def _institution() -> Institution:
    stored = models.Institution.objects.first()
    if stored is None:
        raise InputError(NO_SCALE)
    return settings.as_institution(stored.settings)


def _engine_fields(name: str) -> dict[str, Field]:
    return {column: MODELS[name].field_of(column) for column in COLUMNS[name]}


def _whole_table(name: str) -> pd.DataFrame:
    fields = {column: field.attname for column, field in _engine_fields(name).items()}
    return read_frame(MODELS[name]._default_manager.all(), fields, in_bulk=ENGINE_TABLES[name].is_large)
