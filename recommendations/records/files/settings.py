"""Reads `institution.toml`, or the sheet that stands in for it."""

import difflib
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.records.files import cells
from recommendations.records.files.cells import fold_name
from recommendations.records.files.limits import GRADE_LENGTH
from recommendations.records.files.problems import Findings, Problem
from recommendations.records.files.words import MEANINGS, Entry

if TYPE_CHECKING:
    from recommendations.engine.tables import Institution

FORMAT = 1
# Each key, with the section that it belongs in.
KEYS = {"format": "", "name": "", "encoding": "", "best": "grades", "worst": "grades", "pass": "grades"}
KEYS |= {"max_attempts": "rules", "max_credits": "rules"}
_KEY = {fold_name(key): key for key in KEYS}
Pair = tuple[Sequence[str], Any]


@dataclass
class Settings:
    """What the file states. What it leaves out stays as it is stored."""

    file: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    letters: dict[str, float] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def institution(self, stored: "Institution | None") -> "Institution":
        from recommendations.engine.tables import Institution

        values: dict[str, Any] = {"name": "", "max_attempts": None, "max_credits": None}
        letters = self.letters
        if stored:
            old = stored.scale
            values |= vars(stored) | {"best": old.best, "worst": old.worst, "pass": old.passing}
            same_range = (self.values.get("best", old.best), self.values.get("worst", old.worst)) == (
                old.best,
                old.worst,
            )
            letters = letters or (dict(old.letters) if same_range else {})
        values |= self.values
        if missing := [key for key in ("best", "worst", "pass") if key not in values]:
            raise InputError(f"[grades] lacks {', '.join(missing)}")
        scale = GradeScale(values["best"], values["worst"], values["pass"], letters)
        return Institution(values["name"], scale, values["max_attempts"], values["max_credits"])


def from_toml(file: str, text: str, findings: Findings) -> Settings:
    try:
        pairs = list(_flat(tomllib.loads(cells.clean(text)), ()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Put text in quotes, and write 4.0 for 4,0.") from None
    return _settings(file, pairs, findings)


def from_rows(file: str, rows: list[list[str]], findings: Findings) -> Settings:
    """Rows such as `grades.best, 1.0`, or one row of keys above one of values."""
    filled = [found for row in rows if (found := [cells.clean(cell) for cell in row if cells.clean(cell)])]
    if len(filled) > 1 and sum(map(is_key, filled[0])) > 1:
        filled = [list(pair) for pair in zip(rows[0], rows[1], strict=True) if all(pair)]
    pairs = [(row[0].split(".", 2), row[1]) for row in filled if len(row) > 1 and fold_name(row[1]) != "value"]
    return _settings(file, pairs, findings)


def is_key(cell: str) -> bool:
    return fold_name(cell.rpartition(".")[2]) in _KEY


def encoding(cell: str) -> str:
    from chardet.registry import lookup_encoding

    if cell and not lookup_encoding(cell):
        raise InputError("it is not the name of an encoding, such as windows-1252")
    return cell


def number(cell: str) -> float:
    if (written := cells.decimal(cell)) is None:
        raise InputError("it is not a number")
    return float(written)


def letter(name: str) -> str:
    if not (written := cells.line(cells.clean(name), GRADE_LENGTH)):
        raise InputError("a letter grade is blank")
    return written


def _format(cell: str) -> int:
    if cell != str(FORMAT):
        raise InputError(f"this release reads format {FORMAT}. The folder is from a later one")
    return FORMAT


def _limit(convert: Callable[[str], float | None]) -> Callable[[str], float | None]:
    def read(cell: str) -> float | None:
        if (value := convert(cell)) == 0:
            raise InputError("a limit must be above 0. Leave it out where there is none")
        return value

    return read


CONVERT: dict[str, Callable[[str], Any]] = {
    "format": _format,
    "name": cells.line,
    "encoding": encoding,
    **dict.fromkeys(("best", "worst", "pass"), number),
    "max_attempts": _limit(cells.whole),
    "max_credits": _limit(cells.amount),
}


def _flat(section: dict[str, Any], path: tuple[str, ...]) -> Iterator[Pair]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flat(value, (*path, key))
        else:
            yield (*path, key), value


def _settings(file: str, pairs: Sequence[Pair], findings: Findings) -> Settings:
    settings = Settings(file)
    for path, value in pairs:
        place = cells.clean(".".join(path))
        sections, key = [fold_name(part) for part in path[:-1]], path[-1]
        cell, name = cells.clean(str(value)), _KEY.get(fold_name(key), "")
        try:
            if sections[-1:] == ["letters"]:
                settings.letters[letter(key)] = number(cell)
            elif kind := next((section for section in sections if section in MEANINGS), ""):
                table = "".join(sections[sections.index(kind) + 1 :])
                for word in value if isinstance(value, list) else [value]:
                    _add(settings, _entry(kind, key, str(word), table))
            elif name and sections in ([], [KEYS[name] or "institution"]):
                settings.values[name] = CONVERT[name](cell)
            elif near := difflib.get_close_matches(key.lower(), KEYS, 1, 0.8):
                where = f"under [{KEYS[near[0]]}]" if KEYS[near[0]] else "at the top"
                raise InputError(f"there is no such setting. Do you mean {near[0]}, {where}?")
            else:
                findings.notes.append(f"{file}: {place} is no setting, and is passed over.")
        except InputError as error:
            findings.add(Problem(str(error), f"{file}, {place}", value=cell))
    return settings


def _entry(kind: str, left: str, right: str, table: str) -> Entry:
    """`Note = "grade"`, or the other way round."""
    try:
        return Entry(kind, left, right, table).checked()
    except InputError as error:
        try:
            return Entry(kind, right, left, table).checked()
        except InputError:
            raise error from None


def _add(settings: Settings, entry: Entry) -> None:
    if other := next((old for old in settings.entries if old.key == entry.key and old.ours != entry.ours), None):
        raise InputError(f"the same word is also mapped to {other.ours}")
    settings.entries.append(entry)
