"""What is wrong with the files, and where."""

from dataclasses import dataclass, field

from recommendations.engine.errors import InputError

MAX_LISTED = 5000
MAX_ROWS_LISTED = 100
# One mapping settles every row of an unknown word, and a long list would bury the word.
UNMAPPED_ROWS_LISTED = 3


@dataclass(frozen=True)
class Problem:
    """One cause and value, with the rows that have it. `unmapped` is the kind of mapping or answer that would solve it."""

    cause: str
    file: str = ""
    rows: list[int] = field(default_factory=list)
    more_rows: int = 0
    unit: str = "row"
    column: str = ""
    value: str = ""
    unmapped: str = ""

    @property
    def place(self) -> str:
        more = f" and {self.more_rows:,} more" if self.more_rows else ""
        rows = f"{self.unit}{'s' * (len(self.rows) > 1)} {', '.join(map(str, self.rows))}{more}" if self.rows else ""
        parts = [self.file, rows, self.column and f"column {self.column}", self.value and quoted(self.value)]
        return ", ".join(filter(None, parts))

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


@dataclass
class Findings:
    """Problems stop an import. Notes do not."""

    problems: list[Problem] = field(default_factory=list)
    unlisted: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, problem: Problem) -> None:
        if len(self.problems) < MAX_LISTED:
            self.problems.append(problem)
        else:
            self.unlisted += 1

    def raise_problems(self, shown: int = 50) -> None:
        if self.problems:
            rest = len(self.problems[shown:]) + self.unlisted
            lines = [*map(str, self.problems[:shown]), *([f"… and {rest:,} more problems."] if rest else [])]
            raise InputError("\n".join(lines))


class Unmapped(InputError):
    """Something that only the institution can say, such as what one of its words means. `kind` tells what is asked."""

    def __init__(self, cause: str, kind: str) -> None:
        super().__init__(cause)
        self.kind = kind


def quoted(value: str) -> str:
    shown = "".join(character if character.isprintable() else " " for character in value[:80])
    return f"“{shown}{'…' * (len(value) > 80)}”"


def some(values: list[str], shown: int = 10) -> str:
    """The first few of a list that may be long."""
    return ", ".join(values[:shown]) + (f" and {len(values) - shown:,} more" if len(values) > shown else "")
