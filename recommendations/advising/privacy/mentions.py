"""Recognises erased people in a text: by id, e-mail address or username, and by their name in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from courserec_common.spelling import ACCENTS, fold

MARK = "[erased]"
_WORD = re.compile(rf"(?:[^\W_]|[{ACCENTS}])+")
# What may stand between the words of one name, as in "Popescu, Liam", "L. Popescu" and "O'Neill-Smith".
_WITHIN_NAME = re.compile(r"[.,]?[ \xa0]{0,2}|[-'’]")

Name = frozenset[str]


def words_of(text: str) -> Name:
    return frozenset(_WORD.findall(fold(text)))


class Mentions:
    """Words of a name are struck out unless they could mean someone who stays, or are one ordinary word alone."""

    def __init__(
        self, identifiers: Iterable[str], names: Iterable[str], staying_names: Iterable[str], ordinary_words: Name
    ) -> None:
        alternatives = "|".join(map(re.escape, sorted(identifiers, key=len, reverse=True)))
        self._identifiers = re.compile(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", re.I) if alternatives else None
        self._erased, self._staying = _by_word(names), _by_word(staying_names)
        self._ordinary = ordinary_words

    def strike_out(self, text: str) -> str:
        if self._identifiers:
            text = self._identifiers.sub(MARK, text)
        names = {name for word in words_of(text) for name in self._erased.get(word, ())}
        for name in sorted(names, key=len, reverse=True):
            for run in reversed(list(_runs(text, name))):
                if self._identifies([word[0] for word in run], name):
                    text = text[: run[0].start()] + MARK + text[run[-1].end() :]
        return text

    def _identifies(self, written: list[str], name: Name) -> bool:
        found = {fold(word) for word in written}
        words, initials = {word for word in found & name if len(word) > 1} or found & name, found - name
        if not words or (len(found) == 1 and (found <= self._ordinary or _is_initial(written[0], name))):
            return False
        # In lower case, a part of a name is more likely an ordinary word.
        if "".join(written).islower() and (len(words) == 1 or words != name):
            return False
        return not any(
            words <= other and initials <= {word[0] for word in other - words}
            for other in self._staying.get(min(words), ())
        )


def _is_initial(word: str, name: Name) -> bool:
    return len(word) == 1 and len(name) > 1


def _by_word(names: Iterable[str]) -> dict[str, set[Name]]:
    found = defaultdict(set)
    for name in map(words_of, names):
        for word in name:
            found[word].add(name)
    return found


def _continues(before: re.Match[str], word: re.Match[str]) -> bool:
    """Whether two neighbouring words are one name. "Will will call" starts with a name of one word."""
    repeats = word[0] != before[0] and word[0] == before[0].lower()
    return not repeats and bool(_WITHIN_NAME.fullmatch(word.string, before.end(), word.start()))


def _runs(text: str, name: Name) -> Iterator[list[re.Match[str]]]:
    """Each stretch of the text that consists of words and initials of the name."""

    def belongs(word: re.Match[str]) -> bool:
        is_initial = word[0].isupper() and text[word.end() : word.end() + 1] == "."
        return fold(word[0]) in name or (is_initial and fold(word[0]) in {part[0] for part in name})

    for of_the_name, words in groupby(_WORD.finditer(text), belongs):
        run: list[re.Match[str]] = []
        for word in words if of_the_name else ():
            if run and not _continues(run[-1], word):
                yield run
                run = []
            run.append(word)
        if run:
            yield run
