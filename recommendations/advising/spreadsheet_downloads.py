"""Tables as a CSV file or a workbook to download, in which people's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

import xlsxwriter
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from recommendations import spreadsheets

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# Columns are as wide as their first rows need, in characters, up to a limit.
_ROWS_MEASURED, _WIDEST = 200, 80


def download(name: str, sheets: Mapping[str, Iterable[list[Any]]], file_format: str) -> HttpResponse:
    """`name` has no extension. Each sheet starts with its headings, and a cell is text, a number or None.

    A CSV file holds the first sheet only.
    """
    data = _csv(next(iter(sheets.values()))) if file_format == "csv" else _xlsx(sheets)
    disposition = content_disposition_header(True, f"{name}.{file_format}")
    return HttpResponse(data, FORMATS[file_format], headers={"Content-Disposition": disposition})


def _csv(table: Iterable[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [spreadsheets.escape(cell) if isinstance(cell, str) else cell for cell in row] for row in table
    )
    # Excel reads a file as UTF-8 only if it starts with the byte order mark.
    return text.getvalue().encode("utf-8-sig")


def _xlsx(sheets: Mapping[str, Iterable[list[Any]]]) -> bytes:
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        for title, table in sheets.items():
            # Excel allows neither these characters nor more than 31 in a sheet's name.
            sheet, rows = book.add_worksheet(re.sub(r"[][:*?/\\']", " ", title)[:31]), list(table)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            for column, cells in enumerate(zip_longest(*rows[:_ROWS_MEASURED])):
                sheet.set_column(column, column, min(max(len(str(cell)) for cell in cells) + 2, _WIDEST))
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    # The general `write` would take text such as "{=1+1}" for a formula.
                    if cell not in (None, ""):
                        (sheet.write_string if isinstance(cell, str) else sheet.write_number)(number, column, cell)
    return data.getvalue()
