"""Which sections a record's `sections` cell names, as registrars write it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from recommendations.engine.timetable.sections import Section, Timetable

Words = tuple[str, ...]


class Named(NamedTuple):
    sections: list[Section]
    # False if a part of the cell names no section, or does not tell which.
    is_clear: bool


def named_in(timetable: Timetable, course_id: str, cell: str) -> Named:
    """Codes may hold spaces, and may follow their kind, as in "lecture 2 lab 1".

    Letter case and leading zeros count only where the cell can be read with them.
    """
    sections = [section for of_kind in timetable.kinds(course_id).values() for section in of_kind]
    found = _read(sections, cell, _words)
    return found if found.is_clear else _read(sections, cell, loose_words)


def _read(sections: Iterable[Section], cell: str, words_of: Callable[[str], Words]) -> Named:
    spellings: dict[Words, list[Section]] = defaultdict(list)
    for section in sections:
        for spelling in {words_of(section.name), words_of(f"{section.kind} {section.name}")}:
            spellings[spelling].append(section)
    words, codes, all_known = words_of(cell), dict[Words, list[Section]](), True
    while words:
        longest = next((words[:end] for end in range(len(words), 0, -1) if words[:end] in spellings), None)
        if longest:
            codes[longest] = spellings[longest]
        all_known &= bool(longest)
        words = words[len(longest) if longest else 1 :]
    found = _told_apart(list(codes.values()))
    return Named(found.sections, found.is_clear and all_known)


def _told_apart(meanings: list[list[Section]]) -> Named:
    """From the sections that each code could mean. Lectures and labs are often numbered alike."""
    sure = [options[0] for options in meanings if len(options) == 1]
    decided = {section.kind for section in sure}
    doubtful = [[s for s in options if s.kind not in decided] for options in meanings if len(options) > 1]
    # One such code stands for every kind that is left. Of two, nothing tells which is the lecture.
    if len(doubtful) == 1 and len({section.kind for section in doubtful[0]}) == len(doubtful[0]):
        return Named([*sure, *doubtful[0]], True)
    return Named(sure, not doubtful)


def _words(text: str) -> Words:
    return tuple(re.findall(r"[^\s,;/+]+", text))


def loose_words(text: str) -> Words:
    """The same for codes that differ only in letter case or leading zeros."""
    return _words(re.sub(r"(?<!\d)0+(?=\d)", "", text.casefold()))
