"""Reads `institution.toml`, or the sheet that stands in for it."""

import difflib
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chardet.registry import lookup_encoding

from recommendations.engine.averages import ATTEMPTS, AverageRule
from recommendations.engine.errors import InputError
from recommendations.engine.institution import Institution
from recommendations.engine.scale import GradeScale
from recommendations.records.files import cells
from recommendations.records.files.cells import fold_name
from recommendations.records.files.limits import GRADE_LENGTH
from recommendations.records.files.problems import Findings, Problem
from recommendations.records.files.words import MEANINGS, Entry

SETTINGS_FILE = "institution.toml"
FORMAT = 1
Pair = tuple[Sequence[str], Any]


def number(cell: str) -> float:
    if (written := cells.decimal(cell)) is None:
        raise InputError("it is not a number")
    return float(written)


def letter(name: str) -> str:
    if not (written := cells.line(cells.clean(name), GRADE_LENGTH)):
        raise InputError("a letter grade is blank")
    return written


def _encoding(cell: str) -> str:
    if cell and not lookup_encoding(cell):
        raise InputError("it is not the name of an encoding, such as windows-1252")
    return cell


def _limit(convert: Callable[[str], float | None]) -> Callable[[str], float | None]:
    def read(cell: str) -> float | None:
        if (value := convert(cell)) == 0:
            raise InputError("a limit must be above 0. Leave it out where there is none")
        return value

    return read


def _switch(cell: str) -> bool:
    return bool(cells.yes_or_no(cell))


def _average_attempts(cell: str) -> str:
    if (word := cells.fold(cell or "all")) not in ATTEMPTS:
        raise InputError(f"it is not one of {', '.join(ATTEMPTS)}")
    return word


class Setting(NamedTuple):
    """Where a setting stands in the file, how it is read, and its value until a file states it."""

    section: str
    key: str
    read: Callable[[str], Any]
    default: Any = None


# By the name of the field of `models.Institution` that stores each.
SETTINGS = {
    "name": Setting("", "name", cells.line, ""),
    "encoding": Setting("", "encoding", _encoding, ""),
    "best": Setting("grades", "best", number),
    "worst": Setting("grades", "worst", number),
    "passing": Setting("grades", "pass", number),
    "transfers_meet_minimum": Setting("grades", "transfers_meet_minimum", _switch, True),
    "max_attempts": Setting("rules", "max_attempts", _limit(cells.whole)),
    "max_credits": Setting("rules", "max_credits", _limit(cells.amount)),
    "barred_after_last_attempt": Setting("rules", "barred_after_last_attempt", _switch, False),
    "average_attempts": Setting("average", "attempts", _average_attempts, "all"),
    "average_weighted": Setting("average", "weighted", _switch, True),
    "probation_below": Setting("average", "probation_below", number),
}
DEFAULT_SETTINGS: dict[str, Any] = {name: setting.default for name, setting in SETTINGS.items()} | {"letters": {}}
_BY_KEY = {setting.key: name for name, setting in SETTINGS.items()}
_BY_FOLDED_KEY = {fold_name(key): name for key, name in _BY_KEY.items()}


def as_institution(settings: Mapping[str, Any]) -> Institution:
    """`settings` has every key of `DEFAULT_SETTINGS`. An `InputError` if they do not fit together."""
    if missing := [SETTINGS[name].key for name in ("best", "worst", "passing") if settings[name] is None]:
        raise InputError(f"[grades] lacks {', '.join(missing)}")
    scale = GradeScale(settings["best"], settings["worst"], settings["passing"], settings["letters"])
    if (probation := settings["probation_below"]) is not None and not scale.holds(probation):
        raise InputError(f"probation_below ({probation:g}) is off the grade scale, {scale.worst:g} to {scale.best:g}.")
    return Institution(
        settings["name"],
        scale,
        settings["max_attempts"],
        settings["max_credits"],
        AverageRule(settings["average_attempts"], settings["average_weighted"], probation),
        settings["barred_after_last_attempt"],
        settings["transfers_meet_minimum"],
    )


def as_sections(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that differ from the defaults, laid out as in the file."""
    stated: dict[str, Any] = {"format": FORMAT}
    for name, setting in SETTINGS.items():
        if settings[name] != setting.default:
            (stated.setdefault(setting.section, {}) if setting.section else stated)[setting.key] = settings[name]
    if settings["letters"]:
        stated["grades"]["letters"] = settings["letters"]
    return stated


@dataclass
class StatedSettings:
    """What a file states. `values` has keys of `SETTINGS`."""

    file: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    letters: dict[str, float] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def on_top_of(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """What the file leaves out stays as it is stored, except that letter grades go with their scale."""
        settings = {**DEFAULT_SETTINGS, **stored, **self.values}
        if self.letters or any(settings[end] != stored.get(end) for end in ("best", "worst")):
            settings["letters"] = self.letters
        return settings


def from_toml(file: str, text: str, findings: Findings) -> StatedSettings:
    try:
        pairs = list(_flat(tomllib.loads(cells.clean(text)), ()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Put text in quotes, and write 4.0 for 4,0.") from None
    return _settings(file, pairs, findings)


def from_rows(file: str, rows: list[list[str]], findings: Findings) -> StatedSettings:
    """Rows such as `grades.best, 1.0`, or one row of keys above one of values."""
    filled = [found for row in rows if (found := [cells.clean(cell) for cell in row if cells.clean(cell)])]
    if len(filled) > 1 and sum(map(is_key, filled[0])) > 1:
        filled = [list(pair) for pair in zip(rows[0], rows[1], strict=True) if all(pair)]
    pairs = [(row[0].split(".", 2), row[1]) for row in filled if len(row) > 1 and fold_name(row[1]) != "value"]
    return _settings(file, pairs, findings)


def is_key(cell: str) -> bool:
    return fold_name(cell.rpartition(".")[2]) in ("format", *_BY_FOLDED_KEY)


def _flat(section: dict[str, Any], path: tuple[str, ...]) -> Iterator[Pair]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flat(value, (*path, key))
        else:
            yield (*path, key), value


def _settings(file: str, pairs: Sequence[Pair], findings: Findings) -> StatedSettings:
    settings = StatedSettings(file)
    for path, value in pairs:
        place = cells.clean(".".join(path))
        sections, key = [fold_name(part) for part in path[:-1]], path[-1]
        cell, name = cells.clean(str(value)), _BY_FOLDED_KEY.get(fold_name(key), "")
        try:
            if sections[-1:] == ["letters"]:
                settings.letters[letter(key)] = number(cell)
            elif kind := next((section for section in sections if section in MEANINGS), ""):
                table = "".join(sections[sections.index(kind) + 1 :])
                for word in value if isinstance(value, list) else [value]:
                    _add(settings, _entry(kind, key, str(word), table))
            elif fold_name(key) == "format" and sections in ([], ["institution"]):
                if cell != str(FORMAT):
                    raise InputError(f"this release reads format {FORMAT}. The folder is from a later one")
            elif name and sections in ([], [SETTINGS[name].section or "institution"]):
                settings.values[name] = SETTINGS[name].read(cell)
            elif near := difflib.get_close_matches(key.lower(), _BY_KEY, 1, 0.8):
                section = SETTINGS[_BY_KEY[near[0]]].section
                where = f"under [{section}]" if section else "at the top"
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


def _add(settings: StatedSettings, entry: Entry) -> None:
    if other := next((old for old in settings.entries if old.key == entry.key and old.ours != entry.ours), None):
        raise InputError(f"the same word is also mapped to {other.ours}")
    settings.entries.append(entry)
