"""Moodle's names, times and lists as plain values."""

import html
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from recommendations.records.files.limits import NAME_LENGTH

# The two ways to write a name in several languages. They arrive as typed where Moodle's filter is off for headings.
_TRANSLATIONS = (
    re.compile(r"\{\s*mlang\s+([\w, -]+)\}(.*?)\{\s*mlang\s*\}", re.I | re.S),
    re.compile(r"<span(?=[^>]*multilang)[^>]*\blang=[\"']([\w-]+)[^>]*>(.*?)</span>", re.I | re.S),
)


def plain(name: object) -> str:
    """Without markup or entities, and in English where there is a choice."""
    return _without_markup(str(name or "")[:2000])


# A grade report repeats the same few ranges and grades for every student.
@lru_cache(maxsize=20_000)
def _without_markup(text: str) -> str:
    for translations in _TRANSLATIONS:
        text = _one_language(text, translations)
    return one_line(html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", text)))


def one_line(text: object) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", str(text or "")).split())[:NAME_LENGTH]


def moment(seconds: int | None) -> datetime | None:
    """Moodle writes 0 for no time."""
    return datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < 2**37 else None


def listed(reply: Any) -> list[Any]:
    """Refuses anything but a list, because an object in its place would otherwise pass for an empty one."""
    if not isinstance(reply, list):
        raise TypeError
    return reply


def _one_language(text: str, translations: re.Pattern[str]) -> str:
    def languages(block: re.Match[str]) -> list[str]:
        return [re.split("[_-]", code.strip().lower())[0] for code in block[1].split(",")]

    offered = [code for block in translations.finditer(text) for code in languages(block)]
    wanted = next((code for code in ("en", "other", *offered) if code in offered), "")
    return translations.sub(lambda block: block[2] if wanted in languages(block) else "", text)
