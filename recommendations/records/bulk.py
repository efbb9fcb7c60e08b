"""Stores many rows at once. `bulk_create` prepares each value on its own, which takes longer than the database does."""

from collections.abc import Sequence

import orjson
from django.db import connection, transaction
from django.db.models import Field, Model

_BATCH = 5000


def store_rows(rows: Sequence[Model], key: Sequence[str] = (), updated: Sequence[str] = ()) -> None:
    """Inserts rows of one model, and gives each its primary key.

    Where a stored row has the same `key`, its `updated` fields are overwritten instead. The rows must hold plain values,
    and their primary key must be set in all of them or in none.
    """
    if not rows:
        return
    model = type(rows[0])
    if connection.vendor != "postgresql":
        model._default_manager.bulk_create(
            rows, 500, update_conflicts=bool(key), unique_fields=key or None, update_fields=updated or None
        )
        return
    fields = [field for field in model._meta.concrete_fields if not field.primary_key or rows[0].pk is not None]
    statement = _insert_from_json(model, fields, key, updated)
    names = [(field.column, field.attname) for field in fields]
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            values = [{column: getattr(row, attribute) for column, attribute in names} for row in batch]
            cursor.execute(statement, [orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()])
            for row, (pk,) in zip(batch, cursor.fetchall(), strict=True):
                row.pk, row._state.adding = pk, False


def _insert_from_json(model: type[Model], fields: list[Field], key: Sequence[str], updated: Sequence[str]) -> str:
    quoted = {field.name: f'"{field.column}"' for field in model._meta.concrete_fields}
    table, columns = model._meta.db_table, ", ".join(quoted[field.name] for field in fields)
    statement = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
    if key:
        changes = ", ".join(f"{quoted[name]} = EXCLUDED.{quoted[name]}" for name in updated)
        statement += f" ON CONFLICT ({', '.join(quoted[name] for name in key)}) DO UPDATE SET {changes}"
    return f"{statement} RETURNING {quoted[model._meta.pk.name]}"
