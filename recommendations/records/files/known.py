"""What the reader is told of an installation, since it reads no database itself."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recommendations.engine.schema import Cell
from recommendations.engine.terms import Term
from recommendations.records.files.words import Entry

# Gives the words with accents that the stored names and titles hold.
StoredWords = Callable[[], set[str]]


@dataclass(frozen=True)
class Known:
    """What is stored already. Where files are read on their own, nothing is."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    entries: Sequence[Entry] = ()
    # The students, terms, courses, programmes and groups.
    names: Mapping[Cell, Collection[str]] = field(default_factory=dict)
    terms: Sequence[Term] = ()
    # How many results and courses in progress each term has.
    term_sizes: Mapping[str, int] = field(default_factory=dict)
    accented_words: StoredWords = set
