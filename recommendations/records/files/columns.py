"""Columns as their distinct values, so that a million rows cost little more than their few thousand values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from recommendations import spreadsheets
from recommendations.engine.errors import InputError
from recommendations.records.files import cells
from recommendations.records.files.problems import MAX_LISTED, MAX_ROWS_LISTED, UNMAPPED_ROWS_LISTED, Findings, Problem
from recommendations.records.files.sheets import Sheet

# Cleaning leaves any other cell as it is.
_NOT_PLAIN = "^[ ']| $|[^ -~]"
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class EncodedColumn(NamedTuple):
    """Row `n` holds `values[codes[n]]`."""

    codes: np.ndarray
    values: list[Any]

    @classmethod
    def of(cls, texts: pa.ChunkedArray) -> "EncodedColumn":
        encoded = texts.combine_chunks().dictionary_encode()
        values = encoded.dictionary.to_pylist()
        for code in np.flatnonzero(pyarrow.compute.match_substring_regex(encoded.dictionary, _NOT_PLAIN)).tolist():
            values[code] = spreadsheets.unescape(cells.clean(values[code]))
        return cls(encoded.indices.to_numpy(), values)

    @classmethod
    def each(cls, cells: list[Any]) -> "EncodedColumn":
        return cls(np.arange(len(cells)), cells)

    def cells(self) -> list[Any]:
        return [self.values[code] for code in self.codes.tolist()]

    def test(self, holds: Callable[[Any], object]) -> np.ndarray:
        return np.fromiter(map(holds, self.values), bool, len(self.values))[self.codes]

    def map(self, convert: Callable[[Any], Any]) -> "EncodedColumn":
        return EncodedColumn(self.codes, [convert(value) for value in self.values])

    def only(self, rows: np.ndarray) -> "EncodedColumn":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return EncodedColumn(codes, [self.values[code] for code in used])

    def series(self) -> pd.Series:
        if (kinds := set(map(type, self.values))) <= {str}:
            return pd.Series(pa.array(self.values, pa.large_string()).take(self.codes), dtype="str")
        if kinds in ({bool}, {int}):
            return pd.Series(np.array(self.values)[self.codes])
        return pd.Series(np.array(self.values, object)[self.codes], dtype=object)


@dataclass
class Rows:
    """The rows of one sheet that hold data, under the format's column names."""

    sheet: Sheet
    findings: Findings
    # Each column's place in the sheet.
    places: dict[str, int]
    columns: dict[str, EncodedColumn] = field(init=False)
    numbers: np.ndarray = field(init=False)
    refused: np.ndarray = field(init=False)
    # Rows whose cells have slipped are reported once, not once more for each cell.
    misshapen: Any = np.False_

    def __post_init__(self) -> None:
        sheet = self.sheet
        self.columns = {name: EncodedColumn.of(sheet.columns[place]) for name, place in self.places.items()}
        self.numbers, self.refused = sheet.rows, np.zeros(len(sheet.rows), bool)
        # Not an empty row, and not a line of dashes.
        filled = np.zeros(len(sheet.rows), bool)
        for column in self.columns.values():
            filled = filled if filled.all() else filled | column.test(_LETTER_OR_DIGIT.search)
        first_name = min(self.places, key=self.places.__getitem__)
        first = self.columns[first_name]
        comment = first.test(lambda cell: cell[:2] in ("# ", "#")) & (sheet.lengths == 1)
        repeated_header = first.test(self.heading(first_name).__eq__)
        if repeated_header.any():
            repeated_header &= np.all([c.test(self.heading(name).__eq__) for name, c in self.columns.items()], axis=0)
        self.is_data = filled & ~comment & ~repeated_header
        if self.is_data.any() and self._is_total(first, last := np.flatnonzero(self.is_data)[-1]):
            self.findings.notes.append(f"{sheet.name}: the totals in {sheet.unit} {sheet.rows[last]} are passed over.")
            self.is_data[last] = False
        self._keep(self.is_data)

    def drop(self, rows: np.ndarray) -> None:
        """Leave out the rows of a mask, as if the sheet did not have them."""
        self.is_data[self.is_data] = ~rows
        self._keep(~rows)

    def _keep(self, rows: np.ndarray) -> None:
        if not rows.all():
            self.columns = {name: column.only(rows) for name, column in self.columns.items()}
            self.numbers, self.refused = self.numbers[rows], self.refused[rows]

    def blank(self, value: Any = "") -> EncodedColumn:
        """A column that the sheet does not have."""
        return EncodedColumn(np.zeros(len(self.numbers), np.int32), [value])

    def holds_numbers(self, name: str) -> bool:
        """Whether a workbook has numbers in the column, whose trailing zeros it does not keep."""
        return self.places.get(name) in self.sheet.numeric

    def heading(self, name: str) -> str:
        return cells.clean(self.sheet.header[self.places[name]]) if name in self.places else name

    def convert(self, name: str, convert: Callable[[str], Any], blank: Any = "") -> None:
        """Replace each value of a column. One that raises an `InputError` becomes `blank`, and a problem."""
        column, errors = self.columns[name], {}
        values = list(column.values)
        for code, value in enumerate(values):
            try:
                values[code] = convert(value)
            except InputError as error:
                values[code], errors[code] = blank, error
        if errors:
            wrong = np.flatnonzero(np.isin(column.codes, list(errors)) & ~self.misshapen)
            groups = pd.Series(wrong).groupby(column.codes[wrong], sort=False)
            self.findings.unlisted += max(groups.ngroups - MAX_LISTED, 0)
            self.refused[wrong] = True
            for _, (code, rows) in zip(range(MAX_LISTED), groups, strict=False):
                cause = errors[code]
                self.refuse(rows.to_numpy(), str(cause), name, column.values[code], getattr(cause, "kind", ""))
        self.columns[name] = EncodedColumn(column.codes, values)

    def refuse(self, rows: np.ndarray, cause: str, name: str = "", value: str = "", unmapped: str = "") -> None:
        """Report the rows, given as a mask or as positions, if there are any."""
        numbers = self.numbers[rows]
        if len(numbers):
            self.refused[rows] = True
            self.findings.add(problem_in(self.sheet, numbers.tolist(), cause, self.heading(name), value, unmapped))

    def check_shape(self, needed: Sequence[str], free_text: bool) -> None:
        """Refuse the lines of a text file whose cells cannot be trusted to stand under their headings."""
        sheet = self.sheet
        if not sheet.encoding or not len(self.numbers):
            return
        lengths = sheet.lengths[self.is_data]
        width = max(place for place, heading in enumerate(sheet.header, 1) if heading.strip())
        long = np.zeros(len(lengths), bool)
        for extra in sheet.columns[width:]:
            long |= EncodedColumn.of(extra).test(bool)[self.is_data]
        if free_text:
            # In "S1,Doe, Jane," the surplus cell is blank, and nothing else would show that the name is split.
            long |= lengths > max(len(sheet.header), np.bincount(lengths).argmax())
        self.refuse(
            long, f"there are more cells than the header's {width}. Put a cell that holds the separator in quotes"
        )
        short = lengths <= max((self.places[name] for name in needed), default=0)
        if width > 1 and lengths.min() == 1:
            # A lone id may be a row whose blank cells were left off. A lone sentence is not.
            is_sentence = EncodedColumn.of(sheet.columns[0]).test(lambda cell: any(sign in cell for sign in " ,;\t|"))
            short |= (lengths == 1) & is_sentence[self.is_data]
        self.refuse(short, f"there are fewer cells than the header's {width}. Is the line cut short, or a footer?")
        self.misshapen = long | short

    def _is_total(self, first: EncodedColumn, row: int) -> bool:
        others = [
            column.values[column.codes[row]]
            for name, column in self.columns.items()
            if self.places[name] > min(self.places.values())
        ]
        is_named = cells.fold_name(first.values[first.codes[row]]) in (
            "total",
            "totals",
            "grandtotal",
            "summe",
            "gesamt",
        )
        return is_named and all(not cell or cells.decimal(cell) for cell in others)


def problem_in(
    sheet: Sheet, rows: list[int], cause: str, column: str = "", value: str = "", unmapped: str = ""
) -> Problem:
    listed = rows[: UNMAPPED_ROWS_LISTED if unmapped else MAX_ROWS_LISTED]
    return Problem(cause, sheet.name, listed, len(rows) - len(listed), sheet.unit, column, value[:300], unmapped)
