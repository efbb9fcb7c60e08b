"""Turns the text of one cell into its value. Each function raises an `InputError` that says what is wrong with it."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from recommendations.engine import expressions
from recommendations.engine.errors import InputError
from recommendations.records.files.limits import ID_LENGTH, NAME_LENGTH, TEXT_LENGTH

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_DASHES = str.maketrans("‐‑‒–—−’", "------'")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
# How people and programs keep a spreadsheet from dropping an id's leading zeros.
_PROTECTED = re.compile(r"""="(\d+)"|'(\d+)""")
_EXPONENT = re.compile(r"[1-9](?:[.,](\d+))?E\+(\d\d?)")
_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|#{3,}")
_COMMA_GROUPS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_GROUPS_AND_DECIMALS = re.compile(r"([1-9]\d{0,2}(?:,\d{3})+)\.(\d+)|([1-9]\d{0,2}(?:[. ]\d{3})+),(\d+)")
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "ja", "wahr"), True)
_FLAGS |= dict.fromkeys(("no", "n", "false", "0", "nein", "falsch"), False)
_WORD = re.compile("[A-Za-z\u0080-\u009f\u00a1-\U0010ffff]+")
_RANGE = re.compile(r"(\d[\d.,]*) ?(?:-|to|bis|\.\.) ?(\d[\d.,]*)")


def clean(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    cell = _INVISIBLE.sub("", cell).replace("\u00a0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", cell).strip()


def accented_words(text: str) -> set[str]:
    """The words that are not plain ASCII, and so depend on a file's encoding."""
    return {word for word in set(_WORD.findall(text)) if not word.isascii()}


def fold(word: str) -> str:
    """The same for all spellings that differ only in letter case, spacing, width or kind of dash."""
    plain = word if word.isascii() else unicodedata.normalize("NFKC", clean(word)).translate(_DASHES)
    return " ".join(plain.casefold().split())


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """The same for `Student ID`, `student_id` and `StudentId`."""
    return re.sub(r"[\W_]+", "", fold(name))


def text(cell: str, length: int = TEXT_LENGTH) -> str:
    if len(cell) > length:
        raise InputError(f"it is longer than {length:,} characters")
    return cell


def line(cell: str, length: int = NAME_LENGTH) -> str:
    return text(cell if cell.isprintable() else " ".join(cell.split()), length)


def label(cell: str, length: int = NAME_LENGTH) -> str:
    """A name that other rows refer to."""
    return text(" ".join(cell.split()), length)


def identifier(cell: str) -> str:
    if cell.isalnum():
        return text(cell, ID_LENGTH)
    if "\n" in cell:
        raise InputError("an id cannot hold a line break. Is a quotation mark left open?")
    short = _EXPONENT.fullmatch(cell)
    if _ERROR.fullmatch(cell) or (short and len(short[1] or "") < int(short[2])):
        raise InputError("a spreadsheet has destroyed this id. Format the column as text and fill it again")
    if short:
        cell = format(Decimal(cell.replace(",", ".")).normalize(), "f")
    elif protected := _PROTECTED.fullmatch(cell):
        cell = protected[1] or protected[2]
    elif grouped := _GROUPS_AND_DECIMALS.fullmatch(cell):
        cell = ".".join(re.sub(r"\D", "", part) for part in grouped.groups() if part)
    return label(cell, ID_LENGTH)


def person(cell: str) -> str:
    """A student's id. Some programs write a whole number as 12345.0 or 12,345."""
    if (cell := identifier(cell)).isalnum():
        return cell
    return cell.replace(",", "") if _COMMA_GROUPS.fullmatch(cell) else re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def moodle_user(cell: str) -> str:
    """Moodle's ids are whole numbers, so 12.345 can only be 12345."""
    return person(cell if cell.isalnum() else re.sub(r"(?<=\d)[. ](?=\d{3}(?:[. ]\d{3})*$)", "", cell))


def code(cell: str) -> str:
    """A term or course. Where the decimal sign is a comma, a spreadsheet saves 2024.1 as 2024,1."""
    if _COMMA_GROUPS.fullmatch(cell):
        raise InputError("the comma may be a thousands or a decimal separator. Format the column as text")
    return identifier(re.sub(r"^(\d+),(\d+)$", r"\1.\2", cell))


def codes(cell: str) -> str:
    """Several codes, such as the sections that a student attended, separated by single spaces."""
    return line(" ".join(re.split(r"[\s,;]+", cell)).strip())


def decimal(cell: str) -> str | None:
    """The number as written, but with a decimal point and no exponent. None if the cell is no number."""
    plain = fold(cell)
    return format(Decimal(plain.replace(",", ".")), "f") if _NUMBER.fullmatch(plain) else None


def amount(cell: str) -> float | None:
    if not cell:
        return None
    if (number := decimal(cell)) is None or not 0 <= float(number) <= 100_000:
        raise InputError("it is not a number from 0 to 100,000")
    return abs(float(number))


def whole(cell: str) -> int | None:
    if not cell:
        return None
    if (number := decimal(cell)) is None or not float(number).is_integer() or not 0 <= float(number) <= 1000:
        raise InputError("it is not a whole number from 0 to 1,000")
    return int(float(number))


def count(cell: str) -> int | None:
    if (number := whole(cell)) == 0:
        raise InputError("it must be 1 or more, or blank")
    return number


def headcount(cell: str) -> float | None:
    """People come whole, so the separator in 1,200 or 1.200 is one of thousands."""
    people = amount(re.sub(r"^([1-9]\d?)[,.'\s](\d{3})$", r"\1\2", cell))
    if people and not people.is_integer():
        raise InputError("it is not a whole number")
    return people


def amount_or_range(cell: str) -> tuple[float | None, float | None]:
    """The least and the most of a range such as 1-4. A single number has no most."""
    span = _RANGE.fullmatch(fold(cell))
    if not span:
        if cell and decimal(cell) is None:
            raise InputError("it is not a number, or a range such as “1 to 4” (a spreadsheet makes a date of 1-4)")
        return amount(cell), None
    least, most = amount(span[1]) or 0.0, amount(span[2]) or 0.0
    if least > most:
        raise InputError("a range must begin with its smaller number")
    return least, most if most > least else None


def amount_or_unlimited(cell: str) -> float | None:
    word = fold(cell)
    if word in ("unlimited", "yes", "true", "inf"):
        return math.inf
    if word in ("no", "false"):
        return None
    if cell and decimal(cell) is None:
        raise InputError("give a number of credits, or “unlimited”")
    return amount(cell)


def amount_or_all(cell: str) -> float | None:
    """None stands for all courses of the group."""
    if fold_name(cell) == "all":
        return None
    if may_be_thousands(cell):
        digits = cell[0] + cell[2:]
        raise InputError(f"it may have a thousands or a decimal separator. Write {digits} or {cell[0]}.{cell[2:]}0")
    if decimal(cell) is None:
        raise InputError("give a number of credits, or “all”")
    return amount(cell)


def may_be_thousands(cell: str) -> bool:
    return bool(_THOUSANDS.fullmatch(cell))


def yes_or_no(cell: str) -> bool | None:
    word = fold(cell).removesuffix(".0").rstrip(".")
    if cell and word not in _FLAGS:
        raise InputError("write yes or no")
    return _FLAGS.get(word)


def rule(cell: str) -> str:
    written = " ".join(cell.split())
    if fold(written) in ("-", "none", "n/a", "keine"):
        return ""
    expressions.parse(written)
    return written
