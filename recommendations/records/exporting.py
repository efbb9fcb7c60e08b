"""Writes what is stored as a clean records folder."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from recommendations import spreadsheets
from recommendations.engine.errors import InputError
from recommendations.engine.schema import REGISTRAR, TABLES
from recommendations.engine.vocabulary import Status
from recommendations.records import models
from recommendations.records.files import cells
from recommendations.records.files.settings import SETTINGS_FILE, as_sections
from recommendations.records.files.words import Entry, Grades, Words
from recommendations.records.importing.current import STORES, Current
from recommendations.records.importing.planning import ProgressCallback
from recommendations.records.rescaling import GRADED
from recommendations.records.stored import NO_SCALE, snapshot

MARK = "# Exported by Courserec\n"


def export(folder: Path, progress: ProgressCallback) -> dict[str, int]:
    """Returns the number of rows of each table. Only an earlier export is ever written over."""
    settings = folder / SETTINGS_FILE
    is_export = settings.is_file() and settings.read_bytes().startswith(MARK.encode())
    if folder.exists() and not is_export and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder or an earlier export. Name a new one.")
    progress("Reading the stored records", 0)
    with snapshot():
        current = Current.load()
        current.add_whole(*STORES)
    if current.institution is None:
        raise InputError(NO_SCALE)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    counts: dict[str, int] = {}
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        for name, table in _tables(current):
            progress(f"Writing {name}", len(counts) / len(TABLES))
            _as_text(table).to_csv(Path(scratch, f"{name}.csv"), index=False, lineterminator="\n", encoding="utf-8")
            counts[name] = len(table)
        Path(scratch, SETTINGS_FILE).write_text(MARK + tomli_w.dumps(_settings(current.institution, current)), "utf-8")
        for file in Path(scratch).iterdir():
            file.chmod(0o600)
            file.replace(folder / file.name)
    for name in TABLES.keys() - counts.keys():
        (folder / f"{name}.csv").unlink(missing_ok=True)
    return counts


def _tables(current: Current) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, declared in TABLES.items():
        rows = current.tables[name]
        if name == "advisors":
            rows = current.tables["appointments"].merge(rows, on="moodle_user_id")
        rows = rows.sort_values(declared.key, ignore_index=True)
        table = rows[
            [c for c in declared.columns if c in declared.to_fill or not rows[c].isin([False, REGISTRAR]).all()]
        ]
        if name == "students":
            audit = pd.DataFrame(rows.audit.tolist())
            table = table.join(audit[sorted(audit)])
        elif name == "requirements":
            table = table.assign(credits=table.credits.map(_required_credits))
        if len(table) or name == "records":
            yield name, table


def _required_credits(credits: float | None) -> str:
    written = _cell(credits) or "all"
    return f"{written}0" if cells.may_be_thousands(written) else written


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name in table:
        codes, values = table[name].factorize(use_na_sentinel=False)
        columns[name] = pd.Index([_cell(value) for value in values], dtype=object).take(codes)
    return pd.DataFrame(columns)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return spreadsheets.escape(value)
    if pd.isna(value):
        return ""
    if value == math.inf:
        return "unlimited"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return value.isoformat() if hasattr(value, "isoformat") else str(value).removesuffix(".0")


def _settings(institution: models.Institution, current: Current) -> dict[str, Any]:
    stated = as_sections(institution.settings)
    for entry in _entries(institution, current):
        section = stated.setdefault(entry.kind, {})
        (section.setdefault(entry.table, {}) if entry.table else section)[entry.theirs] = entry.ours
    return stated


def _entries(institution: models.Institution, current: Current) -> Iterator[Entry]:
    """The stored mappings, and one for each stored mark whose mapping has been deleted since."""
    words, records = Words(current.known.entries), current.tables["records"]
    yield from words.entries.values()
    grades = Grades(institution.scale, words)
    for grade in sorted({grade for name in GRADED for grade in current.tables[name].grade.unique()}):
        try:
            grades.read(grade)
        except InputError:
            statuses = records.status[records.grade == grade]
            yield Entry("marks", grade, statuses.mode()[0] if len(statuses) else Status.UNKNOWN.value)
