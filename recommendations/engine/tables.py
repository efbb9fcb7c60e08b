"""The engine's one input. Files and the database both become `Tables`, through `Tables.build`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.arrays import ranges
from recommendations.engine.errors import InputError
from recommendations.engine.institution import Institution
from recommendations.engine.schema import (
    ANY,
    AUDIT_PREFIX,
    BOOLEAN,
    DATE,
    ENGINE_TABLES,
    LISTED_IN,
    NUMBER,
    TEXT,
    Frames,
)
from recommendations.engine.terms import Calendar, Term, current_term
from recommendations.engine.vocabulary import Status

# For each table, the pandas type of each column that the engine sees.
COLUMNS = {
    name: {heading: column.dtype for heading, column in table.columns.items() if column.for_engine}
    for name, table in ENGINE_TABLES.items()
}
STUDENT_TABLES = tuple(name for name, table in ENGINE_TABLES.items() if table.is_about_students)
_BLANKS = {TEXT: "", NUMBER: np.nan, BOOLEAN: False, DATE: pd.NaT, ANY: None}


@dataclass(frozen=True, eq=False)
class Tables(Frames):
    """The institution and its tables, which `schema.Frames` lists. Each has all its `COLUMNS` and is sorted by its key.

    A blank cell is "", NaN, False, NaT or None, by the column's type. Each term, course and student that any table
    names has a row of its own, except courses that only a rule names.
    """

    institution: Institution

    @classmethod
    def build(cls, institution: Institution, frames: Mapping[str, pd.DataFrame]) -> "Tables":
        """Complete checked tables, of which any, and any optional column, may be missing."""
        tables = {name: conform(name, frames.get(name, pd.DataFrame())) for name in COLUMNS}
        for cell, name in LISTED_IN.items():
            key = ENGINE_TABLES[name].key[0]
            named = {
                value
                for other, frame in tables.items()
                for column in ENGINE_TABLES[other].columns_of(cell)
                for value in frame[column].unique().tolist()
            }
            if missing := named - {"", *tables[name][key].tolist()}:
                added = conform(name, pd.DataFrame({key: list(missing)}))
                tables[name] = conform(name, pd.concat([tables[name], added]))
        ordered = {
            name: frame.sort_values(ENGINE_TABLES[name].key, ignore_index=True) for name, frame in tables.items()
        }
        return cls(institution, **ordered)

    def with_students(self, frames: Mapping[str, pd.DataFrame]) -> "Tables":
        """These tables with other `STUDENT_TABLES`."""
        tables = replace(self, **frames)
        # The terms are the same, so pages need not work out their order and seasons again for each student.
        vars(tables)["calendar"] = self.calendar
        return tables

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar((Term(*row) for row in self.terms.itertuples(index=False)), self.term_sizes)

    @cached_property
    def term_sizes(self) -> dict[str, int]:
        return term_sizes_of(self.records)

    def next_term(self) -> str:
        """The first regular term after the one that the bulk of the records has reached."""
        if (now := current_term(self.calendar, self.term_sizes)) is None:
            raise InputError("There are no results or courses in progress yet. Import records first.")
        return self.calendar.next_regular(now)

    def of_students(self, student_ids: list[str]) -> "Tables":
        """The whole catalogue, with the rows of these students alone."""
        chosen = np.flatnonzero(self.students.student_id.isin(student_ids))
        rows = {name: ranges(starts[chosen], np.diff(starts)[chosen]) for name, starts in self._first_rows.items()}
        return replace(self, **{name: getattr(self, name).take(rows[name]).reset_index(drop=True) for name in rows})

    @cached_property
    def _first_rows(self) -> dict[str, np.ndarray]:
        """Where each student's rows begin in each of their tables, and where the last one's end."""
        counts = {
            name: getattr(self, name)
            .student_id.value_counts(sort=False)
            .reindex(self.students.student_id, fill_value=0)
            for name in STUDENT_TABLES
        }
        return {name: np.r_[0, count.to_numpy(int).cumsum()] for name, count in counts.items()}

    def fingerprint(self) -> str:
        """The same for the same content, whether it came from files or from the database."""
        _, (best, worst, passing, letters), *rules = astuple(self.institution)
        settings = json.dumps([best, worst, passing, letters, rules], sort_keys=True)
        # A file may say 4 where the database says 4.0.
        digest = hashlib.sha256(repr(json.loads(settings, parse_int=float)).encode())
        for hashes in self.row_hashes.values():
            digest.update(hashes.tobytes())
        return digest.hexdigest()

    @cached_property
    def row_hashes(self) -> dict[str, np.ndarray]:
        """For each table, a number for each row that changes when the row does."""
        return {name: pd.util.hash_pandas_object(getattr(self, name), index=False).to_numpy() for name in COLUMNS}

    def sums_by_student(self, name: str, values: np.ndarray) -> np.ndarray:
        """For each student, the sum of `values`, which has a whole number for each row of one of `STUDENT_TABLES`."""
        return np.diff(np.r_[0, values.cumsum()][self._first_rows[name]])


def term_sizes_of(records: pd.DataFrame) -> dict[str, int]:
    """How many results and courses in progress each term has, if any."""
    return records.term[~records.status.isin([Status.REGISTERED, Status.TRANSFER])].value_counts().to_dict()


def table_of(name: str, rows: Sequence[tuple]) -> pd.DataFrame:
    """The table `name` from a few rows that have all its columns, with None for a blank cell."""
    columns = {}
    for place, (column, dtype) in enumerate(COLUMNS[name].items()):
        blank = _blank(name, column)
        columns[column] = pd.array([blank if row[place] is None else row[place] for row in rows], dtype=dtype)
    return pd.DataFrame(columns, copy=False)


def conform(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with exactly the columns and types of the table `name`."""
    dtypes = dict(COLUMNS[name])
    if name == "students":
        dtypes |= {column: TEXT for column in sorted(frame.columns) if column.startswith(AUDIT_PREFIX)}
    columns = {}
    for column, dtype in dtypes.items():
        if column not in frame:
            columns[column] = pd.Series([_blank(name, column)], dtype=dtype).repeat(len(frame)).reset_index(drop=True)
            continue
        values = frame[column].reset_index(drop=True)
        if values.dtype != dtype or dtype in (TEXT, ANY):
            if values.hasnans:
                values = values.astype(object).where(values.notna(), _blank(name, column))
            values = values.astype(dtype)
        columns[column] = values
    return pd.DataFrame(columns, copy=False)


def _blank(name: str, heading: str) -> Any:
    """What a blank cell of this column is to the engine."""
    column = ENGINE_TABLES[name].columns.get(heading)
    if column is None:
        return ""
    return _BLANKS[column.dtype] if column.default is None else column.default
