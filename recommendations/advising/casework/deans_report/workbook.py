"""The dean's report as a workbook. It has every programme's cohorts, where the page has the newest."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.deans_report.cohorts import CohortRow
from recommendations.advising.casework.deans_report.report import Report
from recommendations.advising.spreadsheet_downloads import download


def workbook(report: Report) -> HttpResponse:
    sheets: dict[str, Iterable[list[Any]]] = {
        _("Cohorts"): _cohorts(report),
        _("Blocking courses"): [
            [_("Course id"), _("Course"), _("Students")],
            *([row["course_id"], row["title"], row["students"]] for row in report.blockers),
        ],
        _("Demand against seats"): [
            [_("Course id"), _("Course"), _("Expected"), _("At least"), _("At most"), _("Seats")],
            *([row.course_id, row.title, round(row.expected), row.low, row.high, row.seats] for row in report.demand),
        ],
        _("Reach"): _reach(report),
    }
    return download(f"deans-report-{timezone.localdate()}", sheets, "xlsx")


def _cohorts(report: Report) -> Iterator[list[Any]]:
    followed = max((len(row.stayed) for row in report.cohorts), default=0)
    measures = [
        *(_("Stayed to semester %(number)d") % {"number": number + 2} for number in range(followed)),
        *(_("Graduated within the plan’s length"), _("Graduated within 1.5 times the length")),
    ]
    yield [
        *(_("Programme"), _("Cohort"), _("Students"), _("Length of the plan"), _("Length is assumed")),
        *(heading for measure in measures for heading in (measure, f"{measure} (%)")),
        _("Median semesters to degree"),
    ]

    def lines(name: str, rows: list[CohortRow], is_assumed: bool = False) -> Iterator[list[Any]]:
        for row in rows:
            stayed = [*row.stayed, *[None] * (followed - len(row.stayed))]
            counts = [*stayed, row.graduated_on_time, row.graduated_in_extra_time]
            yield [
                *(name, row.cohort, row.students, row.plan_semesters, _("Yes") if is_assumed else None),
                *(cell for count in counts for cell in (count, _percent(count, row.students))),
                row.median_semesters,
            ]

    yield from lines(_("All programmes"), report.cohorts, any(one.length_is_assumed for one in report.programmes))
    for one in report.programmes:
        yield from lines(one.programme or _("No programme"), one.cohorts, one.length_is_assumed)
    yield from lines(_("Smaller groups together"), report.pooled_cohorts)


def _reach(report: Report) -> Iterator[list[Any]]:
    yield [_("Programme"), _("Students flagged"), _("Reached"), _("Reached") + " (%)"]
    named = [(row.programme or _("No programme"), row) for row in report.reach_by_programme]
    for name, row in [(_("All programmes"), report.reach), *named, (_("Smaller groups together"), report.pooled_reach)]:
        if row:
            yield [name, row.flagged, row.reached, _percent(row.reached, row.flagged)]


def _percent(count: int | None, whole: int) -> float | None:
    return None if count is None else round(100 * count / whole, 1)
