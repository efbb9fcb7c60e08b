"""Turns the cells of recognised sheets into checked tables."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.degrees.parsing import parse_rule
from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import LISTED_IN, NAMES, TABLES, TEXT, Cell, Column, Need
from recommendations.engine.vocabulary import Status, WaiverKind
from recommendations.records.files import cells, times
from recommendations.records.files.columns import EncodedColumn, Rows, problem_in
from recommendations.records.files.known import Known
from recommendations.records.files.problems import MAX_LISTED, Findings, Problem, quoted, some
from recommendations.records.files.readers import READERS, ROW_CHECKS, checked_rule
from recommendations.records.files.recognising import Match
from recommendations.records.files.spelling import Spelling
from recommendations.records.files.term_checks import TermColumn, check_terms
from recommendations.records.files.words import IGNORE, WORD_CELLS, Grades, Words

# An extra column of `records`: the file has no status column, and the grade is no mark that stands for a status.
DERIVED = "status_is_derived"
# What a record is of, whichever attempt it is.
ENROLMENT = ["student_id", "term", "course_id"]
_AUDIT_COLUMN = Column(Cell.LINE)
_FREE_TEXT = (Cell.LINE, Cell.PARAGRAPHS)
# The rows of one sheet, with the name of their table.
Part = tuple[str, Rows]


@dataclass
class CheckedTables:
    """Each table with the columns that its files have. Rows with a problem are left out."""

    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    # The student, term and course of each row whose status is "ignore", as the file writes them.
    ignored: set[tuple[str, ...]] = field(default_factory=set)


def checked_tables(
    matches: list[Match], words: Words, grades: Grades, known: Known, findings: Findings
) -> CheckedTables:
    checked = CheckedTables()
    parts = [(match.table, Rows(match.sheet, findings, match.places)) for match in matches]
    for table, rows in parts:
        if table == "records":
            checked.ignored |= _drop_ignored(rows, words)
        _convert(table, rows, words, grades)
    for cell in NAMES:
        _spell(cell, parts, known.names.get(cell, ()), findings)
    for table, rows in parts:
        if table == "rules" and "position" not in rows.columns:
            _number_rules(rows)
    _check_course_rules(parts, known, grades.scale)
    term_columns = [
        TermColumn(table, rows, name)
        for table, rows in parts
        for name in rows.places
        if _column(table, name).cell is Cell.TERM
    ]
    check_terms(term_columns, known.terms, known.term_sizes)
    for name in TABLES:
        if own := [rows for table, rows in parts if table == name]:
            checked.frames[name] = _joined(name, own, findings)
    return checked


def _column(table: str, name: str) -> Column:
    return TABLES[table].columns.get(name, _AUDIT_COLUMN)


def _drop_ignored(rows: Rows, words: Words) -> set[tuple[str, ...]]:
    """Rows that are no enrolment go before anything is checked, since they often lack a proper course or grade."""

    def means_ignore(cell: str) -> bool:
        return (words.meaning("statuses", cell) or words.meaning("marks", cell) or cells.fold(cell)) == IGNORE

    status = rows.columns.get("status", rows.blank())
    ignored = status.test(means_ignore) | (~status.test(bool) & rows.columns["grade"].test(means_ignore))
    if not ignored.any():
        return set()
    keys = set(zip(*(rows.columns[name].only(ignored).cells() for name in ENROLMENT), strict=True))
    rows.findings.notes.append(f"{rows.sheet.name}: rows whose status is “{IGNORE}”: {ignored.sum():,}.")
    rows.drop(ignored)
    return keys


def _convert(table: str, rows: Rows, words: Words, grades: Grades) -> None:
    declared = TABLES[table]
    rows.check_shape(declared.needed, free_text=any(column.cell in _FREE_TEXT for column in declared.columns.values()))
    if table == "courses":
        _pass_over_worded_levels(rows)
    written = dict(rows.columns)
    for name in written:
        column = _column(table, name)
        if column.need is Need.VALUE:
            rows.refuse(~written[name].test(bool) & ~rows.misshapen, "the cell is blank, and must have a value", name)
        if column.cell is not Cell.GRADE:
            rows.convert(name, _reader(column, written[name].values, words), "" if column.dtype == TEXT else None)
    for name in declared.key:
        # The files of a table that is replaced together may leave part of its key to the stored rows.
        if declared.columns[name].dtype == TEXT and name in (declared.replaced_together or declared.key):
            rows.columns.setdefault(name, rows.blank())
    for name in declared.columns_of(Cell.CHOICE):
        if declared.columns[name].export_only:
            rows.columns.setdefault(name, rows.blank())
    for name, values in rows.columns.items():
        if (default := _column(table, name).default) is not None:
            rows.columns[name] = values.map(partial(_or_default, default))
    _finish(table, rows, grades, written)
    if check := ROW_CHECKS.get(table):
        _check_each_row(rows, check, written)


def _pass_over_worded_levels(rows: Rows) -> None:
    """Many catalogues have a column `level` for words such as "undergraduate", which is not the format's."""
    levels = rows.columns.get("level", rows.blank()).values
    if any(levels) and not any(map(cells.decimal, levels)):
        rows.findings.notes.append(f"{rows.sheet.name}: the column level holds no number, and is passed over.")
        del rows.columns["level"], rows.places["level"]


def _reader(column: Column, values: list[str], words: Words) -> Callable[[str], Any]:
    if column.cell in WORD_CELLS:
        return partial(words.word, column)
    if column.cell is Cell.DAY:
        return partial(times.day, day_first=times.day_comes_first(values))
    return READERS[column.cell]


def _or_default(default: Any, value: Any) -> Any:
    return default if value in (None, "") else value


def _finish(table: str, rows: Rows, grades: Grades, written: Mapping[str, EncodedColumn]) -> None:
    """What is special about some tables. `written` has the cells as they were before they were converted."""
    columns = rows.columns
    if table == "records":
        _derive_statuses(rows, grades)
        undated = ~written["term"].test(bool) & ~columns["status"].test(Status.TRANSFER.__eq__) & ~rows.misshapen
        rows.refuse(undated, "the cell is blank, and must have a value unless the status is transfer", "term")
    elif TABLES[table].columns_of(Cell.GRADE):
        _read_grades(rows, grades, may_be_placeholder=np.True_)
    elif table == "courses" and "credits" in columns:
        ranges = columns["credits"].map(lambda pair: pair or (None, None))
        stated = columns.get("max_credits", rows.blank(None)).cells()
        most = [own or pair[1] for own, pair in zip(stated, ranges.cells(), strict=True)]
        columns |= {"credits": ranges.map(lambda pair: pair[0]), "max_credits": EncodedColumn.each(most)}
    elif table == "rules":
        rows.convert("rule", _readable_rule)
    elif table == "advisors":
        both_or_none = columns["programme"].test(bool) == columns["student_id"].test(bool)
        rows.refuse(both_or_none & ~rows.refused, "give either a programme or a student_id")
    elif table == "waivers":
        replaces = columns.setdefault("replaces", rows.blank()).test(bool)
        lacking = columns["kind"].test(WaiverKind.SUBSTITUTE.__eq__) & ~replaces
        rows.refuse(lacking & ~rows.refused, "a substitute must name the course that it replaces", "replaces")


def _check_each_row(rows: Rows, check: Callable[..., Any], written: Mapping[str, EncodedColumn]) -> None:
    faults: dict[tuple[str, str, str], list[int]] = {}
    for place, values in enumerate(zip(*(column.cells() for column in rows.columns.values()), strict=True)):
        if not rows.refused[place] and (fault := check(dict(zip(rows.columns, values, strict=True)))):
            name, cause = fault
            value = written[name].values[written[name].codes[place]] if name in written else ""
            faults.setdefault((cause, name, value), []).append(place)
    for (cause, name, value), places in faults.items():
        rows.refuse(np.array(places), cause, name, value)


def _read_grades(rows: Rows, grades: Grades, may_be_placeholder: Any) -> EncodedColumn:
    """Converts the `grade` column. Returns each row's grade together with the status that it implies."""
    codes, values = rows.columns["grade"]
    no_grade = rows.columns["grade"].test(grades.is_placeholder) & may_be_placeholder
    if no_grade.any():
        rows.columns["grade"] = EncodedColumn(np.where(no_grade, len(values), codes), [*values, ""])
    rows.convert("grade", grades.read, blank=("", ""))
    read = rows.columns["grade"]
    rows.columns["grade"] = read.map(lambda pair: pair[0])
    if rows.holds_numbers("grade"):
        rows.columns["grade"] = _with_even_decimals(rows.columns["grade"], grades.scale.letters)
    return read


def _derive_statuses(rows: Rows, grades: Grades) -> None:
    stated = rows.columns.get("status", rows.blank())
    # Beside a stated status, a placeholder such as "-" leaves nothing to guess.
    read = _read_grades(rows, grades, may_be_placeholder=stated.test(bool))
    implied = read.map(lambda pair: pair[1])
    codes = np.where(stated.test(bool), stated.codes + len(implied.values), implied.codes)
    derived = read.map(
        lambda pair: "status" not in rows.places and (pair == grades.read("") or grades.is_plain(pair[0]))
    )
    rows.columns |= {"status": EncodedColumn(codes, implied.values + stated.values), DERIVED: derived}


def _with_even_decimals(grades: EncodedColumn, letters: Collection[str]) -> EncodedColumn:
    """A workbook holds 2.0 as 2. Beside 1.7 it is meant as 2.0."""
    numbers = {grade for grade in grades.values if grade not in letters and cells.decimal(grade)}
    places = max((len(grade.partition(".")[2]) for grade in numbers), default=0)
    return grades.map(lambda grade: f"{float(grade):.{places}f}" if grade in numbers and places <= 2 else grade)


def _spell(kind: Cell, parts: list[Part], stored: Collection[str], findings: Findings) -> None:
    naming = [(table, rows, name) for table, rows in parts for name in rows.places if _column(table, name).cell is kind]
    used: Counter[str] = Counter()
    listed: set[str] = set()
    for table, rows, name in naming:
        codes, values = rows.columns[name]
        used.update(dict(zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True)))
        if table == LISTED_IN.get(kind):
            listed.update(filter(None, values))
    # Working out the spellings of all stored students takes long, and a file that has them right does not need it.
    if not naming or (kind is Cell.STUDENT and all(name in stored for name in used if name)):
        return
    spelling = Spelling(stored, listed, used)
    for table, rows, name in naming:
        rows.convert(name, partial(spelling.in_column, column=set(rows.columns[name].values)))
        for rule in TABLES[table].columns_of(Cell.COURSE_RULE) if kind is Cell.COURSE else ():
            if rule in rows.columns:
                rows.convert(rule, spelling.in_rule)
    if spelling.changed:
        changes = some([f"{quoted(old)} as {quoted(new)}" for old, new in sorted(spelling.changed.items())])
        findings.notes.append(
            f"Spellings of one {kind} that differ in letter case or a sign are read as one: {changes}."
        )


def _readable_rule(text: str) -> str:
    if text:
        parse_rule(text)
    return text


def _number_rules(rows: Rows) -> None:
    """In the order of the file, within each version of a programme. Its name must have one spelling by now."""
    versions = pd.DataFrame({name: rows.columns[name].series() for name in TABLES["rules"].replaced_together})
    rows.columns["position"] = EncodedColumn.each((versions.groupby(list(versions)).cumcount() + 1.0).tolist())


def _check_course_rules(parts: list[Part], known: Known, scale: GradeScale) -> None:
    course_ids = set(known.names.get(Cell.COURSE, ()))
    course_ids.update(*(rows.columns["course_id"].values for _table, rows in parts if "course_id" in rows.columns))
    for table, rows in parts:
        for name in rows.places.keys() & TABLES[table].columns_of(Cell.COURSE_RULE):
            rows.convert(name, partial(checked_rule, name, scale, course_ids))


def _joined(table: str, parts: list[Rows], findings: Findings) -> pd.DataFrame:
    if len({frozenset(rows.columns) for rows in parts}) > 1:
        names = " and ".join(rows.sheet.name for rows in parts)
        raise InputError(f"{names} all hold the {table} table, but with different columns. Import them one by one.")
    frames = [pd.DataFrame({name: column.series() for name, column in rows.columns.items()}) for rows in parts]
    frame = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    if (refused := np.concatenate([rows.refused for rows in parts])).any():
        frame = frame[~refused]
    key = [name for name in TABLES[table].key if name in frame]
    repeated = frame.duplicated(key)
    if repeated.any():
        twins = frame[frame.duplicated(key, keep=False)].drop(columns=DERIVED, errors="ignore")
        if "grade" in twins:
            twins["grade"] = twins.grade.map(
                {g: str(float(g)) if cells.decimal(g) else g for g in twins.grade.unique()}
            )
        versions = twins.drop_duplicates()
        _report_conflicts(frame.loc[versions.index[versions.duplicated(key, keep=False)]], key, parts, findings)
        if identical := len(twins) - len(versions):
            findings.notes.append(f"Rows of {table} that repeat another row, and count once: {identical:,}.")
        frame = frame[~repeated]
    return frame.reset_index(drop=True)


def _report_conflicts(versions: pd.DataFrame, key: list[str], parts: list[Rows], findings: Findings) -> None:
    """`versions` are rows that share a key and differ, under their positions in the joined parts."""
    part_of = np.repeat(np.arange(len(parts)), [len(rows.numbers) for rows in parts])
    numbers = np.concatenate([rows.numbers for rows in parts])
    groups = versions.groupby(key, sort=False, dropna=False).indices
    findings.unlisted += max(len(groups) - MAX_LISTED, 0)
    values = {name: versions[name].to_numpy(object) for name in versions}
    for _, members in zip(range(MAX_LISTED), groups.values(), strict=False):
        positions = versions.index.to_numpy()[members]
        rows = parts[part_of[positions[0]]]
        name = next(name for name in values if len(set(values[name][members])) > 1)
        what = ", ".join(f"{column} {quoted(str(value))}" for column in key if (value := values[column][members[0]]))
        said = " and ".join(quoted(str(value if value is not None else "")) for value in values[name][members][:5])
        cause = f"conflicting rows for {what} have {said}. Keep one"
        if DERIVED in versions:
            cause += ", or number them in the column attempt if they are several attempts"
        if len(set(part_of[positions])) == 1:
            findings.add(problem_in(rows.sheet, numbers[positions].tolist(), cause, rows.heading(name)))
        else:
            sheets = [(parts[part_of[position]].sheet, numbers[position]) for position in positions[:5]]
            place = " and ".join(f"{sheet.name}, {sheet.unit} {number}" for sheet, number in sheets)
            findings.add(Problem(cause, place, column=rows.heading(name)))
