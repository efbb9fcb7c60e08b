"""Turns the cells of recognised sheets into checked tables."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd

from recommendations.engine.errors import InputError
from recommendations.engine.vocabulary import WaiverKind
from recommendations.records.files import cells
from recommendations.records.files.columns import Column, Rows, problem_in
from recommendations.records.files.layout import AUDIT, LAYOUTS, LISTED_IN, RULES, field_of
from recommendations.records.files.problems import MAX_LISTED, Findings, Problem, quoted, some
from recommendations.records.files.recognising import Match
from recommendations.records.files.spelling import Spelling
from recommendations.records.files.words import REGISTRAR, WORD_COLUMNS, Grades, Words

NAMED = ("student", "term", "course", "programme", "group")
# A column of `records`: the file has no status column, and the grade is no mark that stands for a status.
DERIVED = "status_is_derived"


def checked_tables(
    matches: list[Match], words: Words, grades: Grades, stored: Mapping[str, Collection[str]], findings: Findings
) -> dict[str, pd.DataFrame]:
    """Each table with its key and the columns that its files have. Rows with a problem are left out."""
    parts = [(match.table, _converted(match, words, grades, findings)) for match in matches]
    for kind in NAMED:
        _spell(kind, parts, stored.get(kind, ()), findings)
    tables = {name: [rows for table, rows in parts if table == name] for name in LAYOUTS}
    return {name: _joined(name, own, findings) for name, own in tables.items() if own}


def _converted(match: Match, words: Words, grades: Grades, findings: Findings) -> Rows:
    table, rows = match.table, Rows(match.sheet, findings, match.places)
    rows.check_shape(LAYOUTS[table].needed, free_text=table in ("courses", "students", "advisors", "waivers"))
    for name, column in list(rows.columns.items()):
        field = field_of(table, name)
        if field.filled:
            rows.refuse(~column.test(bool) & ~rows.misshapen, "the cell is blank, and must have a value", name)
        if name in WORD_COLUMNS:
            rows.convert(name, partial(words.word, name))
        elif field.convert is cells.day:
            rows.convert(name, partial(cells.day, day_first=cells.day_comes_first(column.values)))
        elif name != "grade":
            rows.convert(name, field.convert)
    blank = Column(np.zeros(len(rows.numbers), int), [""])
    for name in LAYOUTS[table].key:
        rows.columns.setdefault(name, blank)
    if table == "records":
        _grade(rows, grades, rows.columns.get("status", blank))
        rows.columns["record_source"] = rows.columns.get("record_source", blank).map(lambda word: word or REGISTRAR)
    elif table == "advisors":
        both_or_none = rows.columns["programme"].test(bool) == rows.columns["student_id"].test(bool)
        rows.refuse(both_or_none & ~rows.refused, "give either a programme or a student_id")
    elif table == "waivers":
        replaces = rows.columns.setdefault("replaces", blank).test(bool)
        lacking = rows.columns["kind"].test(WaiverKind.SUBSTITUTE.__eq__) & ~replaces
        rows.refuse(lacking & ~rows.refused, "a substitute must name the course that it replaces", "replaces")
    return rows


def _grade(rows: Rows, grades: Grades, stated: Column) -> None:
    codes, values = rows.columns["grade"]
    # Beside a stated status, a placeholder leaves nothing to guess.
    no_grade = rows.columns["grade"].test(grades.is_placeholder) & stated.test(bool)
    if no_grade.any():
        rows.columns["grade"] = Column(np.where(no_grade, len(values), codes), [*values, ""])
    rows.convert("grade", grades.read)
    read = rows.columns["grade"].map(lambda pair: pair or ("", ""))
    written, implied = read.map(lambda pair: pair[0]), read.map(lambda pair: pair[1])
    if rows.places["grade"] in rows.sheet.numeric:
        written = _with_even_decimals(written, grades.scale.letters)
    codes = np.where(stated.test(bool), stated.codes + len(implied.values), implied.codes)
    derived = read.map(
        lambda pair: "status" not in rows.places and (pair == grades.read("") or grades.is_plain(pair[0]))
    )
    rows.columns |= {"grade": written, "status": Column(codes, implied.values + stated.values), DERIVED: derived}


def _with_even_decimals(grades: Column, letters: Collection[str]) -> Column:
    """A workbook holds 2.0 as 2. Beside 1.7 it is meant as 2.0."""
    numbers = {grade for grade in grades.values if grade not in letters and cells.decimal(grade)}
    places = max((len(grade.partition(".")[2]) for grade in numbers), default=0)
    return grades.map(lambda grade: f"{float(grade):.{places}f}" if grade in numbers and places <= 2 else grade)


def _spell(kind: str, parts: list[tuple[str, Rows]], stored: Collection[str], findings: Findings) -> None:
    naming = [
        (table, rows, name)
        for table, rows in parts
        for name in rows.places
        if not name.startswith(AUDIT) and field_of(table, name).names == kind
    ]
    used: Counter[str] = Counter()
    listed: set[str] = set()
    for table, rows, name in naming:
        codes, values = rows.columns[name]
        used.update(dict(zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True)))
        if table == LISTED_IN.get(kind):
            listed.update(filter(None, values))
    if not naming:
        return
    spelling = Spelling(stored, listed, used)
    for _, rows, name in naming:
        rows.convert(name, partial(spelling.in_column, column=set(rows.columns[name].values)))
        for rule in RULES if kind == "course" else ():
            if rule in rows.columns:
                rows.convert(rule, spelling.in_rule)
    if spelling.changed:
        changes = some([f"{quoted(old)} as {quoted(new)}" for old, new in sorted(spelling.changed.items())])
        findings.notes.append(
            f"Spellings of one {kind} that differ in letter case or a sign are read as one: {changes}."
        )


def _joined(table: str, parts: list[Rows], findings: Findings) -> pd.DataFrame:
    if len({frozenset(rows.columns) for rows in parts}) > 1:
        names = " and ".join(rows.sheet.name for rows in parts)
        raise InputError(f"{names} all hold the {table} table, but with different columns. Import them one by one.")
    frames = [pd.DataFrame({name: column.series() for name, column in rows.columns.items()}) for rows in parts]
    frame = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    if (refused := np.concatenate([rows.refused for rows in parts])).any():
        frame = frame[~refused]
    key = LAYOUTS[table].key
    repeated = frame.duplicated(key)
    if repeated.any():
        twins = frame[frame.duplicated(key, keep=False)].drop(columns=DERIVED, errors="ignore")
        if table == "records":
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
    groups = versions.groupby(key, sort=False).indices
    findings.unlisted += max(len(groups) - MAX_LISTED, 0)
    values = {name: versions[name].to_numpy(object) for name in versions}
    for _, members in zip(range(MAX_LISTED), groups.values(), strict=False):
        positions = versions.index.to_numpy()[members]
        rows = parts[part_of[positions[0]]]
        name = next(name for name in values if len(set(values[name][members])) > 1)
        what = ", ".join(
            f"{column} {quoted(values[column][members[0]])}" for column in key if values[column][members[0]]
        )
        said = " and ".join(quoted(str(value if value is not None else "")) for value in values[name][members][:5])
        cause = f"conflicting rows for {what} have {said}. Keep one"
        if len(set(part_of[positions])) == 1:
            findings.add(problem_in(rows.sheet, numbers[positions].tolist(), cause, rows.heading(name)))
        else:
            sheets = [(parts[part_of[position]].sheet, numbers[position]) for position in positions[:5]]
            place = " and ".join(f"{sheet.name}, {sheet.unit} {number}" for sheet, number in sheets)
            findings.add(Problem(cause, place, column=rows.heading(name)))
