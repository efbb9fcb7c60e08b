"""Turns a text file, or a sheet of a workbook, into a header and columns of text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice, zip_longest
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from recommendations.engine.errors import InputError
from recommendations.records.files import cells, limits, workbook_trial
from recommendations.records.files.known import StoredWords
from recommendations.records.files.problems import Unmapped, quoted
from recommendations.records.files.sources import Source

SEPARATORS = ",;\t|:"
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_LATIN = ["Windows-1252", "Windows-1250", "Windows-1254"]
_BATCH = 20_000
# Whether a cell is the heading of a known column.
IsHeading = Callable[[str], bool]
# The default is 128 kB, and the setting belongs to the whole process.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass
class Sheet:
    """The rows below the header. `rows` are their numbers in the file, and `lengths` their numbers of cells."""

    name: str
    header: list[str]
    header_row: int
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    lengths: np.ndarray
    # Blank for a workbook.
    encoding: str = ""
    # The columns in which a workbook holds numbers, whose trailing zeros it does not keep.
    numeric: set[int] = field(default_factory=set)

    @property
    def unit(self) -> str:
        return "line" if self.encoding else "row"

    def first_rows(self, count: int) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:count].to_pylist() for column in self.columns), strict=True)]


@dataclass
class TextFile:
    source: Source
    hidden = False

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def title(self) -> str:
        return self.source.stem

    def read(self, is_heading: IsHeading, encoding: str = "", stored_words: StoredWords = set) -> Sheet:
        lines = max(map(self.source.content.count, b"\n\r"))
        limits.check_count(self.name, lines, limits.MAX_ROWS, "rows")
        data, encoding = as_utf8(self.source, encoding, stored_words)
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        stream = io.BytesIO(data)
        top = list(islice(self._lines(stream), limits.HEADER_ROWS))
        if re.match(r"\s*<(!doctype|html|table|\?xml)", "".join(top), re.IGNORECASE):
            raise InputError(f"{self.name} is a web page or XML, not a table. Save it as CSV, XLSX or ODS.")
        candidates = [(n, s, *_first_row(top[n:], s)) for n in range(len(top)) for s in SEPARATORS]
        if not candidates:
            return _collected(self.name, [], 1, [], encoding)
        usual = {s: _usual_row([row for _, own, row, _ in candidates if own == s]) for s in SEPARATORS}
        start, separator, header, height = max(candidates, key=lambda c: _header_score(c[2], usual[c[1]], is_heading))
        limits.check_count(self.name, len(header), limits.MAX_COLUMNS, "columns")
        limits.check_count(self.name, lines * len(header), limits.MAX_CELLS, "cells")
        stream.seek(len("".join(top[: start + height]).encode()))
        first = start + height + 1
        if columns := _plain_columns(data, stream.tell(), separator, len(header)):
            rows = np.arange(first, first + len(columns[0]))
            return Sheet(self.name, header, start + 1, columns, rows, np.full(len(rows), len(header)), encoding)
        return _collected(self.name, header, start + 1, self._rows(stream, separator, first), encoding)

    def _lines(self, stream: io.BytesIO) -> Iterator[str]:
        for line in stream:
            if len(line) > limits.MAX_LINE_BYTES:
                limits.check_size(f"A line of {self.name}", len(line), limits.MAX_LINE_BYTES)
            yield line.decode()

    def _rows(self, stream: io.BytesIO, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
        # Spaces after a closing quotation mark do no harm, and would trip the check for marks that are left open.
        padded = re.compile(f'" +(?={re.escape(separator)}|$)')
        lines = (padded.sub('"', line) if '" ' in line and '"" ' not in line else line for line in self._lines(stream))
        reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), first
        try:
            for row in reader:
                yield number, row
                number = first + reader.line_num
        except csv.Error:
            cause = "a quotation mark is left open or stands inside a cell, or a cell is far too long"
            raise InputError(f"{self.name}, line {number}: {cause}.") from None


@dataclass
class Worksheet:
    source: Source
    title: str
    hidden: bool
    book: CalamineWorkbook

    @property
    def name(self) -> str:
        return f"{self.source.name}, sheet {self.title}" if len(self.book.sheet_names) > 1 else self.source.name

    def read(self, is_heading: IsHeading, encoding: str = "", stored_words: StoredWords = set) -> Sheet:
        try:
            sheet = self.book.get_sheet_by_name(self.title, load_merged_cells=False)
        except CalamineError as error:
            raise InputError(f"{self.name} cannot be read: {error}.") from None
        limits.check_count(self.name, sheet.width, limits.MAX_COLUMNS, "columns")
        limits.check_count(self.name, sheet.width * sheet.height, limits.MAX_SHEET_CELLS, "cells")
        numeric: set[int] = set()
        rows = _filled_rows(sheet, numeric)
        top = list(islice(rows, limits.HEADER_ROWS))
        if not top:
            return _collected(self.name, [], 1, [])
        usual = _usual_row([row for _, row in top])
        start = max(range(len(top)), key=lambda place: _header_score(top[place][1], usual, is_heading))
        body = (row for part in (top[start + 1 :], rows) for row in part)
        found = _collected(self.name, top[start][1], top[start][0], body)
        found.numeric = numeric
        return found


Grid = TextFile | Worksheet


def grids(source: Source) -> list[Grid]:
    if not source.is_workbook:
        return [TextFile(source)]
    if not workbook_trial.fits_in_memory(source.content, source.unpacked_bytes):
        raise InputError(
            f"{source.name} would take far more memory than a table of its size. Delete any stray cell far below or "
            "beside the table (Ctrl+End finds it) and any very long text that many cells repeat, or save it as CSV."
        )
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
    except CalamineError as error:
        raise InputError(f"{source.name} cannot be read as a workbook: {error}.") from None
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [Worksheet(source, sheet.name, sheet.visible != SheetVisibleEnum.Visible, book) for sheet in sheets]


def as_utf8(source: Source, stated: str = "", stored_words: StoredWords = set) -> tuple[bytes, str]:
    """The text and its encoding. `stated` is the encoding that the institution's files have unless they are Unicode."""
    detected = chardet.detect(
        source.content,
        max_bytes=max(len(source.content), 1),
        prefer_superset=True,
        include_encodings=[*_UNICODE, stated] if stated else None,
        exclude_encodings=["utf-7", "hz"],
        no_match_encoding=stated or "cp1252",
    )
    if not (encoding := detected["encoding"]):
        raise InputError(f"{source.name} is not text: it holds control characters. Save it as CSV, XLSX or ODS.")
    try:
        text = source.content.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = source.content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source.name}, line {line}: the text is not {encoding} like the rest. Save it as UTF-8."
        ) from None
    if text == source.content:
        # Plain ASCII is reported as Windows-1252, which would look like a wrong guess.
        return text, "utf-8"
    is_sure = stated or detected["confidence"] >= chardet.MINIMUM_THRESHOLD
    if is_sure or _guess_is_safe(source.content, encoding, stored_words):
        return text, encoding
    raise Unmapped(_encoding_question(source.name, text.decode(), encoding), "encoding")


def _guess_is_safe(content: bytes, guess: str, stored_words: StoredWords) -> bool:
    """The library is unsure of most tables, since ids and numbers are in no language.

    Its guess will still do if the usual encodings all give the same letters, or if it gives words that are stored
    already, as it does for a file that is imported every night.
    """
    agreed = set.intersection(*(cells.accented_words(content.decode(other, "replace")) for other in _LATIN))
    doubtful = cells.accented_words(content.decode(guess)) - agreed
    return not doubtful or len(doubtful & stored_words()) > len(doubtful) / 2


def _encoding_question(name: str, text: str, guess: str) -> str:
    start = next((place for place, character in enumerate(text) if not character.isascii()), 0)
    line, cell = text.count("\n", 0, start) + 1, re.split(r"[,;\t\r\n]", text[:start][-40:])[-1]
    cell += re.split(r"[,;\t\r\n]", text[start : start + 40])[0]
    return (
        f"{name}, line {line}: the file is not Unicode, and its encoding cannot be told for sure. As {guess.lower()} it "
        f"has {quoted(cell)}. Save it as UTF-8, or state the right encoding once: in the upload's preview, with "
        f'--encoding, or in institution.toml as encoding = "{guess.lower()}"'
    )


def _header_score(row: list[str], usual: list[str], is_heading: IsHeading) -> tuple[int, bool, int]:
    """The header is the first row with the most known names or, where none is known, the first of the fullest.

    A single known name counts only in a row as full as the usual one, and not in a title such as "Term: Fall 2024".
    """
    known, filled = sum(map(is_heading, row[: limits.MAX_COLUMNS])), _filled(row)
    if known > 1:
        return known, True, 0
    fits = filled >= _filled(usual) and (len(usual) > 1 or len(row) != 2)
    return known * fits, fits and filled > 1 and len(row) == len(usual), filled


def _usual_row(rows: list[list[str]]) -> list[str]:
    rows = sorted(filter(_filled, rows), key=lambda row: (len(row), _filled(row)))
    return rows[len(rows) // 2] if rows else []


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that the lines start with, and how many lines it takes."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return [], 1


def _plain_columns(data: bytes, start: int, separator: str, width: int) -> list[pa.ChunkedArray]:
    """The columns of a table without quotes or ragged rows, ten times faster than `csv`. Nothing for any other."""
    if not width or data.find(b'"', start) >= 0:
        return []
    names = [str(number) for number in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        return []


def _collected(
    name: str, header: list[str], header_row: int, rows: Iterable[tuple[int, list[str]]], encoding: str = ""
) -> Sheet:
    chunks: list[list[pa.Array]] = [[] for _ in header]
    numbers: list[int] = []
    lengths: list[int] = []
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        batch_numbers, batch_rows = zip(*batch, strict=True)
        width = max(len(chunks), *map(len, batch_rows))
        limits.check_count(name, width, limits.MAX_COLUMNS, "columns")
        limits.check_count(name, width * (len(numbers) + len(batch)), limits.MAX_CELLS, "cells")
        columns = list(zip_longest(*batch_rows, fillvalue=""))
        chunks += [[pa.repeat("", len(numbers))] for _ in columns[len(chunks) :]]
        for chunk, column in zip_longest(chunks, columns):
            chunk.append(pa.array(column, pa.string()) if column else pa.repeat("", len(batch)))
        numbers += batch_numbers
        lengths += map(len, batch_rows)
    arrays = [pa.chunked_array(chunk, pa.string()) for chunk in chunks]
    return Sheet(name, header, header_row, arrays, np.array(numbers, int), np.array(lengths, int), encoding)


def _filled_rows(sheet: CalamineSheet, numeric: set[int]) -> Iterator[tuple[int, list[str]]]:
    if not sheet.height:
        return
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, 1):
        texts = [cell if type(cell) is str else _cell_text(cell) for cell in row]
        if any(map(cells.clean, texts)):
            if len(numeric) < len(row):
                numeric.update(place for place, cell in enumerate(row) if type(cell) is float)
            yield number, texts


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        # As many digits as a spreadsheet keeps. Past them it shows 1.2E+17, which the check of ids knows.
        return f"{cell:.15G}"
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.value if isinstance(cell, CellError) else str(cell)
