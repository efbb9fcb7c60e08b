"""Finds the catalogue course in a Moodle course's names."""

import re
from collections.abc import Iterable, Iterator

from recommendations.records.models import ID_LENGTH
from recommendations.records.moodle.models import MoodleCourse

_SEASON = "spring|summer|fall|autumn|winter|sose|wise|ws|ss|hs|fs|sp|su|fa"
_EDGE = " -_.:/()[]"
# "2025F", "Fall 2025", "2025-2", "2025/26", "WS2526" or "F25", set apart from the rest of the name.
_TERM = re.compile(
    rf"""(?<![^\W_])(?:
        (?:(?:{_SEASON}|[fsw])[-_ ]?)? (?P<year>(?:19|20)\d\d) (?:[-/._]\d{{1,4}})? (?:[-_ ]?(?:{_SEASON})|[a-z]\d?)?
      | (?:(?:{_SEASON})[-_ ]?|[fsw]) (?P<short>\d\d) (?:/?\d\d)?
    )(?![^\W_])""",
    re.I | re.X,
)


def labels(course: MoodleCourse) -> dict[str, str]:
    return {kind: text for kind, text in (("ID number", course.id_number), ("short name", course.short_name)) if text}


def by_pattern(course: MoodleCourse, pattern: str, group: str) -> str:
    """What the administrator's pattern captures as the `course` or the `term`."""
    matches = (re.search(pattern, text) for text in labels(course).values() if pattern)
    return next((found for match in matches if match and (found := match.groupdict().get(group))), "").strip()


def lasting_title(course: MoodleCourse) -> str:
    """The title without its run's term at either end, as in "Algebra (Fall 2025)". "Europe since 2024" stays whole."""
    title = course.title
    for found in _TERM.finditer(title):
        before, after = title[: found.start()], title[found.end() :]
        if _is_near(found, course.starts_at.year if course.starts_at else 0) and not found[0].isdecimal():
            if not after.strip(_EDGE):
                return before.rstrip(" -–_,:/([") or title
            if not before.strip(_EDGE):
                return after.lstrip(" -–_,:/)]")
    return title


class CourseFinder:
    """`grows` where Moodle is the only source, so that its courses become the catalogue."""

    def __init__(self, course_ids: Iterable[str], pattern: str, grows: bool) -> None:
        self.pattern, self.grows = pattern, grows
        self._ids: dict[str, set[str]] = {}
        for course_id in course_ids:
            self._ids.setdefault(course_id.casefold(), set()).add(course_id)

    def find(self, course: MoodleCourse, term: str) -> tuple[str, str]:
        """The course's id and how it was found, or a blank and why not."""
        if course.chosen_course_id:
            return course.chosen_course_id, "course chosen here"
        captured = by_pattern(course, self.pattern, "course")
        if self.grows:
            return self._new(course, captured)
        candidates = [(captured, "the pattern")]
        candidates += [(text, kind) for kind, text in labels(course).items()]
        candidates += [(code, kind) for kind, text in labels(course).items() for code in _without_term(text, term)]
        for code, kind in candidates:
            if known := self._known(code):
                return known, f"course by {kind}"
        return "", "no catalogue course has this ID number or short name"

    def _known(self, code: str) -> str:
        alike = self._ids.get(code.casefold(), set())
        return code if code in alike else next(iter(alike)) if len(alike) == 1 else ""

    def _new(self, course: MoodleCourse, captured: str) -> tuple[str, str]:
        if not course.ends_at and not course.has_items:
            return "", "with no end date and no grade items, it is not taken for a course of study"
        year = course.starts_at.year if course.starts_at else 0
        # The short name comes first: with nothing to check against, an ID number may be any system's row number.
        names = [(_code(text, year), text, kind) for kind, text in reversed(labels(course).items())]
        names.sort(key=lambda name: name[0] == name[1])
        code, _, kind = (captured, "", "the pattern") if captured else names[0] if names else ("", "", "")
        if not 0 < len(code) <= ID_LENGTH:
            return "", f"a course id needs 1 to {ID_LENGTH} characters"
        code = self._known(code) or code
        self._ids.setdefault(code.casefold(), set()).add(code)
        return code, f"course by {kind}"


def _is_near(term: re.Match[str], year: int) -> bool:
    return (int(term["year"] or term["short"]) - year) % 100 in (99, 0, 1)


def _rest(text: str, term: re.Match[str]) -> str:
    return text[: term.start()].strip(_EDGE) or text[term.end() :].strip(_EDGE)


def _without_term(text: str, term: str) -> Iterator[str]:
    own = re.search(rf"(?<![^\W_]){re.escape(term)}(?![^\W_])", text, re.I) if term else None
    for found in filter(None, (own, *reversed(list(_TERM.finditer(text))))):
        yield _rest(text, found)


def _code(text: str, year: int) -> str:
    """The name without its term. "HIST 2025" keeps its number, which may be the course's own."""
    for found in reversed(list(_TERM.finditer(text))):
        rest = _rest(text, found)
        if re.search(r"\d", rest) or (rest and _is_near(found, year) and not found[0].isdecimal()):
            return rest
    return text
