"""The caseload as a spreadsheet."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.audit import log
from recommendations.advising.casework.caseload.listing import Filters, ordered_ids, rows_of
from recommendations.advising.casework.models import Summary
from recommendations.advising.people.access import Viewer
from recommendations.advising.spreadsheet_downloads import FORMATS, download
from recommendations.engine.errors import InputError

_BATCH = 5000


def export(viewer: Viewer, filters: Filters, file_format: str) -> HttpResponse:
    """Every matching student, not one page of them. It is entered in the audit log."""
    if file_format not in FORMATS:
        raise InputError(_("Choose CSV or XLSX."))
    student_ids = list(ordered_ids(viewer, filters))
    log.record(viewer, f"caseload export ({file_format})", student_ids)
    return download(f"students-{timezone.localdate()}", {_("Students"): _table(student_ids)}, file_format)


def _table(student_ids: list[str]) -> Iterator[list[Any]]:
    yield [
        *(_("Student id"), _("Name"), _("E-mail"), _("Programme"), _("Cohort"), _("Status"), _("Semester")),
        *(_("Credits"), _("Risk (per cent)"), _("Flags"), _("Assigned to")),
        *(_("Average"), _("Standing"), _("Credits missing"), _("Expected graduation")),
    ]
    on_leave, status = _("On leave"), {True: _("Current"), False: _("Left or graduated"), None: ""}
    standings = {standing.value: str(standing.label) for standing in Summary.Standing}
    for start in range(0, len(student_ids), _BATCH):
        for row in rows_of(student_ids[start : start + _BATCH]):
            yield [
                *(row["student_id"], row["name"], row["email"], row["main_programme"] or row["programme"]),
                *(row["cohort"], on_leave if row["on_leave"] else status[row["current"]]),
                row["semester"] if row["current"] else None,
                _plain(row["credits"]),
                *(row["risk"], " | ".join(flag.sentence for flag in row["flags"]), row["advisor"]),
                *(row["average"], standings.get(row["standing"])),
                *(_plain(row["credits_missing"]) if row["current"] else None, row["expected_graduation"]),
            ]


def _plain(credits: float | None) -> float | None:
    """So that a CSV file says 24 and not 24.0."""
    return int(credits) if credits is not None and credits.is_integer() else credits
