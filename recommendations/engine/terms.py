"""The order of terms, their seasons, and the names of terms that no file names yet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from recommendations.engine.errors import InputError

_WORDS = {
    "spring": "spring sp spr fs frühjahr",
    "summer": "summer su sum ss sose sommer sommersemester",
    "fall": "fall autumn fa hs herbst",
    "german winter": "ws wise wintersemester",
    "winter": "winter wi win",
}
_SEASON_OF_WORD = {word: season for season, words in _WORDS.items() for word in words.split()}
_MONTH = {"winter": 1, "spring": 2, "summer": 6, "fall": 9, "german winter": 10}
# The other term of a two-term year, for naming the next term when the records hold less than a year.
_OTHER_HALF = {"1": "2", "2": "1", "spring": "Fall", "fall": "Spring", "autumn": "Spring", "ss": "WS", "ws": "SS"}
_FULL_YEAR = re.compile(r"((?:19|20)\d\d)(?:([/–-])(\d{4}|\d\d)(?!\d))?")
_SHORT_YEAR = re.compile(r"(?<!\d)(\d\d)(?:([/–-])(\d\d))?(?!\d)")


class Term(NamedTuple):
    """A row of the terms table. None means that the institution did not say."""

    name: str
    starts_on: date | None = None
    regular: bool | None = None


@dataclass(frozen=True)
class _Name:
    """A term's name, taken apart around its year."""

    before: str
    year: str = ""
    joint: str = ""
    second_year: str = ""
    after: str = ""
    word: str = ""

    @classmethod
    def of(cls, name: str) -> "_Name":
        words = re.findall(r"[^\W\d]+", name.lower())
        word = next((_SEASON_OF_WORD[w] for w in words if w in _SEASON_OF_WORD), "")
        found = _FULL_YEAR.search(name) or (_SHORT_YEAR.search(name) if word else None)
        if not found:
            return cls(name, word=word)
        if found[3] and int(found[3]) % 100 == (int(found[1]) + 1) % 100:
            return cls(name[: found.start()], found[1], found[2], found[3], name[found.end() :], word)
        return cls(name[: found.start()], found[1], after=name[found.end(1) :], word=word)

    @property
    def season(self) -> str:
        return self.word or f"{self.before} {self.after}".strip(" ./-_").lower()

    def a_year_later(self) -> str:
        years = [
            year and str((int(year) + 1) % 10 ** len(year)).zfill(len(year)) for year in (self.year, self.second_year)
        ]
        return f"{self.before}{years[0]}{self.joint}{years[1]}{self.after}"


def _keys_by_name(names: Sequence[str]) -> dict[str, tuple] | None:
    """A sort key for each name, or None where the names do not settle the order."""
    parts = {name: _Name.of(name) for name in names}
    words = {part.word for part in parts.values()}
    keys: dict[str, tuple] = {}
    if len({(bool(part.year), bool(part.word)) for part in parts.values()}) > 1:
        return None
    for name, part in parts.items():
        if part.word and part.year:
            month, year = _MONTH[part.word], int(part.year)
            if len(part.year) == 2:
                year += 1900 if year > 68 else 2000
            if part.word == "winter" and not words & {"spring", "fall"}:
                if "summer" in words and not part.second_year:
                    return None  # "Winter 2024" opens the year in some countries and closes it in others.
                month = _MONTH["german winter"]
            keys[name] = (year + (bool(part.second_year) and month < 7), month)
        elif part.year and not re.search(r"[^\W\d]{2}", re.sub(r"[^\W\d]+(?=\W*\d)|\b[iv]+\b", "", part.season)):
            keys[name] = (int(part.year), [piece.zfill(9) for piece in re.findall(r"\d+|[^\W\d]+", part.season)])
        elif not part.year and len({re.sub(r"\d+", "0", other.lower()) for other in names}) == 1:
            keys[name] = tuple(map(int, re.findall(r"\d+", name)))
        else:
            return None
    return keys if len(set(map(repr, keys.values()))) == len(keys) else None


def _in_order(terms: Sequence[Term]) -> list[Term]:
    dated = sorted((term for term in terms if term.starts_on), key=lambda term: (term.starts_on, term.name))
    if len(dated) == len(terms) or len(terms) == 1:
        return dated or list(terms)
    keys = _keys_by_name([term.name for term in terms])
    if keys and all(keys[a.name] < keys[b.name] for a, b in pairwise(dated)):
        return sorted(terms, key=lambda term: keys[term.name])
    undated = ", ".join(f"“{term.name}”" for term in [term for term in terms if not term.starts_on][:6])
    raise InputError(f"The names {undated} do not tell the order of the terms. Give each a start date in terms.csv.")


class Calendar:
    """Terms in order. A term's *position* is its index in `names`."""

    def __init__(self, terms: Iterable[Term], ordered: bool = False) -> None:
        self.terms = list(terms) if ordered else _in_order(list(terms))
        self.names = [term.name for term in self.terms]
        self.position = {name: position for position, name in enumerate(self.names)}

    @cached_property
    def regular(self) -> list[bool]:
        """Whether each term is a semester of study. Unless stated, a summer between springs and falls is not."""
        words = [_Name.of(name).word for name in self.names]
        breaks = {"summer", "winter"} if {"spring", "fall"} <= set(words) else set()
        return [
            word not in breaks if t.regular is None else t.regular for t, word in zip(self.terms, words, strict=True)
        ]

    @cached_property
    def seasons(self) -> list[str]:
        """A label that terms at the same time of year share; blank where nothing tells."""
        names = [_Name.of(name) for name in self.names]
        if all(name.year for name in names):
            return [name.season for name in names]
        seasons = [str(term.starts_on.month // 4 % 3) if term.starts_on else "" for term in self.terms]
        per_year = len(set(seasons) - {""})
        for position, season in enumerate(seasons):
            if not season and position >= per_year > 0:
                seasons[position] = seasons[position - per_year]
        return seasons

    def including(self, name: str) -> "Calendar":
        """This calendar with `name` in it. A name that cannot be placed comes after every known term."""
        if name in self.position:
            return self
        try:
            return Calendar([*self.terms, Term(name)])
        except InputError:
            return Calendar([*self.terms, Term(name, regular=True)], ordered=True)

    def extended(self, after: str, count: int) -> "Calendar":
        """This calendar, with further terms named so that at least `count` regular ones follow `after`."""
        calendar = self
        while len(calendar.regular_after(after)) < count:
            calendar = Calendar([*calendar.terms, Term(calendar._next_name(), regular=True)], ordered=True)
        return calendar

    def regular_after(self, name: str) -> list[str]:
        """The known regular terms later than `name`."""
        return [self.names[p] for p in range(self.position[name] + 1, len(self.names)) if self.regular[p]]

    def next_regular(self, name: str) -> str:
        """The first regular term after `name`, whether or not it is known yet."""
        return self.extended(name, 1).regular_after(name)[0]

    def _next_name(self) -> str:
        regular = [name for name, regular in zip(self.names, self.regular, strict=True) if regular] or self.names
        parts = [_Name.of(name) for name in regular]
        last, name = parts[-1], regular[-1]
        if not last.year:
            counted = re.sub(r"\d+(?=\D*$)", lambda n: str(int(n[0]) + 1).zfill(len(n[0])), self.names[-1])
            return counted if counted not in self.position else f"{self.names[-1]} + 1"
        # Walk back one year: the term that followed this season last time follows it again.
        year_ago = max((i for i, part in enumerate(parts[:-1]) if part.season == last.season), default=-1)
        if len(parts) > 1 and (year_ago >= 0 or len(parts) > 2 or parts[0].year != last.year):
            following = parts[year_ago + 1].a_year_later()
        elif (half := re.search(r"[^\W_]+", last.before + last.after)) and half[0].lower() in _OTHER_HALF:
            later = _Name.of(last.a_year_later()) if half[0].lower() in ("2", "fall", "autumn", "ws") else last
            before, after = (
                text.replace(half[0], _OTHER_HALF[half[0].lower()]) for text in (later.before, later.after)
            )
            following = f"{before}{later.year}{later.joint}{later.second_year}{after}"
        else:
            following = parts[0].a_year_later()
        return following if following not in self.position else f"{name} + {len(self.names)}"
