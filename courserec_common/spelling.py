"""Compares names as people type them: in any letter case, and with or without accents."""

import re
import unicodedata
from collections import defaultdict

# Unicode does not write these letters as a plain letter with an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
ACCENTS = "\u0300-\u036f"
_ACCENT = re.compile(f"[{ACCENTS}]")
# The alphabets with accents lie below this code point, and so does the typographic apostrophe.
_END_OF_ALPHABETS = 0x2020


def fold(text: str) -> str:
    """`Álvarez` and `ALVAREZ` both become `alvarez`."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", text.lower())).translate(_PLAIN)
    return unicodedata.normalize("NFC", plain).replace("ς", "σ")


def _letters_by_fold() -> dict[str, str]:
    letters: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(_END_OF_ALPHABETS)):
        if letter.isalpha() or fold(letter) == "'":
            letters[fold(letter)] += letter
    return dict(letters)


_LETTERS = _letters_by_fold()


def loose_pattern(word: str) -> str:
    """A regular expression for all spellings of `word`. It lets either database search without an extension."""
    return f"[{ACCENTS}]*".join(
        f"[{_LETTERS[letter]}]" if letter in _LETTERS else re.escape(letter) for letter in fold(word)
    )
