"""What is stored, in the shape of the files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
from django.db.models import Model, Q
from django.db.models.functions import Lower

from recommendations.engine.schema import NAMES, REGISTRAR, TABLES, TEXT, Cell, Table
from recommendations.engine.terms import Term
from recommendations.records import latest, models, stored
from recommendations.records.files import cells
from recommendations.records.files.known import Known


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
ABOUT_STUDENTS = [name for name, store in STORES.items() if store.table.is_about_students]
# An import is partial if it names at most this share of the students, and there are enough of them for that to matter.
PARTIAL_SHARE = 0.1
FEWEST_FOR_PARTIAL = 1_000
_MOST_IN_PARTIAL = 5_000


@dataclass
class Current:
    """Each table has a `pk` column too. The students' tables and the appointments are added once they are needed."""

    institution: models.Institution | None
    mappings: list[models.Mapping]
    tables: dict[str, pd.DataFrame]
    # Whether the students' tables have only the rows of some students.
    is_partial: bool = False

    @classmethod
    def load(cls) -> "Current":
        with stored.snapshot():
            tables = {name: _frame(name) for name in STORES if name not in (*ABOUT_STUDENTS, "appointments")}
            return cls(models.Institution.objects.first(), list(models.Mapping.objects.order_by("pk")), tables)

    def add_whole(self, *names: str) -> None:
        """Those of these tables that are not there yet."""
        with stored.snapshot():
            self.tables |= {name: _frame(name) for name in names if name not in self.tables}
        pa.default_memory_pool().release_unused()

    def add_students(self, given: Mapping[str, pd.DataFrame], student_ids: Collection[str]) -> None:
        """The rows that `given` must be compared with. If it names few students, that is only the rows of these."""
        count = len(self.known.names[Cell.STUDENT])
        if count < FEWEST_FOR_PARTIAL or len(student_ids) > min(PARTIAL_SHARE * count, _MOST_IN_PARTIAL):
            self.add_whole(*STORES)
            return
        self.is_partial = True
        with stored.snapshot():
            # Django makes no query of an empty list, so the list has an id that no student has.
            theirs = Q(student_id__in=["", *student_ids, *_sharing_a_link(given.get("students", pd.DataFrame()))])
            self.tables |= {name: _frame(name, theirs) for name in ABOUT_STUDENTS}
            self.tables["appointments"] = _frame("appointments", Q() if "appointments" in given else Q(student=None))

    def removable_elsewhere(self, name: str) -> int:
        """How many rows that a removal might reach belong to the students whom a partial import leaves out."""
        store = STORES[name]
        if not self.is_partial or name not in ABOUT_STUDENTS or store.table.is_staff_work:
            return 0
        rows, loaded = store.model._default_manager.all(), self.tables[name]
        if "record_source" in store.fields:
            rows, loaded = rows.filter(source=REGISTRAR), loaded[loaded.record_source == REGISTRAR]
        return rows.count() - len(loaded)

    @cached_property
    def known(self) -> Known:
        names = {cell: named(cell, self.tables) for cell in NAMES}
        names[Cell.STUDENT] = set(models.Student.objects.values_list("pk", flat=True))
        names[Cell.PROGRAMME] |= programmes_in(*ABOUT_STUDENTS, "appointments")
        return Known(
            self.institution.settings if self.institution else {},
            [mapping.entry for mapping in self.mappings],
            names,
            terms_of(self.tables["terms"]),
            latest.term_sizes(),
            self._accented_words,
        )

    def _accented_words(self) -> set[str]:
        texts = [*models.Student.objects.values_list("name", flat=True), *(m.entry.theirs for m in self.mappings)]
        texts += [self.known.settings.get("name", ""), *self.known.names[Cell.PROGRAMME]]
        for name in ("terms", "courses", "advisors", "curriculum", "rules", "degrees", "sections"):
            for column in STORES[name].text_columns:
                texts += self.tables[name][column].unique().tolist()
        return cells.accented_words(" ".join(texts))


def programmes_in(*names: str) -> set[str]:
    """The programmes that the stored rows of these tables name."""
    return {
        programme
        for name in names
        for column in STORES[name].table.columns_of(Cell.PROGRAMME)
        for programme in STORES[name].model._default_manager.values_list(column, flat=True).distinct()
    } - {""}


def terms_of(frame: pd.DataFrame) -> list[Term]:
    rows = frame[["term", "starts_on", "regular"]].astype(object)
    return [Term(*row) for row in rows.where(rows.notna(), None).itertuples(index=False)]


def named(cell: Cell, tables: Mapping[str, pd.DataFrame]) -> set[str]:
    """Every student, term, course, programme or group that the tables name."""
    return {
        value
        for name, table in tables.items()
        for column in STORES[name].table.columns_of(cell)
        if column in table
        for value in table[column].dropna().unique().tolist()
    } - {""}


def _sharing_a_link(students: pd.DataFrame) -> list[str]:
    """The stored students who have the Moodle user id or username of one of these."""
    user_ids = set(students.get("moodle_user_id", ())) - {""}
    usernames = {name.lower() for name in students.get("username", ())} - {""}
    sharing = models.Student.objects.alias(lower=Lower("username"))
    return list(sharing.filter(Q(moodle_user_id__in=user_ids) | Q(lower__in=usernames)).values_list("pk", flat=True))


def _frame(name: str, condition: Q | None = None) -> pd.DataFrame:
    store = STORES[name]
    fields = {"pk": "id" if store.table.is_large else "pk"} | store.fields
    frame = stored.read_frame(store.model._default_manager.filter(condition or Q()), fields, store.table.is_large)
    # A reference that is NULL in the database is blank in a file.
    return frame.assign(**{column: frame[column].astype(TEXT).fillna("") for column in store.text_columns})
