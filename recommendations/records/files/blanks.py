"""Empty files in the records format, to fill in."""

import io
import zipfile

import xlsxwriter

from recommendations.engine.schema import TABLES
from recommendations.records.files.settings import SETTINGS, SETTINGS_FILE

_SETTINGS = """\
# Remove the # before each line that you fill in.
# name = "Example University"

[grades]
# best = 1.0
# worst = 5.0
# pass = 4.0

[grades.letters]
# "A" = 1.0

[rules]
# max_attempts = 3
# max_credits = 36

[average]
# attempts = "latest"
# probation_below = 2.0

# Your own words, and what they mean.
[columns]
# "Matrikelnummer" = "student_id"

[statuses]
# "bestanden" = "passed"

[marks]
# "W" = "withdrawn"
"""
# The records come first, since no other table is required.
_HEADERS = {name: TABLES[name].to_fill for name in ("records", *TABLES)}
_TEXTS = {SETTINGS_FILE: _SETTINGS} | {f"{name}.csv": ",".join(header) + "\n" for name, header in _HEADERS.items()}
ZIP, WORKBOOK = "courserec.zip", "courserec.xlsx"
NAMES = [WORKBOOK, ZIP, *_TEXTS]


def blank(name: str) -> bytes:
    """The content of one of `NAMES`."""
    if name in _TEXTS:
        return _TEXTS[name].encode()
    content = io.BytesIO()
    if name == ZIP:
        with zipfile.ZipFile(content, "w") as archive:
            for file, text in _TEXTS.items():
                archive.writestr(file, text)
    else:
        _write_workbook(content)
    return content.getvalue()


def _write_workbook(content: io.BytesIO) -> None:
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # As text, a cell keeps the zeros of 007, and 1.3 does not become a date.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for name, header in {"institution": ["setting", "value"], **_HEADERS}.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, len(header) - 1, 18, text)
            sheet.write_row(0, 0, header, bold)
            sheet.freeze_panes(1, 0)
        keys = [f"{setting.section}.{setting.key}" for setting in SETTINGS.values() if setting.section]
        book.get_worksheet_by_name("institution").write_column(1, 0, ["name", *keys])
