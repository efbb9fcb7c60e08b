"""Works out what an import would do, without doing it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import LISTED_IN, MOODLE, Cell
from recommendations.records import rescaling
from recommendations.records.files import cells
from recommendations.records.files.problems import Findings, Problem, quoted, some
from recommendations.records.files.reading import Reading, read
from recommendations.records.files.report import Change, Report
from recommendations.records.files.sources import Source
from recommendations.records.files.words import Entry, Words
from recommendations.records.importing import from_moodle, precedence, quality, removal, safeguards
from recommendations.records.importing.comparing import Difference, compare, shown
from recommendations.records.importing.current import STORES, Current, named
from recommendations.records.importing.options import Options
from recommendations.records.importing.sections import named_as_stored, now_with_a_kind
from recommendations.records.pseudonyms import erased_students

ProgressCallback = Callable[[str, float], object]


@dataclass
class ImportPlan:
    report: Report
    removing: bool = False
    # The fields of the institution, and the mappings, that are new or differ.
    institution: dict[str, Any] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    # The old and the new one, if the grade scale changes.
    scales: tuple[GradeScale, GradeScale] | None = None
    differences: dict[str, Difference] = field(default_factory=dict)


def plan(sources: Sequence[Source], current: Current, options: Options, progress: ProgressCallback) -> ImportPlan:
    progress("Reading the files", 0.1)
    reading = read(sources, current.known, options.encoding, options.letters)
    # Arrow keeps freed memory for itself, and the steps from here on would need theirs on top of it.
    pa.default_memory_pool().release_unused()
    report = Report(reading.findings, reading.files, from_moodle=bool(reading.from_moodle))
    planned = ImportPlan(report, options.remove_missing)
    if reading.institution:
        _read_moodle_download(reading, reading.institution.scale, current, options)
        progress("Comparing with the stored records", 0.25)
        _compare(planned, reading, reading.institution.scale, current, options)
        progress("Checking the data's quality", 0.35)
        report.quality = quality.remarks(
            planned.differences, planned.removing, reading.institution, current, report.findings
        )
    report.student_ids = report.students_shown(
        {*current.known.names[Cell.STUDENT], *named(Cell.STUDENT, reading.tables)}
    )
    return planned


def _read_moodle_download(reading: Reading, scale: GradeScale, current: Current, options: Options) -> None:
    if reading.from_moodle:
        current.add_whole("students")
        from_moodle.add_records(reading, scale, current, options)
    elif not reading.findings.problems and (options.course or options.term or options.maximum or options.id_column):
        reading.findings.add(
            Problem("A course, term, maximum or id column is for Moodle's downloads, and this is none.")
        )


def _compare(planned: ImportPlan, reading: Reading, scale: GradeScale, current: Current, options: Options) -> None:
    report, old_scale = planned.report, current.institution.scale if current.institution else scale
    _settings(planned, reading, scale, current)
    given = _without_erased(_as_stored(reading.tables), report)
    if planned.removing or old_scale != scale:
        current.add_whole(*STORES)
    else:
        current.add_students(given, named(Cell.STUDENT, given) | _ignored_students(reading, current))
    if "sections" in given:
        given["sections"] = named_as_stored(given["sections"], current.tables["sections"], report.findings)
    differences = planned.differences = {
        name: compare(name, given[name], current.tables[name], old_scale == scale)
        if name in given
        else Difference.none(name, current.tables[name])
        for name in STORES
    }
    if "sections" in given:
        differences["sections"].drop(now_with_a_kind(differences["sections"].missing, given["sections"]))
    _add_named(differences, given, report.findings, current)
    if report.from_moodle or not report.is_clean:
        # A download is no full list, and a row that was refused is not a row that is missing.
        for difference in differences.values():
            difference.missing = difference.dropped = difference.missing[:0]
    else:
        _decide_removals(differences, given, reading, current, options)
    for name in () if options.clear_values or report.from_moodle else given:
        safeguards.check_cleared_values(differences[name], given[name], report.findings)
    summaries = [difference.summary(planned.removing) for difference in differences.values()]
    report.changes += [change for change in summaries if change.table in given or change.added or change.removable]
    if outranked := differences["records"].outranked:
        report.findings.notes.append(
            f"Rows that leave a stored result as it is, because it outranks them: {outranked:,}."
        )
    if old_scale != scale:
        _check_scale(planned, old_scale, scale, options)


def _ignored_students(reading: Reading, current: Current) -> set[str]:
    written = {cells.fold(student_id) for student_id, _term, _course in reading.ignored}
    return {stored for stored in current.known.names[Cell.STUDENT] if written and cells.fold(stored) in written}


def _decide_removals(
    differences: dict[str, Difference],
    given: dict[str, pd.DataFrame],
    reading: Reading,
    current: Current,
    options: Options,
) -> None:
    if reading.ignored:
        differences["records"].drop(precedence.are_withdrawn(differences["records"].missing, reading.ignored))
    removal.limit_to_removable(differences)
    if "appointments" in given:
        safeguards.end_appointments(differences["appointments"], given["appointments"], options, reading.findings)
    for name in given:
        differences[name].missing_elsewhere = current.removable_elsewhere(name)
    # A partial import removes nothing by choice, so it need not find out what is in use.
    if not current.is_partial:
        removal.keep_what_is_used(differences, given)


def _settings(planned: ImportPlan, reading: Reading, scale: GradeScale, current: Current) -> None:
    stored = current.institution
    planned.institution = {
        name: value for name, value in reading.settings.items() if not stored or getattr(stored, name) != value
    }
    if not stored:
        example = f"add grades from {scale.worst:g} (worst) to {scale.best:g} (best), passing at {scale.passing:g}"
        planned.report.changes.append(Change("institution", added=1, examples=[example]))
    elif planned.institution:
        edits = [
            f"change {name} {shown(getattr(stored, name))} → {shown(new)}" for name, new in planned.institution.items()
        ]
        planned.report.changes.append(Change("institution", changed=1, examples=edits))
    known = Words(current.known.entries).entries
    planned.entries = [
        new for key, new in reading.words.entries.items() if key not in known or known[key].ours != new.ours
    ]
    if planned.entries:
        changed = sum(entry.key in known for entry in planned.entries)
        examples = [f"read {quoted(entry.theirs)} as {entry.ours}" for entry in planned.entries]
        planned.report.changes.append(Change("mappings", len(examples) - changed, changed, examples=examples))


def _as_stored(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    if (rows := tables.get("advisors")) is None:
        return tables
    own = rows.drop(columns=["programme", "student_id"])
    # An advisor's name need only stand on one of their rows.
    advisors = own.mask(own == "").groupby("moodle_user_id", as_index=False).first().fillna("")
    return tables | {"advisors": advisors, "appointments": rows[STORES["appointments"].key]}


def _without_erased(tables: dict[str, pd.DataFrame], report: Report) -> dict[str, pd.DataFrame]:
    students = tables.get("students", pd.DataFrame())
    links = [
        dict(zip(students.student_id, students[c], strict=True)) if c in students else {}
        for c in ("moodle_user_id", "username")
    ]
    if not (erased := erased_students(named(Cell.STUDENT, tables), *links)):
        return tables
    kept = {
        name: rows[~rows.student_id.isin(erased)] if "student_id" in rows else rows for name, rows in tables.items()
    }
    count = sum(len(tables[name]) - len(kept[name]) for name in tables)
    for file in report.files:
        file.sample[:] = [row for row in file.sample if erased.isdisjoint(map(str.strip, row))]
    report.findings.notes.append(f"Rows of people who were erased, and are passed over: {count:,}.")
    return kept


def _add_named(
    differences: dict[str, Difference], given: dict[str, pd.DataFrame], findings: Findings, current: Current
) -> None:
    """Give a row to each student, term and course that the files name and nothing lists."""
    for kind, name in LISTED_IN.items():
        own, key = differences[name], STORES[name].key[0]
        if new := named(kind, given).difference(own.stored[key].tolist(), own.added[key].tolist()):
            model, fields = STORES[name].model, STORES[name].fields
            blank = {column: model._meta.get_field(fields[column]).get_default() for column in own.added}  # type: ignore[union-attr]
            rows = pd.DataFrame({column: [value] * len(new) for column, value in blank.items()}, dtype=object)
            own.added = pd.concat([own.added, rows.assign(**{key: sorted(new)})], ignore_index=True)
            if name in given or current.known.names[kind]:
                findings.notes.append(f"Not listed in {name}, and added with no details: {some(sorted(new))}.")


def _staying(difference: Difference, removing: bool) -> pd.DataFrame:
    """The stored grades that the files neither state again nor remove."""
    rows = difference.stored.loc[~difference.restated, ["grade", "record_source"]]
    return rows.drop(index=difference.removed(removing).index)


def _check_scale(planned: ImportPlan, old: GradeScale, new: GradeScale, options: Options) -> None:
    staying = pd.concat([_staying(planned.differences[name], planned.removing) for name in rescaling.GRADED])
    planned.scales = old, new
    converted = (staying.record_source == MOODLE) & (staying.grade != "") & rescaling.has_new_range(old, new)
    if converted.any():
        staying = staying[~converted]
        planned.report.findings.notes.append(
            f"Grades from Moodle that are converted to the new scale: {converted.sum():,}."
        )
    try:
        rescaling.check(old, new, staying.grade.value_counts().to_dict(), options.keep_grades)
    except rescaling.Unconfirmed as error:
        planned.report.findings.add(Problem(f"{error} (--keep-grades)", unmapped="keep_grades"))
    except InputError as error:
        planned.report.findings.add(Problem(str(error)))
