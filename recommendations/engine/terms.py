"""The calendar: an institution's terms in order and without gaps, and which of them is now."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from recommendations.engine.errors import InputError
from recommendations.engine.term_names import sort_keys, spelling, taken_apart
from recommendations.engine.term_rhythm import STRAY_SHARE, numbered_terms, session_seasons, yearly_cycle
from recommendations.engine.vocabulary import MIN_GROUP

# A typed name is looked for among this many regular terms after the last known one.
TERMS_AHEAD = 6
# A term's size is compared with this many before it.
TERMS_COMPARED = 4
_YEAR = timedelta(days=365.25)


class Term(NamedTuple):
    """A row of the terms table. None means that the institution did not say."""

    name: str
    starts_on: date | None = None
    regular: bool | None = None


class Calendar:
    """Terms in order. A term's *position* is its index in `names`.

    Regular terms that lie between the given ones are added, so that a row which names a term years ahead does not make
    it the next. `sizes` has the number of records of each term, which tells a winter quarter from a winter session.
    """

    def __init__(self, terms: Iterable[Term], sizes: Mapping[str, int] | None = None, ordered: bool = False) -> None:
        """With `ordered`, the terms are taken as they come, and none is added."""
        self._sizes = sizes or {}
        self.terms = _with_regular_stated(list(terms) if ordered else _in_order(list(terms)), self._sizes)
        if not ordered:
            self.terms = self._by_rhythm(further=0)
        self.names = [term.name for term in self.terms]
        self.position = {name: position for position, name in enumerate(self.names)}
        # Whether each term is a semester (or quarter, or trimester) of study, and not a short session.
        self.regular = [bool(term.regular) for term in self.terms]

    @cached_property
    def seasons(self) -> list[str]:
        """A label that terms at the same time of year share; blank where nothing tells."""
        names = taken_apart(self.names)
        if all(name.year for name in names):
            return [name.season for name in names]
        seasons = [str(term.starts_on.month // 4 % 3) if term.starts_on else "" for term in self.terms]
        per_year = len(set(seasons) - {""})
        for position, season in enumerate(seasons):
            if not season and position >= per_year > 0:
                seasons[position] = seasons[position - per_year]
        return seasons

    @cached_property
    def terms_per_year(self) -> int:
        """The number of regular terms in a year, or 0 where the names do not tell."""
        return len(yearly_cycle([term.name for term in self.terms if term.regular], self.names, self._sizes))

    def including(self, name: str) -> "Calendar":
        """This calendar with `name` in it. A name that cannot be placed comes after every known term."""
        if name in self.position:
            return self
        with suppress(InputError):
            return Calendar([*self.terms, Term(name)], self._sizes)
        return Calendar([*self.terms, Term(name, regular=True)], self._sizes, ordered=True)

    def extended(self, after: str, count: int) -> "Calendar":
        """This calendar, with at least `count` regular terms after `after`.

        Terms whose names cannot be told are counted from the last known one, as “Lent + 1”.
        """
        if (lacking := count - len(self.regular_after(after))) <= 0:
            return self
        terms = self._by_rhythm(further=lacking)
        if len(terms) < len(self.terms) + lacking:
            terms = self.terms + [Term(f"{self.names[-1]} + {n + 1}", regular=True) for n in range(lacking)]
        return Calendar(terms, self._sizes, ordered=True)

    def regular_after(self, name: str) -> list[str]:
        """The known regular terms later than `name`."""
        return [self.names[p] for p in range(self.position[name] + 1, len(self.names)) if self.regular[p]]

    def next_regular(self, name: str) -> str:
        """The first regular term after `name`. An `InputError` asks for it where its name cannot be told."""
        following = self.regular_after(name) or [term.name for term in self._by_rhythm(further=1)[len(self.terms) :]]
        if not following:
            raise InputError(
                f"The names of the terms do not tell what follows “{name}”. List the next terms in terms.csv."
            )
        return following[0]

    def resolve(self, typed: str) -> str:
        """The term that a person means, as the records spell it, or an `InputError` if the name looks like a slip."""
        name = typed.strip()
        if name in self.position or not self.names:
            return name
        names = [term.name for term in self._by_rhythm(further=TERMS_AHEAD)]
        if name in names:
            return name
        if meant := [known for known in names if spelling(known) == spelling(name)]:
            return meant[0]
        # Where the institution's names follow no pattern, any new name may be right.
        if len(self.names) > 1 and sort_keys(self.names) and not sort_keys([*self.names, name]):
            raise InputError(
                f"“{name}” is not a term of these records, which have names such as “{self.names[-1]}”. "
                "If it is a new term, list it in terms.csv."
            )
        *known, new = taken_apart([*self.names, name])
        earlier = new.year and any(part.year and part.full_year > new.full_year + 1 for part in known)
        if earlier and self.including(name).names[-1] == name:
            raise InputError(f"The name “{name}” does not tell when that term is. Give it a start date in terms.csv.")
        return name

    def _by_rhythm(self, further: int) -> list[Term]:
        """The terms with their gaps filled, and `further` regular ones after them, as far as the names tell."""
        known = [term.name for term in self.terms]
        parts = taken_apart(known)
        if cycle := yearly_cycle([term.name for term in self.terms if term.regular], known, self._sizes):
            years = [part.full_year for part in parts if part.year]
            # A year may have had other seasons, or other names for them. Only the years since then are filled.
            seasons = {name.season for name in cycle}
            retired = [
                part.full_year
                for part, term in zip(parts, self.terms, strict=True)
                if term.regular and part.season not in seasons
            ]
            first = max(retired) + 1 if retired else min(years) - 1
            span = range(min(first, max(years)), max(years) + 2 + further // len(cycle) + 1)
            taken = {(part.full_year, part.season) for part in parts if part.year}
            names = [str(name.in_year(year)) for year in span for name in cycle if (year, name.season) not in taken]
        else:
            names = list(numbered_terms(known, further))
        added = [Term(name, regular=True) for name in dict.fromkeys(names) if name not in known]
        with suppress(InputError):
            terms = _in_order(self.terms + added) if added else self.terms
            places = [place for place, term in enumerate(terms) if term.name in set(known)]
            if places and [terms[place] for place in places] == self.terms:
                return terms[places[0] : places[-1] + 1 + further]
        return self.terms


def current_term(calendar: Calendar, sizes: Mapping[str, int]) -> str | None:
    """The term that the bulk of the records has reached. `sizes` counts results and courses in progress by term.

    A few early or mistyped rows do not move it. Where whole terms would be skipped, it takes half a usual term's rows.
    """
    now, usual, skipped, previous = None, list[int](), False, 0
    for name, regular in zip(calendar.names, calendar.regular, strict=True):
        size, expected = sizes.get(name, 0), median(usual[-TERMS_COMPARED:] or [0])
        if skipped:
            # Two small terms in a row are no slip: the records cover fewer students than they did.
            enough = size >= max(expected / 2, min(2, expected)) or min(size, previous) >= MIN_GROUP
        else:
            enough = size >= max(STRAY_SHARE * expected, min(2, expected / 3))
        if size and enough:
            now, skipped = name, False
            usual += [size] * regular
        elif regular:
            skipped = True
        previous = size if regular else previous
    return now


def _in_order(terms: Sequence[Term]) -> list[Term]:
    if len(terms) == 1:
        return list(terms)
    starts = _start_dates(terms)
    dated = sorted((term for term in terms if term.name in starts), key=lambda term: (starts[term.name], term.name))
    if len(dated) == len(terms):
        return dated
    keys = sort_keys([term.name for term in terms])
    if keys and all(keys[a.name] < keys[b.name] for a, b in pairwise(dated)):
        return sorted(terms, key=lambda term: keys[term.name])
    undated = ", ".join(f"“{term.name}”" for term in [term for term in terms if term.name not in starts][:6])
    raise InputError(f"The names {undated} do not tell the order of the terms. Give each a start date in terms.csv.")


def _start_dates(terms: Sequence[Term]) -> dict[str, date]:
    """As stated, or else reckoned from the same term of another year."""
    starts = {term.name: term.starts_on for term in terms if term.starts_on}
    names = [name for name in taken_apart([term.name for term in terms]) if name.year]
    examples = {name.pattern: name for name in names if str(name) in starts}
    for name in names:
        if str(name) not in starts and (example := examples.get(name.pattern)):
            starts[str(name)] = starts[str(example)] + (name.full_year - example.full_year) * _YEAR
    return starts


def _with_regular_stated(terms: Sequence[Term], sizes: Mapping[str, int]) -> list[Term]:
    """A term that does not say whether it is regular is like the last one of its season that does."""
    names = taken_apart([term.name for term in terms])
    regular = dict.fromkeys(session_seasons(names, sizes), False)
    stated = []
    for term, name in zip(terms, names, strict=True):
        if term.regular is not None:
            regular[name.season] = term.regular
        stated.append(term._replace(regular=regular.get(name.season, True)))
    return stated
