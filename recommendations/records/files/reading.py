"""From files to checked tables."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from chardet.registry import lookup_encoding

from recommendations.engine.errors import InputError
from recommendations.engine.institution import Institution
from recommendations.engine.schema import AUDIT_PREFIX, TABLES
from recommendations.engine.tables import Tables
from recommendations.records.files import cells, limits, moodle_layout, settings, sheets, sources
from recommendations.records.files.checking import checked_tables
from recommendations.records.files.degree_rules import rule_problems
from recommendations.records.files.known import Known
from recommendations.records.files.problems import Findings, Problem, Unmapped, some
from recommendations.records.files.recognising import Match, header_problems, heading_test, recognise
from recommendations.records.files.report import FileSummary
from recommendations.records.files.settings import SETTINGS_FILE, StatedSettings
from recommendations.records.files.sheets import Grid, Sheet
from recommendations.records.files.sources import Source
from recommendations.records.files.words import Grades, Words

logger = logging.getLogger(__name__)
NO_SCALE = f"There is no grade scale. Add {SETTINGS_FILE} with best, worst and pass under [grades]"
SAMPLE_ROWS = 3


@dataclass
class Reading:
    """`settings`, `institution` and `words` are what the files state, on top of what is stored."""

    findings: Findings
    settings: dict[str, Any] = field(default_factory=dict)
    institution: Institution | None = None
    words: Words = field(default_factory=Words)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # The student, term and course of each row whose status is "ignore".
    ignored: set[tuple[str, ...]] = field(default_factory=set)
    files: list[FileSummary] = field(default_factory=list)
    # Gradebook exports and report downloads, which cannot be read without more facts.
    from_moodle: list[Sheet] = field(default_factory=list)


def whole_tables(path: Path) -> Tables:
    reading = read(sources_at(path, needs_scale=True), Known())
    reading.findings.raise_problems()
    if reading.from_moodle:
        raise InputError(f"{reading.from_moodle[0].name} is a download from Moodle. Only import_records reads those.")
    if reading.institution is None or "records" not in reading.tables:
        raise InputError(f"{path} has no records table. Add records.csv.")
    for note in reading.findings.notes:
        logger.warning("Note: %s", note)
    frames = dict(reading.tables)
    if (students := frames.get("students")) is not None:
        # The database keeps no trace of an empty audit column either.
        frames["students"] = students.drop(
            columns=[c for c in students if c.startswith(AUDIT_PREFIX) and not students[c].any()]
        )
    tables = Tables.build(reading.institution, frames)
    tables.calendar  # noqa: B018 (raises if the terms have no order)
    Findings(rule_problems(tables)).raise_problems()
    return tables


def sources_at(path: Path, needs_scale: bool) -> list[Source]:
    """Where no scale is stored, a single table or workbook goes with the `institution.toml` beside it."""
    found = sources.from_path(path)
    beside = path.parent / SETTINGS_FILE
    if needs_scale and path.is_file() and path.suffix.lower() not in (".toml", ".zip") and beside.is_file():
        found += [replace(source, beside=True) for source in sources.from_path(beside)]
    return found


def read(
    given: Sequence[Source], known: Known, encoding: str = "", letters: Mapping[str, float] | None = None
) -> Reading:
    """Every problem is in the result's findings; only a file that cannot be opened at all raises an `InputError`.

    `encoding` and `letters` are the answers of whoever imports, and count as if `institution.toml` had them.
    """
    reading = Reading(findings := Findings())
    files = sources.unpacked(given, findings)
    grids = [grid for source in files if not source.is_settings for grid in sheets.grids(source)]
    own = [grid for grid in grids if cells.fold_name(grid.title) == "institution"]
    tomls = [file for file in files if file.is_settings and not (file.beside and own)]
    encoding = settings.SETTINGS["encoding"].read(encoding)
    stated = _settings(tomls, own, encoding or known.settings.get("encoding", ""), known, findings)
    reading.settings = stated.on_top_of(known.settings)
    reading.settings["encoding"] = encoding or reading.settings["encoding"]
    reading.settings["letters"] = {**reading.settings["letters"], **(letters or {})}
    words = reading.words = Words([*known.entries, *stated.entries])
    usable = _matches([grid for grid in grids if not any(grid is other for other in own)], reading, known)
    if not (reading.files or reading.from_moodle or findings.problems or (stated.file and not grids[len(own) :])):
        findings.add(Problem("there is no table in it", ", ".join(file.name for file in given if not file.beside)))
    reading.institution = _institution(stated, known, reading)
    if reading.institution:
        checked = checked_tables(usable, words, Grades(reading.institution.scale, words), known, findings)
        reading.tables, reading.ignored = checked.frames, checked.ignored
    return reading


def _matches(grids: list[Grid], reading: Reading, known: Known) -> list[Match]:
    """The sheets that hold a table with a usable header."""
    words, findings = reading.words, reading.findings
    is_heading, found = heading_test(words), []
    for grid in grids:
        try:
            sheet = grid.read(
                lambda cell: is_heading(cell) or moodle_layout.is_heading(cell),
                reading.settings["encoding"],
                known.accented_words,
            )
        except Unmapped as error:
            findings.add(Problem(str(error), unmapped=error.kind))
            continue
        except InputError as error:
            # Among other files, a text file with a name of its own may well be somebody's notes.
            if len(grids) > 1 and grid.source.name.lower().endswith(".txt") and not words.table(grid.title):
                findings.notes.append(f"{grid.name} is passed over, since it cannot be read as a table. {error}")
            else:
                findings.add(Problem(str(error)))
            continue
        if moodle_layout.is_from_moodle(sheet.header) and Match.of(sheet, "records", words).missing:
            reading.from_moodle.append(sheet)
        else:
            found.append((grid, sheet))
    limits.check_count("The import", sum(len(sheet.rows) for _, sheet in found), limits.MAX_ROWS, "rows")
    matches = {id(match.sheet): match for match in recognise(found, words)}
    if reading.from_moodle and not any(match.table for match in matches.values()):
        return []
    findings.notes += [
        f"{sheet.name} is passed over: import a Moodle file on its own." for sheet in reading.from_moodle
    ]
    reading.from_moodle, usable = [], []
    for grid, sheet in found:
        if match := matches.get(id(sheet)):
            problems = list(header_problems(match, words))
            findings.problems += problems
            usable += [] if problems else [match]
        elif sheet.header:
            why = (
                "it is hidden"
                if grid.hidden
                else "neither its name nor its columns tell a table that no other file holds"
            )
            findings.notes.append(f"{sheet.name} is passed over: {why}.")
        if match or sheet.header:
            reading.files.append(summary(match or Match(sheet, "", {}), grid.title))
    if reading.files and not matches:
        cause = f"no file or sheet is named after a table ({', '.join(TABLES)}), or has the columns of one"
        findings.add(Problem(cause, some([file.name for file in reading.files]), unmapped="columns"))
    return usable


def summary(match: Match, title: str = "") -> FileSummary:
    """With a few rows, by choice those with accents: they show whether the encoding was guessed right."""
    sheet = match.sheet
    shown = ([row[place][:80] for place in match.places.values()] for row in sheet.first_rows(2000))
    cleaned = (list(map(cells.clean, row)) for row in sorted(shown, key=lambda row: "".join(row).isascii()))
    rows = list(islice(filter(any, cleaned), SAMPLE_ROWS))
    return FileSummary(sheet.name, title, match.table, sheet.encoding, list(match.places), rows, match.ignored)


def _settings(
    tomls: list[Source], grids: list[Grid], encoding: str, known: Known, findings: Findings
) -> StatedSettings:
    named = [source for source in tomls if cells.fold_name(source.stem) == "institution"] or tomls
    if len(named) > 1 or len(grids) > 1:
        names = [item.name for item in (named if len(named) > 1 else grids)]
        raise InputError(f"{' and '.join(names)} all describe the institution. Keep one.")
    if named:
        limits.check_size(named[0].name, len(named[0].content), limits.MAX_SETTINGS_BYTES)
        findings.notes += [f"{grid.name} is passed over: {named[0].name} takes its place." for grid in grids]
        # The file may state the very encoding that it is written in.
        own = re.search(rb"""^\s*encoding\s*=\s*["']([\w-]+)["']""", named[0].content, re.MULTILINE)
        if own and lookup_encoding(own[1].decode()):
            encoding = own[1].decode()
        text, _ = sheets.as_utf8(named[0], encoding, known.accented_words)
        return settings.from_toml(named[0].name, text.decode(), findings)
    if grids:
        sheet = grids[0].read(
            lambda cell: settings.is_key(cell) or cells.fold(cell) == "value", encoding, known.accented_words
        )
        return settings.from_rows(sheet.name, [sheet.header, *sheet.first_rows(5000)], findings)
    return StatedSettings()


def _institution(stated: StatedSettings, known: Known, reading: Reading) -> Institution | None:
    findings = reading.findings
    if not stated.file and not known.settings:
        findings.add(Problem(f"{NO_SCALE}, or add the institution in the admin.", unmapped="scale"))
    elif not stated.file or not any(problem.file.startswith(stated.file) for problem in findings.problems):
        try:
            return settings.as_institution(reading.settings)
        except InputError as error:
            findings.add(Problem(str(error), stated.file))
    return None
