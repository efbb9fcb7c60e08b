"""What the names of terms tell: their order, their seasons, and what the next one will be called."""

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
# Letters are seasons only as one of these whole sets. Beside F and W, S may be spring or summer: it starts between them.
_SEASON_LETTERS = (
    {"s": "spring", "f": "fall"},
    {"s": "spring", "u": "summer", "f": "fall"},
    {"f": "spring", "h": "fall"},
    {"w": "winter", "f": "fall"},
    {"s": "summer", "w": "german winter"},
    {"w": "january", "s": "may", "f": "september"},
)
# Letters up to L may count terms or months. They do if one of these, which begin no season's name, is among them.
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


@dataclass(frozen=True)
class Name:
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

    def a_year_later(self) -> "Name":
        year, second_year = (_one_more(year)[-len(year) :] for year in (self.year, self.second_year))
        return replace(self, year=year, second_year=second_year)


def taken_apart(names: Sequence[str]) -> list[Name]:
    """All of an institution's names together, since what a letter or “2008-09” means depends on the others."""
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


def next_name(regular: Sequence[str], known: Sequence[str]) -> str:
    """The name of the regular term after these, which are in order. It is none of the `known` names."""
    parts = taken_apart(regular)
    last = parts[-1]
    if not all(part.year for part in parts):
        counted = re.sub(r"\d+(?=\D*$)", lambda number: _one_more(number[0]), known[-1])
        return counted if counted not in known else f"{known[-1]} + 1"
    # The season that followed this one last time follows it again.
    year_ago = max((i for i, part in enumerate(parts[:-1]) if part.season == last.season), default=-1)
    following = parts[year_ago + 1] if len(parts) > 1 else _other_half(last)
    for _ in range(last.full_year - following.full_year + 3):
        name = str(following)
        if name not in known and following.full_year >= last.full_year:
            keys = sort_keys([*regular, name])
            if not keys or keys[name] > keys[regular[-1]]:
                return name
        following = following.a_year_later()
    return f"{regular[-1]} + {len(known)}"


def _taken_apart(name: str, seasons: dict[str, str]) -> Name:
    word = next((seasons[piece] for piece in _PIECE.findall(name.lower()) if piece in seasons), "")
    found = _FULL_YEAR.search(name)
    if not found and word:
        found = _SHORT_YEAR.search(name)
    elif not found and len(re.findall(r"\d+", name)) > 1:
        found = _LATE_SHORT_YEAR.search(name)
    if not found:
        return Name(name, word=word)
    if found[3] and int(found[3]) % 100 == (int(found[1]) + 1) % 100:
        return Name(name[: found.start()], found[1], found[2], found[3], name[found.end() :], word)
    return Name(name[: found.start()], found[1], after=name[found.end(1) :], word=word)


def _by_season(parts: list[Name]) -> list[tuple] | None:
    words, months = {part.word for part in parts}, dict(_MONTH)
    if "fs" in {piece for part in parts for piece in part.pieces} and "fall" not in words and len(words) > 1:
        return None  # FS is the spring beside HS, and the fall semester beside SS.
    if "winter" in words and not words & {"spring", "fall"}:
        if "summer" in words and not all(part.second_year for part in parts if part.word == "winter"):
            return None  # "Winter 2024" opens the year in some countries and closes it in others.
        months["winter"] = months["german winter"]
    return [(p.full_year + (bool(p.second_year) and months[p.word] < 7), months[p.word]) for p in parts]


def _by_number(parts: list[Name]) -> list[tuple] | None:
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
    if pieces <= set(_ROMAN) and ("v" not in pieces or "iv" in pieces):  # A lone V is “verano”.
        column = [_ROMAN[piece] for piece in column]
    if pieces <= set("abcdefghijkl") and pieces & _COUNTING:
        return [ord(piece) for piece in column]
    return [int(piece) for piece in column] if all(piece.isdecimal() for piece in column) else []


def _other_half(name: Name) -> Name:
    """The other term of the same year, or the same name where it has no known counterpart."""

    def swapped(text: str) -> str:
        return _PIECE.sub(lambda piece: _OTHER_HALF.get(piece[0].lower(), piece[0]), text)

    other = replace(name, before=swapped(name.before), after=swapped(name.after))
    if name.word == "german winter":
        return replace(other, joint="", second_year="")
    if name.word == "summer" and other != name and not name.second_year:
        return replace(other, joint="/", second_year=_one_more(name.year)[-2:])
    return other


def _one_more(digits: str) -> str:
    return digits and str(int(digits) + 1).zfill(len(digits))
