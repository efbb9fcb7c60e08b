"""What an import refuses. A university of 50,000 students has about 1.2 million rows in 50 MB."""

from recommendations.engine.errors import InputError

MEGABYTE = 1_000_000
MAX_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_FILES = 1000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 200_000_000
MAX_LINE_BYTES = 2 * MEGABYTE
MAX_SHEET_CELLS = 30_000_000
MAX_SETTINGS_BYTES = MEGABYTE
# The header must be among this many first rows.
HEADER_ROWS = 50

ID_LENGTH = 100
NAME_LENGTH = 255
GRADE_LENGTH = 30
TEXT_LENGTH = MAX_LINE_BYTES


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size / MEGABYTE:,.0f} MB, over the limit of {limit // MEGABYTE:,} MB.")


def check_count(what: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{what} has {count:,} {things}, over the limit of {limit:,}.")
