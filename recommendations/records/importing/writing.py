"""Stores a plan. The caller holds the records' lock."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from django.db import connection
from django.db.models import Model, QuerySet

from recommendations.engine.schema import Cell
from recommendations.records import changes, mappings, models, rescaling
from recommendations.records.importing.comparing import OPT_OUTS, Difference
from recommendations.records.importing.current import ABOUT_STUDENTS, STORES, Store, named
from recommendations.records.importing.planning import ImportPlan, ProgressCallback
from recommendations.records.moodle.identity import PREFIX
from recommendations.records.moodle.models import Site

_CATALOGUE = [name for name in models.MODELS if name not in ABOUT_STUDENTS]
_BATCH = 100_000
_KEYS_PER_QUERY = 10_000


def write(plan: ImportPlan, progress: ProgressCallback) -> None:
    if not plan.report.changes_anything:
        return
    if plan.institution and not models.Institution.objects.update(**plan.institution):
        models.Institution.objects.create(pk=1, **plan.institution)
    if plan.scales:
        rescaling.convert_moodle_grades(*plan.scales)
    mappings.remember(plan.entries)
    for name, difference in plan.differences.items():
        if STORES[name].table.is_large:
            _write_in_bulk(difference, progress)
        elif len(difference.added) or len(difference.changed):
            progress(f"Storing {name}", 0.4)
            _write_rows(difference)
    for name, difference in reversed(plan.differences.items()):
        for rows in _by_key(STORES[name].model, difference.removed(plan.removing).pk):
            progress(f"Removing {name}", 0.95)
            rows.delete()
    touched = {name: _touched(difference, plan.removing) for name, difference in plan.differences.items()}
    if connection.vendor == "postgresql":
        # Until autovacuum comes round, queries would be planned for the tables as they were.
        for name in (name for name, rows in touched.items() if sum(map(len, rows)) > 1000):
            connection.cursor().execute(f"ANALYZE {STORES[name].model._meta.db_table}")
    students = _students_in(touched, [name for name in ABOUT_STUDENTS if name != "running_totals"])
    if touched["students"] and models.Student.objects.filter(pk__startswith=PREFIX).exists():
        # Imported here because it loads the client for Moodle, which most imports have no use for.
        from recommendations.records.moodle.accounts import AccountLinks

        # At once, or the run that follows would advise the registrar's student without their results.
        progress("Joining the students whom Moodle had added", 0.97)
        students |= AccountLinks(Site.load()).merge_added_students()
    catalogue = bool(plan.institution or any(touched[name] for name in _CATALOGUE))
    changes.announce("import", students, catalogue, _students_in(touched, ["running_totals"]))


def _students_in(touched: Mapping[str, list[pd.DataFrame]], names: list[str]) -> set[str]:
    return {student for name in names for rows in touched[name] for student in named(Cell.STUDENT, {name: rows})}


def _touched(difference: Difference, removing: bool) -> list[pd.DataFrame]:
    return [rows for rows in (difference.added, difference.changed, difference.removed(removing)) if len(rows)]


def _write_rows(difference: Difference) -> None:
    name, changed = difference.name, difference.changed
    store = STORES[name]
    rows = store.model._default_manager
    # Staff may grant the same waiver or approval meanwhile, and do not take the lock for it.
    rows.bulk_create(_instances(name, difference.added), 2000, ignore_conflicts=store.table.is_staff_work)
    if fields := [store.fields[column] for column in changed.columns.difference(["pk", *store.key, *OPT_OUTS])]:
        rows.bulk_create(
            _instances(name, changed), 2000, update_conflicts=True, unique_fields=["pk"], update_fields=fields
        )
    # A student may opt out while this runs, so these are only ever switched on.
    for column in changed.columns.intersection(OPT_OUTS):
        for students in _by_key(store.model, changed.pk[changed[column].astype(bool)]):
            students.update(**{column: True})


def _instances(name: str, frame: pd.DataFrame) -> Iterator[Model]:
    store = STORES[name]
    fixed: dict[str, Any] = {}
    fields = store.fields | {"pk": "pk"}
    if name == "appointments":
        advisors = dict(models.Advisor.objects.values_list("moodle_user_id", "pk"))
        frame = frame.assign(moodle_user_id=frame.moodle_user_id.map(advisors))
        fields, fixed = fields | {"moodle_user_id": "advisor_id"}, {"imported": True}
    names = [fields[column] for column in frame]
    for row in zip(*(frame[column].tolist() for column in frame), strict=True):
        given = {field: value for field, value in zip(names, row, strict=True) if value is not None}
        yield store.model(**given | dict.fromkeys(_blank_references(store, given)), **fixed)


def _blank_references(store: Store, values: Mapping[str, Any]) -> list[str]:
    """The foreign keys that are blank in a file, and so NULL in the database."""
    return [field for field in store.optional_references if values.get(field) == ""]


def _write_in_bulk(difference: Difference, progress: ProgressCallback) -> None:
    name, store = difference.name, STORES[difference.name]
    # In key order, each index is filled from one end, and a student's rows lie together.
    added = difference.added.sort_values(store.key)
    for start in range(0, len(added), _BATCH):
        progress(f"Storing {name}: {start:,} of {len(added):,}", 0.45 + 0.45 * start / len(added))
        _insert(store, added[start : start + _BATCH])
    # Many rows share their new values, so there are far fewer queries than rows. Of a key, only the attempt can change.
    columns = list(difference.changed.columns.difference(["pk", *(set(store.key) - {"attempt"})]))
    for values, keys in difference.changed.groupby(columns, dropna=False).pk if len(difference.changed) else ():
        new = {store.fields[c]: None if pd.isna(value) else value for c, value in zip(columns, values, strict=True)}
        for rows in _by_key(store.model, keys):
            progress(f"Correcting {name}", 0.9)
            rows.update(**new)


def _insert(store: Store, rows: pd.DataFrame) -> None:
    """Without making model instances, which would take most of a large import's time and memory."""
    columns = {}
    for column, field in store.fields.items():
        if column not in rows:
            columns[field] = pa.repeat(store.model._meta.get_field(field).get_default(), len(rows))  # type: ignore[union-attr]
        else:
            columns[field] = pa.array(
                rows[column].replace("", None) if field in store.optional_references else rows[column]
            )
    batch, target = pa.table(columns), f"{store.model._meta.db_table} ({', '.join(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            pyarrow.csv.write_csv(batch, text := io.BytesIO())
            with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(text.getbuffer())
        else:
            values = list(zip(*batch.to_pydict().values(), strict=True))
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", values)


def _by_key(model: type[Model], keys: pd.Series) -> Iterator[QuerySet]:
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        yield model._default_manager.filter(pk__in=keys.iloc[start : start + _KEYS_PER_QUERY].tolist())
