"""What the institution's own column names, status words and grade marks mean."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import AUDIT_PREFIX, TABLES, Cell, Column
from recommendations.engine.vocabulary import Outcome, Status
from recommendations.records.files import cells
from recommendations.records.files.cells import fold, fold_name
from recommendations.records.files.limits import GRADE_LENGTH, ID_LENGTH
from recommendations.records.files.problems import Unmapped, quoted

# The meaning of a status word or mark whose rows are no enrolment, such as "request denied".
IGNORE = "ignore"
# For each kind of mapping, what a word can be mapped to.
MEANINGS: dict[str, list[str]] = {
    "columns": sorted({column for table in TABLES.values() for column in table.columns}),
    "marks": [*map(str, Status), IGNORE],
    "statuses": [*map(str, Status), IGNORE],
    "outcomes": [*map(str, Outcome), "current"],
    "tables": list(TABLES),
}
_KIND_OF_CELL = {Cell.STATUS: "statuses", Cell.OUTCOME: "outcomes"}
WORD_CELLS = (Cell.CHOICE, *_KIND_OF_CELL)
_NOTHING = ("-", "--", "---", "null", "\\n")
_OTHER_SPELLINGS = {
    "program": "programme",
    "programs": "programmes",
    "advisers": "advisors",
    "major": "degree",
    "specialization": "specialisation",
}


class Entry(NamedTuple):
    """One mapping. A column's mapping holds in every table, unless it names one."""

    kind: str
    theirs: str
    ours: str
    table: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.table, _key(self.kind, self.theirs)

    def checked(self) -> "Entry":
        """This entry with its meaning spelled as the format spells it."""
        theirs = cells.line(cells.clean(self.theirs))
        if not theirs:
            raise InputError("the institution's own word is blank")
        if self.table and (self.kind != "columns" or self.table not in TABLES):
            raise InputError(f"only a column can be mapped for one table, of {', '.join(TABLES)}")
        if self.kind == "marks":
            cells.text(theirs, GRADE_LENGTH)
        meanings = list(TABLES[self.table].columns) if self.table else MEANINGS[self.kind]
        ours = _among(self.ours, meanings) or (self.kind == "columns" and _audit_column(self.ours))
        if not ours:
            raise InputError(f"{quoted(self.ours)} is not one of {', '.join(meanings)}")
        return self._replace(theirs=theirs, ours=ours)


class Words:
    """Of several entries for one word, the last holds."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = {entry.key: entry for entry in entries}

    def meaning(self, kind: str, word: str, table: str = "") -> str:
        entry = self.entries.get((kind, table, _key(kind, word)))
        return entry.ours if entry else ""

    def table(self, name: str) -> str:
        """The table that a file or sheet of this name holds, or ""."""
        return self.meaning("tables", name) or _among(name, TABLES)

    def column(self, table: str, heading: str) -> str:
        """The column of `table` that has this heading, or ""."""
        mapped = (self.meaning("columns", heading, table), self.meaning("columns", heading)) if self.entries else ()
        for name in filter(None, (*mapped, heading)):
            if found := _among(name, TABLES[table].columns) or (table == "students" and _audit_column(name)):
                return found
        return ""

    def word(self, column: Column, cell: str) -> str:
        """The format's word for a cell in a column of `WORD_CELLS`."""
        if not cell:
            return ""
        kind = _KIND_OF_CELL.get(column.cell, "")
        meanings = MEANINGS[kind] if kind else list(map(str, column.choices))
        found = (
            self.meaning(kind, cell) or _among(cell, meanings) or (kind == "statuses" and self.meaning("marks", cell))
        )
        if found:
            return "" if found == "current" else found
        cause = f"it is not one of {', '.join(meanings)}"
        if kind:
            raise Unmapped(f"{cause}. Map it in the admin, or under [{kind}] in institution.toml", kind)
        raise InputError(cause)


@dataclass(frozen=True)
class Grades:
    """Reads grade cells."""

    scale: GradeScale
    words: Words

    def read(self, cell: str) -> tuple[str, str]:
        """The grade to store, and the status that follows from it."""
        if not cell:
            return "", Status.UNKNOWN.value
        letter = cell if cell in self.scale.letters else self._letters.get(fold(cell), "")
        marks = self.words.entries
        if mark := marks.get(("marks", "", fold(cell))):
            # A number that is a mark, such as 99 for "absent", must never be read as points.
            return letter or ("" if cells.decimal(cell) else mark.theirs), mark.ours
        in_percent = (self.scale.worst, self.scale.best) == (0, 100)
        if grade := letter or cells.decimal(cell.removesuffix("%") if in_percent else cell):
            points = self.scale.points(grade)
            if not self.scale.holds(points):
                raise InputError(f"it is off the grade scale, {self.scale.worst:g} to {self.scale.best:g}")
            return cells.text(grade, GRADE_LENGTH), (
                Status.PASSED if self.scale.passes(points) else Status.FAILED
            ).value
        if status := self.words.meaning("statuses", cell) or _among(cell, MEANINGS["statuses"]):
            return "", status
        raise Unmapped(
            "it is no number, letter grade or known mark. Map it in the admin, or in institution.toml under [marks] "
            "or [grades.letters]",
            "marks",
        )

    def is_placeholder(self, cell: str) -> bool:
        """Whether the cell is how people and databases write "nothing", and no word of the institution's."""
        return fold(cell) in _NOTHING and fold(cell) not in self._letters and not self.words.meaning("marks", cell)

    def is_plain(self, grade: str) -> bool:
        """Whether a stored grade is a number or letter whose status follows from the pass mark alone."""
        return bool(self.scale.holds(self.scale.points(grade))) and not self.words.meaning("marks", grade)

    @cached_property
    def _letters(self) -> Mapping[str, str]:
        """Letters that differ only in their case must be written exactly."""
        folded = [fold(letter) for letter in self.scale.letters]
        return {key: letter for key, letter in zip(folded, self.scale.letters, strict=True) if folded.count(key) == 1}


def _key(kind: str, word: str) -> str:
    # Signs tell marks apart (P+, P-), but not headings.
    return (fold_name(word) or fold(word)) if kind in ("columns", "tables") else fold(word)


def _among(word: str, ours: Iterable[str]) -> str:
    if not (key := fold_name(word)):
        return ""
    key = _OTHER_SPELLINGS.get(key, key)
    return _by_key(tuple(ours)).get(key, "")


@cache
def _by_key(ours: tuple[str, ...]) -> dict[str, str]:
    return {name.replace("_", ""): name for name in reversed(ours)}


def _audit_column(heading: str) -> str:
    name = re.sub(r"[\W_]+", "_", fold(heading)).strip("_")
    return name if name.startswith(AUDIT_PREFIX) and len(name) <= ID_LENGTH else ""
