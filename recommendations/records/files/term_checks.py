"""Finds mistyped terms in the files, and names each with its place and its likely meaning."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recommendations.engine import term_typos
from recommendations.engine.errors import InputError
from recommendations.engine.terms import Calendar, Term
from recommendations.engine.vocabulary import Status
from recommendations.records.files.columns import Rows, problem_in
from recommendations.records.files.problems import quoted

_DECIMAL = re.compile(r"\d{4}\.(\d\d?)")
# How a spreadsheet saves 2015-1 and 2015-2 as text, once it has taken them for months.
_MONTH = re.compile(r"(Jan|Feb)[-. ]+\d\d")
# A column of anything else has thousands of names, and each costs a calendar.
_MOST_TRIED = 50


class TermColumn(NamedTuple):
    """A column of one sheet that names terms."""

    table: str
    rows: Rows
    name: str

    def counts(self, only: np.ndarray | slice = slice(None)) -> Counter[str]:
        codes, values = self.rows.columns[self.name]
        counts: Counter[str] = Counter()
        for value, count in zip(values, np.bincount(codes[only], minlength=len(values)).tolist(), strict=True):
            counts[value] += count * bool(value)
        return +counts

    def rows_with(self, term: str) -> np.ndarray:
        return self.rows.columns[self.name].test(term.__eq__)


def check_terms(columns: Sequence[TermColumn], stored: Sequence[Term], stored_sizes: Mapping[str, int]) -> None:
    """A name that fits no term is a problem. A term that lies far from all others gets a note."""
    counts = sum((column.counts() for column in columns), Counter[str]())
    listed = _listed(columns)
    terms = {name: Term(name) for name in counts} | {term.name: term for term in (*stored, *listed)}
    # What is stored, or has a start date, is a term whatever its name.
    certain = {term.name for term in stored} | {term.name for term in listed if term.starts_on}
    doubtful = counts.keys() - certain
    # A spreadsheet's damage is told from the names alone, so listing them in terms.csv settles it even without dates.
    causes = _spreadsheet_damage(columns, doubtful - {term.name for term in listed})
    if doubtful and not causes:
        weight = max(counts.values())
        misfits = term_typos.misfits(dict(counts) | dict.fromkeys(certain, weight))
        meanings = {name: meant for name, meant in misfits.items() if name in doubtful}
        meanings = meanings or _unplaceable(doubtful, [terms[name] for name in certain])
        causes = {name: _cause(name, meant, columns, certain | counts.keys()) for name, meant in meanings.items()}
    for column in columns:
        for name in causes.keys() & column.counts().keys():
            column.rows.refuse(column.rows_with(name), causes[name], column.name, name)
    if not causes:
        _note_strays([column for column in columns if column.table == "records"], terms.values(), stored_sizes)


def _listed(columns: Sequence[TermColumn]) -> list[Term]:
    return [
        Term(*row)
        for table, rows, _name in columns
        if table == "terms"
        for row in zip(
            *(rows.columns.get(name, rows.blank(None)).cells() for name in ("term", "starts_on", "regular")),
            strict=True,
        )
        if row[0]
    ]


def _spreadsheet_damage(columns: Sequence[TermColumn], names: Collection[str]) -> dict[str, str]:
    """The first damaged name, with the cause."""
    if cause := term_typos.spreadsheet_damage(names):
        return {min((name for name in names if quoted(name) in cause), key=cause.index): cause.rstrip(".")}
    remedy = "Format the column as text and enter the names again. If terms are named so, list them in terms.csv"
    months = sorted(name for name in names if _MONTH.fullmatch(name))
    if len({name[:3] for name in months}) == 2:
        return {months[0]: f"a spreadsheet may have made this month from a name such as 2015-1. {remedy}"}
    numbers = {name for column in columns if column.rows.holds_numbers(column.name) for name in column.counts()}
    parts = {
        found[0]: int(found[1]) for name in sorted(numbers) if name in names and (found := _DECIMAL.fullmatch(name))
    }
    # Terms that are counted 1, 2, 3 have a 2. Beside 4 alone, or beside 9, a 1 may have been the month 10.
    if 1 in parts.values() and max(parts.values()) > (6 if 2 in parts.values() else 3):
        name = next(name for name, part in parts.items() if part == 1)
        return {name: f"the workbook holds it as a number, which may have been {name}0. {remedy}"}
    return {}


def _unplaceable(names: Collection[str], certain: list[Term]) -> dict[str, str]:
    """The names that have no place among the terms that are certain."""
    if len(certain) < 2 or not _calendar(certain):
        return {}
    return {name: "" for name in sorted(names)[:_MOST_TRIED] if not _calendar([*certain, Term(name)])}


def _cause(name: str, meant: str, columns: Sequence[TermColumn], terms: Collection[str]) -> str:
    for column in columns:
        if (courses := column.rows.columns.get("course_id")) and (rows := column.rows_with(name)).any():
            beside = courses.values[courses.codes[rows][0]]
            if beside in terms and beside != name:
                return f"it is no term, and the course beside it is {quoted(beside)}. Are the two swapped?"
    remedy = "If it is a term of its own, give it a start date in terms.csv"
    return f"it does not fit the names of the other terms. {f'Do you mean {quoted(meant)}? ' * bool(meant)}{remedy}"


def _note_strays(columns: Sequence[TermColumn], terms: Collection[Term], stored_sizes: Mapping[str, int]) -> None:
    sizes: Counter[str] = Counter()
    for column in columns:
        sizes += column.counts(~column.rows.columns["status"].test((Status.REGISTERED, Status.TRANSFER).__contains__))
    # The files may state the stored records again, so the two counts are not added.
    if not sizes or not (calendar := _calendar(terms, both := sizes | Counter(stored_sizes))):
        return
    for name, meant in term_typos.stray_terms(calendar, both).items():
        cause = f"this term lies far from all others, and is likely a typo{f' for {quoted(meant)}' * bool(meant)}."
        for column in columns:
            if numbers := column.rows.numbers[column.rows_with(name)].tolist():
                place = problem_in(column.rows.sheet, numbers, cause, column.rows.heading(column.name), name)
                column.rows.findings.notes.append(str(place))


def _calendar(terms: Collection[Term], sizes: Mapping[str, int] | None = None) -> Calendar | None:
    """None if the terms have no order."""
    try:
        return Calendar(terms, sizes)
    except InputError:
        return None
