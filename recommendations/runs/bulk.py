"""Writes many rows of a run at once."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import Model, QuerySet, Value


def insert(rows: Sequence[Model]) -> None:
    """Uses COPY on PostgreSQL. The ORM sends bytes as hexadecimal text, which takes as long as computing the advice."""
    if not rows:
        return
    table = type(rows[0])
    if connection.vendor != "postgresql":
        table._default_manager.bulk_create(rows)
        return
    fields = [field for field in table._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(connection.ops.quote_name(field.column or "") for field in fields)
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {table._meta.db_table} ({columns}) FROM STDIN (FORMAT binary)") as copy,
    ):
        copy.set_types([str(field.db_type(connection)).partition("(")[0] for field in fields])
        for row in rows:
            copy.write_row([getattr(row, field.attname) for field in fields])


def copy_to_run(rows: QuerySet, run: Model) -> None:
    """Copies another run's rows to `run`, inside the database."""
    table = rows.model._meta
    fields = [field for field in table.concrete_fields if not field.primary_key and field.name != "run"]
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    select, parameters = rows.values_list(*(field.attname for field in fields), Value(run.pk)).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table.db_table} ({columns}, run_id) {select}", parameters)
