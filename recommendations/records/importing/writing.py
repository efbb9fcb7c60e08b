"""Stores a plan. The caller holds the records' lock."""

import io
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from django.db import connection
from django.db.models import Model, QuerySet

from recommendations.records import changes, mappings, models, rescaling
from recommendations.records.importing.comparing import OPT_OUTS, Difference
from recommendations.records.importing.current import OPTIONAL_REFERENCES, STORES, named
from recommendations.records.importing.planning import Plan, Progress
from recommendations.records.moodle.accounts import AccountLinks
from recommendations.records.moodle.identity import PREFIX
from recommendations.records.moodle.models import Site

_CATALOGUE = ("terms", "courses", "offerings", "curriculum", "requirements")
_OWN = ("students", "programmes", "waivers", "records")
_BATCH = 100_000
_KEYS_PER_QUERY = 10_000


def write(plan: Plan, progress: Progress) -> None:
    if not plan.report.changes_anything:
        return
    if plan.institution and not models.Institution.objects.update(**plan.institution):
        models.Institution.objects.create(pk=1, **plan.institution)
    if plan.scales:
        rescaling.convert_moodle_grades(*plan.scales)
    mappings.remember(plan.entries)
    for name, difference in plan.differences.items():
        if name == "records":
            _write_records(difference, progress)
        elif len(difference.added) or len(difference.changed):
            progress(f"Storing {name}", 0.4)
            _write_rows(difference)
    for name, difference in reversed(plan.differences.items() if plan.removing else ()):
        for rows in _by_key(STORES[name].model, difference.missing.pk):
            progress(f"Removing {name}", 0.95)
            rows.delete()
    touched = {name: _touched(difference, plan.removing) for name, difference in plan.differences.items()}
    if connection.vendor == "postgresql":
        # Until autovacuum comes round, queries would be planned for the tables as they were.
        for name in (name for name, rows in touched.items() if sum(map(len, rows)) > 1000):
            connection.cursor().execute(f"ANALYZE {STORES[name].model._meta.db_table}")
    students = {student for name in _OWN for rows in touched[name] for student in named("student", {name: rows})}
    if touched["students"] and models.Student.objects.filter(pk__startswith=PREFIX).exists():
        # At once, or the run that follows would advise the registrar's student without their results.
        progress("Joining the students whom Moodle had added", 0.97)
        students |= AccountLinks(Site.load()).merge_added_students()
    changes.announce("import", students, catalogue=bool(plan.institution or any(touched[name] for name in _CATALOGUE)))


def _touched(difference: Difference, removing: bool) -> list[pd.DataFrame]:
    return [rows for rows in (difference.added, difference.changed, *[difference.missing] * removing) if len(rows)]


def _write_rows(difference: Difference) -> None:
    name, changed = difference.name, difference.changed
    store = STORES[name]
    rows = store.model._default_manager
    # Staff may grant the same waiver meanwhile, and do not take the lock for it.
    rows.bulk_create(_instances(name, difference.added), 2000, ignore_conflicts=name == "waivers")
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
    optional = fields.get(OPTIONAL_REFERENCES.get(name, ""))
    for row in zip(*(frame[column].tolist() for column in frame), strict=True):
        given = {field: value for field, value in zip(names, row, strict=True) if value is not None}
        if optional and not given.get(optional):
            given.pop(optional, None)
        yield store.model(**given, **fixed)


def _write_records(difference: Difference, progress: Progress) -> None:
    store = STORES["records"]
    # In key order, each index is filled from one end, and a student's rows lie together.
    added = difference.added[list(store.fields)].sort_values(store.key)
    target = f"{models.Record._meta.db_table} ({', '.join(store.fields.values())})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        for start in range(0, len(added), _BATCH):
            progress(f"Storing records: {start:,} of {len(added):,}", 0.45 + 0.45 * start / len(added))
            batch = pa.Table.from_pandas(added[start : start + _BATCH], preserve_index=False)
            if connection.vendor == "postgresql":
                pyarrow.csv.write_csv(batch, text := io.BytesIO())
                with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)") as copy:
                    copy.write(text.getbuffer())
            else:
                rows = list(zip(*batch.to_pydict().values(), strict=True))
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(store.fields))})", rows)
    for (grade, status, source), keys in difference.changed.groupby(["grade", "status", "record_source"]).pk:
        for records in _by_key(models.Record, keys):
            progress("Correcting records", 0.9)
            records.update(grade=grade, status=status, source=source)


def _by_key(model: type[Model], keys: pd.Series) -> Iterator[QuerySet]:
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        yield model._default_manager.filter(pk__in=keys.iloc[start : start + _KEYS_PER_QUERY].tolist())
