"""Finds courses by the words that a student types, whatever the letter case and accents."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from courserec_common.spelling import fold
from recommendations.engine.catalogue import Catalogue


class Match(NamedTuple):
    course_id: str
    # Whether the words are the whole code or title, and whether they stand together in the title.
    exact: bool
    in_title: bool


def matches(catalogue: Catalogue, query: str) -> list[Match]:
    """The courses whose code, title or department has every word, in the catalogue's order."""
    typed = _folded(query)
    words = set(typed.split())
    return [
        Match(course_id, typed in (code, title), typed in title)
        for course_id, (code, title, searched) in zip(catalogue.course_ids, _index(catalogue), strict=True)
        if all(word in searched for word in words)
    ]


# The search runs on every keystroke, and folding a large catalogue's titles would take most of its time.
@lru_cache(maxsize=1)
def _index(catalogue: Catalogue) -> list[tuple[str, str, str]]:
    """For each course its code, its title, and all that is searched."""
    departments = [_folded(name) for name in catalogue.departments]
    entries = []
    for course_id, department in zip(catalogue.course_ids, catalogue.department.tolist(), strict=True):
        code, title = _folded(course_id), _folded(catalogue.title(course_id))
        entries.append((code, title, f"{code} {title} {departments[department]}"))
    return entries


def _folded(text: str) -> str:
    return " ".join(fold(unicodedata.normalize("NFKC", text).casefold()).split())
