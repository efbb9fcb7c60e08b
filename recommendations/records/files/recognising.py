"""Tells which table each file or sheet holds: by its name, or else by its columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from recommendations.engine.schema import TABLES
from recommendations.records.files import cells
from recommendations.records.files.columns import problem_in
from recommendations.records.files.problems import Problem, quoted, some
from recommendations.records.files.sheets import Grid, Sheet
from recommendations.records.files.words import Words

_HOW_TO_MAP = "Map your own names in the admin, or under [columns] in institution.toml"


@dataclass
class Match:
    """A sheet, read as one table. `places` has the place of each column that the format knows."""

    sheet: Sheet
    table: str
    places: dict[str, int]

    @classmethod
    def of(cls, sheet: Sheet, table: str, words: Words) -> "Match":
        names = [words.column(table, heading) for heading in sheet.header]
        return cls(sheet, table, {name: names.index(name) for name in names if name})

    @property
    def missing(self) -> list[str]:
        missing = [name for name in TABLES[self.table].needed if name not in self.places]
        if self.table == "advisors" and not {"programme", "student_id"} & set(self.places):
            missing.append("programme or student_id")
        return missing

    @property
    def ignored(self) -> list[str]:
        used = set(self.places.values())
        return [
            name for place, cell in enumerate(self.sheet.header) if place not in used and (name := cells.clean(cell))
        ]

    @property
    def fit(self) -> tuple[int, int]:
        return len(self.places), -len(self.missing)


def heading_test(words: Words) -> Callable[[str], bool]:
    """Whether any table has a column with this heading."""
    return cache(lambda heading: len(heading) < 300 and any(words.column(table, heading) for table in TABLES))


def recognise(found: list[tuple[Grid, Sheet]], words: Words) -> list[Match]:
    """Sheets without a table's name count only if their columns leave no doubt, and no named one has that table."""
    matches = [Match.of(sheet, table, words) for grid, sheet in found if (table := words.table(grid.title))]
    named = {match.table for match in matches}
    unnamed = [
        (grid, sheet) for grid, sheet in found if not words.table(grid.title) and sheet.header and not grid.hidden
    ]
    for source in {id(grid.source): grid.source for grid, _ in unnamed}.values():
        table = words.table(source.stem)
        if table and table not in named:
            # A workbook that is named after its table may also have a sheet of notes.
            own = [Match.of(sheet, table, words) for grid, sheet in unnamed if grid.source is source]
            matches += [m for m in own if not m.missing and _best(m.sheet, words)[0].fit[0] <= m.fit[0]] or [
                max(own, key=lambda match: (match.fit, len(match.sheet.rows)))
            ]
    named = {match.table for match in matches}
    doubtful = []
    for _, sheet in unnamed:
        if any(match.sheet is sheet for match in matches):
            continue
        best, second = _best(sheet, words)[:2]
        is_clear = best.fit > second.fit and len(best.places) > 1
        if is_clear and not best.missing and best.table not in named:
            matches.append(best)
        else:
            doubtful.append((best, is_clear))
    if not matches and doubtful:
        best, is_clear = max(doubtful, key=lambda pair: (pair[0].fit, len(pair[0].sheet.rows)))
        if is_clear or len(found) == 1 or best.places:
            matches.append(best if is_clear else Match(best.sheet, "", {}))
    return matches


def header_problems(match: Match, words: Words) -> Iterator[Problem]:
    sheet = match.sheet
    headings = some([quoted(cell.strip()) for cell in sheet.header if cell.strip()], 20)
    if not headings:
        yield Problem("it is empty: it has not even a header", sheet.name)
    elif not match.table:
        cause = f"neither its name nor its columns ({headings}) tell its table. Name it after one: {', '.join(TABLES)}"
        yield problem_in(sheet, [sheet.header_row], f"{cause}. {_HOW_TO_MAP}", unmapped="columns")
    elif match.missing:
        cause = f"the {match.table} table lacks the column {', '.join(match.missing)}. The header has {headings}"
        yield problem_in(sheet, [sheet.header_row], f"{cause}. {_HOW_TO_MAP}", unmapped="columns")
    for place, heading in enumerate(sheet.header if match.table else []):
        first = match.places.get(name := words.column(match.table, heading), place)
        if first != place and not sheet.columns[first].equals(sheet.columns[place]):
            cause = f"columns {first + 1} and {place + 1} both stand for {name}, and differ. Remove or rename one"
            yield problem_in(sheet, [sheet.header_row], cause, cells.clean(heading))


def _best(sheet: Sheet, words: Words) -> list[Match]:
    return sorted((Match.of(sheet, table, words) for table in TABLES), key=lambda match: match.fit, reverse=True)
