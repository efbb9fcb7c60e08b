"""What is stored, in the shape of the files."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
from django.db.models import Model

from recommendations.engine.schema import NAMES, TABLES, TEXT, Cell, Table
from recommendations.records import models, stored
from recommendations.records.files.reading import Known


@dataclass(frozen=True)
class Store:
    """Where a table is kept. `fields` gives the model's field for each column."""

    table: Table
    model: type[Model]
    key: list[str]
    fields: dict[str, str]

    @classmethod
    def of(cls, model: type[models.TableModel]) -> "Store":
        table = TABLES[model.table_name]
        return cls(table, model, table.key, {name: model.field_of(name).attname for name in table.columns})

    @cached_property
    def optional_references(self) -> list[str]:
        return [field.attname for field in self.model._meta.concrete_fields if field.is_relation and field.null]

    @property
    def text_columns(self) -> list[str]:
        return [name for name, column in self.table.columns.items() if name in self.fields and column.dtype == TEXT]


STORES = {name: Store.of(model) for name, model in models.MODELS.items()}
# All `audit_…` columns are kept in one field.
STORES["students"].fields["audit"] = "audit"
# A row of the advisors table is an advisor and an appointment.
STORES["advisors"] = Store(
    TABLES["advisors"], models.Advisor, ["moodle_user_id"], {name: name for name in ("moodle_user_id", "name", "email")}
)
STORES["appointments"] = Store(
    TABLES["advisors"],
    models.Appointment,
    TABLES["advisors"].key,
    {"moodle_user_id": "advisor__moodle_user_id"} | {name: name for name in ("programme", "student_id", "imported")},
)
LARGE = [name for name, store in STORES.items() if store.table.is_large]


@dataclass
class Current:
    """Each table has a `pk` column too."""

    institution: models.Institution | None
    mappings: list[models.Mapping]
    tables: dict[str, pd.DataFrame]

    @classmethod
    def load(cls) -> "Current":
        """All but the `LARGE` tables, which `add_large_tables` fetches once they are needed."""
        with stored.snapshot():
            tables = {name: _frame(store) for name, store in STORES.items() if name not in LARGE}
            return cls(models.Institution.objects.first(), list(models.Mapping.objects.order_by("pk")), tables)

    def add_large_tables(self) -> None:
        self.tables |= {name: _frame(STORES[name]) for name in LARGE}
        pa.default_memory_pool().release_unused()

    @cached_property
    def known(self) -> Known:
        # Each student, term and course has a row, so the large tables need not be searched for them.
        small = {name: table for name, table in self.tables.items() if name not in LARGE}
        return Known(
            self.institution.settings if self.institution else {},
            [mapping.entry for mapping in self.mappings],
            {cell: named(cell, small) for cell in NAMES},
        )


def named(cell: Cell, tables: Mapping[str, pd.DataFrame]) -> set[str]:
    """Every student, term, course, programme or group that the tables name."""
    return {
        value
        for name, table in tables.items()
        for column in STORES[name].table.columns_of(cell)
        if column in table
        for value in table[column].dropna().unique().tolist()
    } - {""}


def _frame(store: Store) -> pd.DataFrame:
    fields = {"pk": "id" if store.table.is_large else "pk"} | store.fields
    frame = stored.read_frame(store.model._default_manager.all(), fields, store.table.is_large)
    # A reference that is NULL in the database is blank in a file.
    return frame.assign(**{name: frame[name].astype(TEXT).fillna("") for name in store.text_columns})
