"""Keeps text from running as a formula when a CSV file is opened in a spreadsheet program."""

import re

# Text that already begins with apostrophes gets one more, so that `unescape` can tell it from escaped text.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:\.\d+)?")


def escape(text: str) -> str:
    """`text` as a CSV cell that stays text: `=1+1` becomes `'=1+1`."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescape(cell: str) -> str:
    """The text that `escape` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
