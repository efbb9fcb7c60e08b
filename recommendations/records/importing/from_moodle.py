"""Turns Moodle's gradebook exports and report downloads into records."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pandas as pd
from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import MOODLE, Cell
from recommendations.engine.terms import Term
from recommendations.engine.vocabulary import Status
from recommendations.records.files import cells, moodle_layout, times
from recommendations.records.files.checking import DERIVED, ENROLMENT
from recommendations.records.files.columns import Rows
from recommendations.records.files.problems import Problem, quoted, some
from recommendations.records.files.reading import Reading, summary
from recommendations.records.files.recognising import Match
from recommendations.records.files.sheets import Sheet
from recommendations.records.files.spelling import Spelling
from recommendations.records.importing.current import Current
from recommendations.records.importing.moodle_people import People
from recommendations.records.importing.moodle_totals import Totals
from recommendations.records.importing.options import Options
from recommendations.records.moodle.course_codes import CourseFinder
from recommendations.records.moodle.grading import UNKNOWN, Result
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.term_finder import TermFinder

# A term that began less than this long ago may still be running, unless a later one has begun.
LONGEST_TERM = timedelta(days=183)
_ACTIVE = ("", "active", "aktiv")
_INACTIVE = ("suspended", "not current", "gesperrt", "inaktiv", "nicht aktuell")
Row = dict[str, str]


def add_records(reading: Reading, scale: GradeScale, current: Current, options: Options) -> None:
    sheet, *others = reading.from_moodle
    if others:
        raise InputError("Import one download from Moodle at a time: each needs its own course and maximum.")
    reading.tables = {}
    download = Download(sheet, reading, scale, current, options)
    reading.files.append(summary(Match(sheet, "records from Moodle", download.places)))
    if lacking := list(download.lacks()):
        reading.findings.problems += [Problem(cause, sheet.name, unmapped="moodle") for cause in lacking]
        return
    frame = pd.DataFrame(download.records(), columns=[*ENROLMENT, "grade", "status"], dtype="str")
    reading.tables = {"records": frame.assign(record_source=MOODLE, **{DERIVED: False})}


class Download:
    def __init__(self, sheet: Sheet, reading: Reading, scale: GradeScale, current: Current, options: Options) -> None:
        self.sheet, self.findings, self.current, self.options = sheet, reading.findings, current, options
        self.site = Site.load()
        self.terms = [Term(*row) for row in current.tables["terms"].drop(columns="pk").itertuples(index=False)]
        meanings = [moodle_layout.meaning(heading) for heading in sheet.header]
        self.places = {meaning: meanings.index(meaning) for meaning in meanings if meaning}
        self.is_report = bool({"course_number", "course_name"} & set(self.places))
        self.people = People(sheet.header, current, options, self.site)
        self.totals = Totals(sheet.header, self.site.grading(scale), options.total_column, options.totals == "complete")
        self.places |= self.people.places | self.totals.places

    def lacks(self) -> Iterator[str]:
        """What the administrator has yet to say."""
        yield from filter(None, (self.people.lacks, self.totals.lacks))
        if not self.is_report:
            missing = [name for name in ("course", "term") if not getattr(self.options, name)]
            if missing:
                flags = ", ".join(f"--{name}" for name in missing)
                yield f"a gradebook export does not name its {' or '.join(missing)}. Say which it is ({flags})"
        if self.options.maximum is not None and not 0 < self.options.maximum < float("inf"):
            yield "the maximum must be a number above 0"

    def records(self) -> list[tuple[str, ...]]:
        rows = Rows(self.sheet, self.findings, self.places)
        rows.check_shape(list(self.places), free_text=True)
        rows.convert("person", self.people.read)
        table = pd.DataFrame({name: column.series() for name, column in rows.columns.items()})[~rows.refused]
        by_course: dict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
        for position, row in table.to_dict("index").items():
            by_course[row.get("course_name", ""), row.get("course_number", "")][position] = row
        results: dict[tuple[str, str, str], set[Result]] = defaultdict(set)
        passed_over: Counter[str] = Counter()
        for (course, term), maximum, own in self._placed(by_course):
            running = self._is_running(term, next(iter(own.values())))
            taking = {}
            for position, row in own.items():
                if reason := self._why_not(row):
                    passed_over[reason] += 1
                else:
                    taking[position] = row
            for position, student in self.people.link(taking, passed_over).items():
                try:
                    result = Result("", Status.IN_PROGRESS) if running else self.totals.result(own[position], maximum)
                    results[student, term, course].add(result)
                except InputError as error:
                    name, cause = self.totals.deciding, str(error)
                    if isinstance(error, Totals.Unanswered):
                        self.findings.add(Problem(cause, self.sheet.name, unmapped="moodle"))
                        return []
                    rows.refuse(np.array([position]), cause, name, own[position][name])
        notes = [f"rows {reason}, passed over: {count:,}." for reason, count in passed_over.items()]
        notes += self.people.notes() + self.totals.notes()
        if differing := sum(len(found) > 1 for found in results.values()):
            notes.append(f"students with different totals for one course, whose result is unknown: {differing:,}.")
        self.findings.notes += [f"{self.sheet.name}: {note}" for note in notes]
        return [(*key, *map(str, found.pop() if len(found) == 1 else UNKNOWN)) for key, found in results.items()]

    def _placed(
        self, by_course: dict[tuple[str, str], dict[int, Row]]
    ) -> Iterator[tuple[tuple[str, str], float | None, dict[int, Row]]]:
        """Each Moodle course's catalogue course and term, its maximum and its rows."""
        options, names = self.options, self.current.known.names
        listed = some([quoted(name or number) for name, number in by_course])
        if options.moodle_course:
            wanted = cells.fold(options.moodle_course)
            by_course = {labels: own for labels, own in by_course.items() if wanted in map(cells.fold, labels)}
            if not by_course:
                raise InputError(f"{self.sheet.name} has no course {quoted(options.moodle_course)}, but {listed}.")
        if options.course and len(by_course) > 1:
            raise InputError(f"{self.sheet.name} has several courses: {listed}. Name one of them (--moodle-course).")
        course, term = (
            Spelling(names[Cell(kind)]).of(cells.code(cells.clean(getattr(options, kind))))
            for kind in ("course", "term")
        )
        catalogue = CourseFinder(names[Cell.COURSE], self.site.pattern, grows=False)
        finder = TermFinder(self.terms, self.site.pattern, self.site.category_first)
        synced = {course.short_name: course for course in MoodleCourse.objects.filter(listed=True)}
        unmapped = []
        for (name, number), own in by_course.items():
            moodle = synced.get(name) or MoodleCourse(short_name=name, id_number=number, starts_at=_start(own))
            own_term, why_no_term = (term, "") if term else finder.find(moodle)
            own_course, why_no_course = (course, "") if course else catalogue.find(moodle, own_term)
            if moodle.mapped or moodle.proposed_course:
                # The sync's mapping holds even after a teacher has renamed the course.
                own_course, own_term = course or moodle.course_code, term or moodle.term_name
                why_no_term = why_no_course = "its new mapping waits to be confirmed"
            if own_term and own_course and (course or not moodle.ignored):
                yield (own_course, own_term), options.maximum or moodle.maximum, own
            else:
                why = "it is ignored" if moodle.ignored else why_no_term if own_course else why_no_course
                unmapped.append(f"{quoted(name or number)} ({why})")
        if unmapped and len(unmapped) == len(by_course):
            cause = f"no course could be placed: {some(unmapped)}. Give its course and term (--course, --term)"
            self.findings.add(Problem(cause, self.sheet.name, unmapped="moodle"))
        elif unmapped:
            self.findings.notes.append(f"{self.sheet.name}: unmapped courses are passed over: {some(unmapped, 100)}.")

    def _why_not(self, row: Row) -> str:
        roles = {cells.fold(role) for role in self.site.student_roles.split(",")} | {"teilnehmer/in"}
        if "role" in row and cells.fold(row["role"]) not in roles:
            return "that are not a student's"
        status = cells.fold(row.get("status", ""))
        if status not in _ACTIVE + _INACTIVE:
            raise InputError(
                f"{self.sheet.name}: the enrolment status {quoted(status)} is not known. Download it in English."
            )
        is_suspended = cells.fold(row.get("suspended", "")) not in ("", "no", "nein")
        return "of suspended or ended enrolments" if status in _INACTIVE or is_suspended else ""

    def _is_running(self, term: str, row: Row) -> bool:
        """A running total is no result. Where the dates leave that open, the administrator must say."""
        if self.options.totals or self.site.closed_terms.filter(pk=term).exists():
            return self.options.totals == "running"
        day = timezone.localdate()
        with suppress(ValueError, OverflowError, OSError):
            day = datetime.fromtimestamp(float(row.get("downloaded", "")), UTC).date()
        starts: dict[str, date] = {known.name: known.starts_on for known in self.terms if known.starts_on}
        start = starts.get(term) or ((began := _start({0: row})) and began.date())
        if start and day < start + LONGEST_TERM and not any(start < other <= day for other in starts.values()):
            problem = Problem(
                f"{quoted(term)} may not have ended when the file was downloaded. Say whether its totals are final "
                "(--totals final) or still running (--totals running)",
                self.sheet.name,
                unmapped="moodle",
            )
            if problem not in self.findings.problems:
                self.findings.add(problem)
        return False


def _start(rows: dict[int, Row]) -> datetime | None:
    """A report writes the date in its reader's language."""
    with suppress(InputError):
        if day := times.day(next(iter(rows.values())).get("course_start", "")):
            return timezone.make_aware(datetime.combine(day, time()))
    return None
