"""What the names of terms tell: their years, their seasons and their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

_MONTHS = "january february march april may june july august september october november december"
_WORDS = {
    "spring": "spring sp spr fs frühjahr frühjahrssemester",
    "summer": "summer su sum ss sose sommer sommersemester",
    "fall": "fall autumn fa hs herbst herbstsemester",
    "german winter": "ws wise wintersemester",
    "winter": "winter wi win",
    **{month: f"{month} {month[:3]} {month[:4]}" for month in _MONTHS.split()},
}
_SEASON_OF_WORD = {word: season for season, words in _WORDS.items() for word in words.split()}
_MONTH = {"winter": 1, "spring": 2, "summer": 6, "fall": 9, "german winter": 10}
_MONTH |= {month: number for number, month in enumerate(_MONTHS.split(), 1)}
# Single letters are read as seasons only if the institution's letters are exactly one of these sets.
# Beside F and W, S may be spring or summer. Either way it comes between them, so May stands for both.
_SEASON_LETTERS = (
    {"s": "spring", "f": "fall"},
    {"s": "spring", "u": "summer", "f": "fall"},
    {"f": "spring", "h": "fall"},
    {"w": "winter", "f": "fall"},
    {"s": "summer", "w": "german winter"},
    {"w": "january", "s": "may", "f": "september"},
)
# The letters A to L may number the terms or months. No season begins with one of these, so they show that they do.
_COUNTING = set("bcdgj")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
# The terms of a two-term year, for naming the next one when the records hold less than a year.
_HALVES = [("1", "2"), ("01", "02"), ("I", "II"), ("Spring", "Autumn"), ("Spring", "Fall"), ("SP", "FA"), ("FS", "HS")]
_HALVES += [("SS", "WS"), ("SoSe", "WiSe"), ("Sommersemester", "Wintersemester")]
_OTHER_HALF = {one.lower(): other for pair in _HALVES for one, other in (pair, pair[::-1])}
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_FULL_YEAR = re.compile(r"((?:19|20)\d\d)(?:([/–-])(\d{4}|\d\d)(?!\d))?")
_SHORT_YEAR = re.compile(r"(?<!\d)(\d\d)(?:([/–-])(\d\d))?(?!\d)")
# Beside another number, two digits are a year only if they cannot be a month.
_LATE_SHORT_YEAR = re.compile(r"(?<!\d)(1[3-9]|[2-9]\d)(?:([/–-])(\d\d))?(?!\d)")
# Codes such as 2244 have a digit for the century, two for the year and one for the term.
_CODE = re.compile(r"(\d?)(\d\d)(\d)")
_MOST_TERMS_IN_A_CODED_YEAR = 6


@dataclass(frozen=True)
class TermName:
    """A term's name, taken apart around its year. `word` is the season or month that it states."""

    before: str
    year: str = ""
    joint: str = ""
    second_year: str = ""
    after: str = ""
    word: str = ""

    def __str__(self) -> str:
        return f"{self.before}{self.year}{self.joint}{self.second_year}{self.after}"

    @property
    def pieces(self) -> list[str]:
        """The words and numbers besides the year."""
        return _PIECE.findall(f"{self.before} {self.after}".lower())

    @property
    def season(self) -> str:
        return self.word or " ".join(self.pieces)

    @property
    def full_year(self) -> int:
        year = int(self.year)
        return year if len(self.year) == 4 else year + (1900 if year > 68 else 2000)

    @property
    def pattern(self) -> tuple:
        """What the name has in common with the same term of other years."""
        return self.before, len(self.year), self.joint, len(self.second_year), self.after

    def in_year(self, year: int) -> "TermName":
        """The name of the same term in another year."""
        second_year = self.second_year and str(year + 1)[-len(self.second_year) :]
        return replace(self, year=str(year)[-len(self.year) :], second_year=second_year)


def taken_apart(names: Sequence[str]) -> list[TermName]:
    """Pass all of an institution's names together: what a letter, 2244 or “2008-09” means depends on the others."""
    if coded := _codes_taken_apart(names):
        return coded
    letters = {re.sub(r"[\W\d_]", "", name.lower()) for name in names}
    seasons = next((known for known in _SEASON_LETTERS if set(known) == letters), _SEASON_OF_WORD)
    parts = [_taken_apart(name, seasons) for name in names]
    if any(not part.word and not part.joint and re.fullmatch(r"[/–-]\d\d", part.after) for part in parts):
        return [replace(p, joint="", second_year="", after=p.joint + p.second_year + p.after) for p in parts]
    return parts


def sort_keys(names: Sequence[str]) -> dict[str, tuple] | None:
    """A sort key for each name, or None where the names do not settle the order."""
    parts = taken_apart(names)
    if len({(bool(part.year), bool(part.word)) for part in parts}) != 1:
        return None
    keys = _by_season(parts) if parts[0].year and parts[0].word else _by_number(parts)
    return dict(zip(names, keys, strict=True)) if keys and len(set(keys)) == len(keys) else None


def spelling(name: str) -> tuple:
    """The same for names that differ only in letter case, punctuation or the place of the year."""
    (part,) = taken_apart([name])
    pieces = (_SEASON_OF_WORD.get(piece, piece.lstrip("0")) for piece in part.pieces)
    return (part.year and part.full_year, *pieces)


def other_half(name: TermName) -> TermName:
    """The other term of a year with two, or the same name where it has no known counterpart."""

    def swapped(text: str) -> str:
        return _PIECE.sub(lambda piece: _OTHER_HALF.get(piece[0].lower(), piece[0]), text)

    other = replace(name, before=swapped(name.before), after=swapped(name.after))
    if name.word == "german winter":
        return replace(other, joint="", second_year="")
    if name.word == "summer" and other != name and not name.second_year:
        return replace(other, joint="/", second_year=str(name.full_year + 1)[-2:])
    return other


def _codes_taken_apart(names: Sequence[str]) -> list[TermName]:
    """Empty unless the names are codes such as 2244, rather than years or a running number."""
    codes = [code for name in names if (code := _CODE.fullmatch(name))]
    if len(codes) < len(names) or all(map(_FULL_YEAR.fullmatch, names)):
        return []
    centuries, years, terms = ({code[group] for code in codes} for group in (1, 2, 3))
    running = max(map(int, names)) - min(map(int, names)) < len(names)
    if running or len(centuries) > 1 or len(years) < 2 or len(terms) > _MOST_TERMS_IN_A_CODED_YEAR:
        return []
    return [TermName(code[1], code[2], after=code[3]) for code in codes]


def _taken_apart(name: str, seasons: dict[str, str]) -> TermName:
    word = next((seasons[piece] for piece in _PIECE.findall(name.lower()) if piece in seasons), "")
    found = _FULL_YEAR.search(name)
    if not found and word:
        found = _SHORT_YEAR.search(name)
    elif not found and len(re.findall(r"\d+", name)) > 1:
        found = _LATE_SHORT_YEAR.search(name)
    if not found:
        return TermName(name, word=word)
    if found[3] and int(found[3]) % 100 == (int(found[1]) + 1) % 100:
        return TermName(name[: found.start()], found[1], found[2], found[3], name[found.end() :], word)
    return TermName(name[: found.start()], found[1], after=name[found.end(1) :], word=word)


def _by_season(parts: list[TermName]) -> list[tuple] | None:
    words, months = {part.word for part in parts}, dict(_MONTH)
    if "fs" in {piece for part in parts for piece in part.pieces} and "fall" not in words and len(words) > 1:
        return None  # FS is the spring beside HS, and the fall semester beside SS.
    if "winter" in words and not words & {"spring", "fall"}:
        if "summer" in words and not all(part.second_year for part in parts if part.word == "winter"):
            return None  # "Winter 2024" opens the year in some countries and closes it in others.
        months["winter"] = months["german winter"]
    return [(p.full_year + (bool(p.second_year) and months[p.word] < 7), months[p.word]) for p in parts]


def _by_number(parts: list[TermName]) -> list[tuple] | None:
    years = [part.full_year if part.year else 0 for part in parts]
    if len(set(years)) == len(years):
        return [(year,) for year in years]
    if len({(len(part.pieces), bool(part.second_year)) for part in parts}) > 1:
        return None
    varying = [column for column in zip(*(part.pieces for part in parts), strict=True) if len(set(column)) > 1]
    # Of several numbers the first counts most only after a year: “01.09.2024” may have its day or its month first.
    if len(varying) > 1 and any(not part.year or re.search(r"\d", part.before) for part in parts):
        return None
    columns = [_numbers(column) for column in varying]
    return list(zip(years, *columns, strict=True)) if all(columns) else None


def _numbers(column: Sequence[str]) -> list[int]:
    """What digits, Roman numerals or counting letters stand for. Empty for anything else, such as seasons' initials."""
    pieces = set(column)
    if pieces <= set(_ROMAN) and ("v" not in pieces or "iv" in pieces):  # Without IV, V is “verano”, the summer.
        column = [_ROMAN[piece] for piece in column]
    if pieces <= set("abcdefghijkl") and pieces & _COUNTING:
        return [ord(piece) for piece in column]
    return [int(piece) for piece in column] if all(piece.isdecimal() for piece in column) else []
