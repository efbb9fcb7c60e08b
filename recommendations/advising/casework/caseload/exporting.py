"""The caseload as a spreadsheet, in which people's text stays text."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import xlsxwriter
from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from recommendations import spreadsheets
from recommendations.advising.audit import log
from recommendations.advising.casework.caseload.listing import Filters, ordered_ids, rows_of
from recommendations.advising.people.access import Viewer
from recommendations.engine.errors import InputError

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_BATCH = 5000


def export(viewer: Viewer, filters: Filters, file_format: str) -> HttpResponse:
    """Every matching student, not one page of them. It is entered in the audit log."""
    if file_format not in FORMATS:
        raise InputError(_("Choose CSV or XLSX."))
    student_ids = list(ordered_ids(viewer, filters))
    log.record(viewer, f"caseload export ({file_format})", student_ids)
    data = (_csv if file_format == "csv" else _xlsx)(_table(student_ids))
    disposition = content_disposition_header(True, f"students-{timezone.localdate()}.{file_format}")
    return HttpResponse(data, FORMATS[file_format], headers={"Content-Disposition": disposition})


def _table(student_ids: list[str]) -> Iterator[list[Any]]:
    yield [
        *(_("Student id"), _("Name"), _("E-mail"), _("Programme"), _("Cohort"), _("Status"), _("Semester")),
        *(_("Credits"), _("Risk (per cent)"), _("Flags"), _("Assigned to")),
    ]
    on_leave, status = _("On leave"), {True: _("Current"), False: _("Left or graduated"), None: ""}
    for start in range(0, len(student_ids), _BATCH):
        for row in rows_of(student_ids[start : start + _BATCH]):
            credits = row["credits"]
            yield [
                *(row["student_id"], row["name"], row["email"], row["main_programme"] or row["programme"]),
                *(row["cohort"], on_leave if row["on_leave"] else status[row["current"]]),
                row["semester"] if row["current"] else None,
                int(credits) if credits is not None and credits.is_integer() else credits,
                *(row["risk"], " | ".join(flag.sentence for flag in row["flags"]), row["advisor"]),
            ]


def _csv(table: Iterator[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [spreadsheets.escape(cell) if isinstance(cell, str) else cell for cell in row] for row in table
    )
    # Excel reads a file as UTF-8 only if it starts with the byte order mark.
    return text.getvalue().encode("utf-8-sig")


def _xlsx(table: Iterator[list[Any]]) -> bytes:
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for first, last, width in ((0, 0, 12), (1, 3, 28), (4, 8, 14), (9, 9, 80), (10, 10, 24)):
            sheet.set_column(first, last, width)
        for number, row in enumerate(table):
            for column, cell in enumerate(row):
                # The general `write` would take text such as "{=1+1}" for a formula.
                if cell not in (None, ""):
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(number, column, cell)
    return data.getvalue()
