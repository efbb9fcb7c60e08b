"""The order of terms, their seasons, and the names of terms that no file names yet."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from recommendations.engine.errors import InputError
from recommendations.engine.term_names import next_name, sort_keys, spelling, taken_apart


class Term(NamedTuple):
    """A row of the terms table. None means that the institution did not say."""

    name: str
    starts_on: date | None = None
    regular: bool | None = None


def _in_order(terms: Sequence[Term]) -> list[Term]:
    dated = sorted((term for term in terms if term.starts_on), key=lambda term: (term.starts_on, term.name))
    if len(dated) == len(terms) or len(terms) == 1:
        return dated or list(terms)
    keys = sort_keys([term.name for term in terms])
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
        """Whether each term is a semester of study. Unless stated, the sessions between springs and falls are not."""
        words = [name.word for name in taken_apart(self.names)]
        semesters = {"spring", "fall"} & set(words)
        breaks = set(words) - {"", *semesters} if len(semesters) == 2 else {"summer"} if semesters else set()
        return [
            word not in breaks if t.regular is None else t.regular for t, word in zip(self.terms, words, strict=True)
        ]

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

    def check(self, name: str) -> None:
        """Refuse an unknown name that `including` would wrongly take for a term after all the others."""
        if name in self.position:
            return
        if meant := [known for known in self.names if spelling(known) == spelling(name)]:
            raise InputError(f"There is no term “{name}”. Did you mean “{meant[0]}”?")
        *known, new = taken_apart([*self.names, name])
        earlier = new.year and any(part.year and part.full_year > new.full_year + 1 for part in known)
        if earlier and self.including(name).names[-1] == name:
            raise InputError(f"The name “{name}” does not tell when that term is. Give it a start date in terms.csv.")

    def _next_name(self) -> str:
        regular = [name for name, regular in zip(self.names, self.regular, strict=True) if regular]
        return next_name(regular or self.names, self.names)
