"""What is stored, in the shape of the files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
from django.db.models import Model

from recommendations.records import models, stored
from recommendations.records.files.checking import NAMED
from recommendations.records.files.layout import LAYOUTS
from recommendations.records.files.reading import Known


@dataclass(frozen=True)
class Store:
    """Where a table is kept. `fields` gives the model's field for each column."""

    model: type[Model]
    key: list[str]
    fields: dict[str, str]

    @classmethod
    def of(cls, table: str, *more: str, **renamed: str) -> "Store":
        layout = LAYOUTS[table]
        return cls(
            stored.MODELS[table], layout.key, {name: renamed.get(name, name) for name in (*layout.fields, *more)}
        )


# Those that others refer to come first. A row of advisors.csv is an advisor and an appointment.
STORES = {
    "terms": Store.of("terms", term="name"),
    "courses": Store.of("courses"),
    "students": Store.of("students", "audit"),
    "offerings": Store.of("offerings", term="term_id"),
    "curriculum": Store.of("curriculum"),
    "requirements": Store.of("requirements"),
    "programmes": Store.of("programmes"),
    "waivers": Store.of("waivers", replaces="replaces_id"),
    "advisors": Store(models.Advisor, ["moodle_user_id"], {name: name for name in ("moodle_user_id", "name", "email")}),
    "appointments": Store(
        models.Appointment,
        LAYOUTS["advisors"].key,
        {"moodle_user_id": "advisor__moodle_user_id"}
        | {name: name for name in ("programme", "student_id", "imported")},
    ),
    "records": Store.of("records", term="term_id", record_source="source"),
}
# References that are NULL in the database, and blank in a file.
OPTIONAL_REFERENCES = {"waivers": "replaces", "appointments": "student_id"}


@dataclass
class Current:
    """Each table has a `pk` column too."""

    institution: models.Institution | None
    mappings: list[models.Mapping]
    tables: dict[str, pd.DataFrame]

    @classmethod
    def load(cls) -> "Current":
        """All but the records, which take most of the memory: `add_records` fetches them once they are needed."""
        with stored.snapshot():
            tables = {name: _frame(name, store) for name, store in STORES.items() if name != "records"}
            return cls(models.Institution.objects.first(), list(models.Mapping.objects.order_by("pk")), tables)

    def add_records(self) -> None:
        self.tables["records"] = _frame("records", STORES["records"])
        pa.default_memory_pool().release_unused()

    @cached_property
    def known(self) -> Known:
        # Each student, term and course has a row, so the records need not be searched for them.
        small = {name: table for name, table in self.tables.items() if name != "records"}
        return Known(
            stored.as_input(self.institution) if self.institution else None,
            self.institution.encoding if self.institution else "",
            [mapping.entry for mapping in self.mappings],
            {kind: named(kind, small) for kind in NAMED},
        )


def named(kind: str, tables: Mapping[str, pd.DataFrame]) -> set[str]:
    """Every student, term, course, programme or group that the tables name."""
    return {
        value
        for name, table in tables.items()
        for column in columns_naming(kind, name)
        if column in table
        for value in table[column].unique().tolist()
    } - {""}


def columns_naming(kind: str, table: str) -> Iterable[str]:
    fields = LAYOUTS["advisors" if table == "appointments" else table].fields
    return [name for name, field in fields.items() if field.names == kind]


def _frame(name: str, store: Store) -> pd.DataFrame:
    columns, fields, rows = ["pk", *store.fields], ["pk", *store.fields.values()], store.model._default_manager.all()
    if name == "records":
        return stored.text_frame(rows, fields).set_axis(columns, axis=1).astype({"pk": "int64[pyarrow]"})
    frame = pd.DataFrame(list(rows.values_list(*fields)), columns=columns, dtype=object)
    if column := OPTIONAL_REFERENCES.get(name):
        frame[column] = frame[column].fillna("")
    return frame.astype(dict.fromkeys(store.key, "str"))
