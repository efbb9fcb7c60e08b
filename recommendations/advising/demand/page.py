"""The demand page. Programme advisors get it in Moodle's frame, and the registrar in the admin."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, QueryDict
from django.utils.translation import gettext as _

from courserec_common.spelling import fold
from recommendations.advising import spreadsheet_downloads
from recommendations.advising.audit import log
from recommendations.advising.demand import accuracy, report
from recommendations.records.models import Student
from recommendations.runs.models import Run
from recommendations.runs.published import current_run

COURSES_PER_PAGE, STUDENTS_PER_PAGE = 15, 100


def context_for(query: QueryDict, programme: str, reader: log.Actor, students: QuerySet[Student]) -> dict[str, Any]:
    """`show` in the query picks the part of the page. `students` are those whom the reader may see by name."""
    run, show = current_run(), query.get("show", "seats")
    if run is None or not run.demand.exists():
        return {"programme": programme}
    context: dict[str, Any] = {"programme": programme, "term": run.term, "show": show}
    if show == "pairs":
        return context | {"pairs": report.pairs_of(run, programme)}
    if show == "past":
        return context | {"past": accuracy.past_forecasts()}
    rows = report.courses_of(run, programme)
    if show == "students":
        if not (course := next((row for row in rows if row.course_id == query.get("course")), None)):
            raise Http404
        needing = report.students_needing(run, course.course_id, students, programme)
        page = Paginator(needing, STUDENTS_PER_PAGE).get_page(query.get("page"))
        log.record(reader, "students who need a course", [student.pk for student in page])
        return context | {"course": course, "page": page}
    if show == "needed":
        rows = sorted((row for row in rows if row.needed_by), key=lambda row: -row.needed_by)
    if search := fold(query.get("q", "").strip()):
        rows = [row for row in rows if search in fold(f"{row.title} {row.course_id}")]
    courses = Paginator(rows, COURSES_PER_PAGE).get_page(query.get("page"))
    return context | {"page": courses, "rows": report.with_registrations(run, list(courses))}


def download(programme: str, query: QueryDict) -> HttpResponse:
    """A CSV file holds one table: the pairs where they are shown, and otherwise the courses."""
    run, file_format = current_run(), query.get("download", "")
    if run is None or file_format not in spreadsheet_downloads.FORMATS:
        raise Http404
    is_workbook, shows_pairs = file_format != "csv", query.get("show") == "pairs"
    sheets = {}
    if is_workbook or not shows_pairs:
        sheets[_("Courses")] = _course_sheet(run, programme)
    if is_workbook or shows_pairs:
        sheets[_("Pairs")] = _pair_sheet(run, programme)
    return spreadsheet_downloads.download("demand", sheets, file_format)


def _course_sheet(run: Run, programme: str) -> list[list[Any]]:
    headings = [_("Term"), _("Course"), _("Title"), _("Expected"), _("Low"), _("High"), _("Seats"), _("Registered")]
    headings += [_("Expected from this programme") if programme else _("Expected from all programmes")]
    rows = report.with_registrations(run, report.courses_of(run, programme))
    return [
        [*headings, _("Need it now")],
        *(
            [
                *(run.term, row.course_id, row.title, row.expected, row.low, row.high, row.seats, row.registered),
                *(row.expected_in_programme, row.needed_by),
            ]
            for row in rows
        ),
    ]


def _pair_sheet(run: Run, programme: str) -> list[list[Any]]:
    headings = [
        _("Course"),
        _("Title"),
        _("Course"),
        _("Title"),
        _("Need both now"),
        _("Expected in both"),
        _("Timetable"),
    ]
    return [
        headings,
        *(
            [
                *(pair.first_id, pair.first_title, pair.second_id, pair.second_title),
                *(pair.needed_by, pair.expected, _("They clash") if pair.clashes else ""),
            ]
            for pair in report.pairs_of(run, programme)
        ),
    ]
