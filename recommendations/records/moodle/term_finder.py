"""Finds the term of a Moodle course."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.engine.terms import Calendar, Term
from recommendations.records.moodle.course_codes import by_pattern, labels
from recommendations.records.moodle.models import MoodleCourse

HALF_YEAR = timedelta(days=183)
# A course that starts this close to a term's first day belongs to it.
NEAR = timedelta(days=21)
# Moodle proposes an end date a year after the start, so a longer course says nothing by its end.
LONGEST_TERM = timedelta(days=240)
TERMS_AHEAD = 4
_SEASON_NAME = re.compile(r"(Spring|Fall) \d{4}")
# The two ways in which `HalfYears` names terms.
HALF_YEAR_NAMES = (_SEASON_NAME, re.compile(r"\d{4}-[12]"))


def _key(name: str) -> str:
    """The same for "Fall 2025" and "fall_2025": words and numbers, with a space around each."""
    return " {} ".format(" ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold())))


class TermFinder:
    """`terms` holds the stored terms, and those that would follow them."""

    def __init__(self, stored: Sequence[Term], pattern: str, category_first: bool) -> None:
        self.pattern, self.category_first = pattern, category_first
        self.terms = {term.name: term for term in stored}
        self._starts = sorted((start, name) for name, start in self._spans(stored).items())
        self._keys = {name: _key(name) for name in self.terms}

    def find(self, course: MoodleCourse) -> tuple[str, str]:
        """The term's name and how it was found, or a blank and why not."""
        if course.chosen_term_id:
            return course.chosen_term_id, "term chosen here"
        captured = _key(by_pattern(course, self.pattern, "term"))
        ways = [(next((name for name, key in self._keys.items() if key == captured), ""), "the pattern")]
        ways += [(self._named_in([text]), kind) for kind, text in labels(course).items()]
        category = (self._named_in(course.categories), "category")
        dated = bool(self.terms) and all(term.starts_on for term in self.terms.values())
        if self.category_first or not dated:
            ways.append(category)
        if found := next((way for way in ways if way[0]), None):
            return found[0], f"term by {found[1]}"
        if course.starts_at and (name := self._by_dates(timezone.localdate(course.starts_at), course)):
            return name, "term by dates"
        if category[0]:
            return category[0], "term by category"
        if not course.starts_at:
            return "", "it has no start date, and no name or category tells its term"
        return "", "its dates fall in no term" if self._starts else "the terms have no start dates to compare with"

    def _named_in(self, texts: Iterable[str]) -> str:
        for text in map(_key, texts):
            # A bare number inside a longer name may be the course's own.
            found = [n for n, key in self._keys.items() if key == text or (key in text and key.count(" ") > 2)]
            longest = max(found, key=len, default="")
            if found and all(self._keys[name] in self._keys[longest] for name in found):
                return longest
        return ""

    def _by_dates(self, start: date, course: MoodleCourse) -> str:
        if not self._starts:
            return ""
        first_day, name = min(self._starts, key=lambda term: abs(term[0] - start))
        if abs(first_day - start) <= NEAR:
            return name
        length = course.ends_at - course.starts_at if course.ends_at and course.starts_at else timedelta.max
        middle = start + (length / 2 if timedelta(0) < length <= LONGEST_TERM else timedelta(days=30))
        before = bisect_right(self._starts, middle, key=lambda term: term[0])
        first_day, name = self._starts[before - 1]
        return name if before and middle - first_day <= HALF_YEAR else ""

    def _spans(self, stored: Sequence[Term]) -> dict[str, date]:
        """When each term starts, as stated or as its name says, with the terms that follow the last stored one."""
        try:
            calendar = Calendar(stored)
            calendar = calendar.extended(calendar.names[-1], TERMS_AHEAD)
        except (InputError, IndexError):
            return {term.name: term.starts_on for term in stored if term.starts_on}
        dated = all(term.starts_on for term in stored)
        starts: dict[str, date] = {}
        by_season: dict[str, date] = {}
        for term, season in zip(calendar.terms, calendar.seasons, strict=True):
            if term.name not in self.terms and not re.fullmatch(r"[^+]*\d\d[^+]*", term.name):
                break  # The names follow no yearly pattern.
            start = term.starts_on or _start_by_name(term.name, season, calendar.seasons)
            if term.name not in self.terms:
                if dated:
                    last = max(starts.values())
                    start = by_season[season] + timedelta(days=365) if season in by_season else last + HALF_YEAR
                    if start <= last:
                        break
                self.terms[term.name] = Term(term.name, start if dated else None)
            if start:
                starts[term.name] = by_season[season] = start
        return starts


class HalfYears(TermFinder):
    """For a site without a calendar: courses that start from July to November are in the year's second term."""

    def __init__(self, stored: Sequence[Term], pattern: str, category_first: bool, categories: Iterable[str]) -> None:
        super().__init__(stored, pattern, category_first)
        # Seasons are named only where the site does so itself: half of the world has its spring in September.
        self._seasons = any(map(_SEASON_NAME.fullmatch, [term.name for term in stored] or categories))
        self._begun = {term.name for term in stored if term.starts_on}
        # Stored terms must not change what a course maps to, so names count only where the administrator asks.
        self._keys = self._keys if category_first or pattern else {}

    def _by_dates(self, start: date, course: MoodleCourse) -> str:
        shifted = start + timedelta(days=31 * (start.month == 12))
        second = shifted.month > 6
        name = f"{'Fall' if second else 'Spring'} {shifted.year}" if self._seasons else f"{shifted.year}-{1 + second}"
        if name not in self._begun:
            self._begun.add(name)
            self.terms[name] = Term(name, start)
        return name


def _start_by_name(name: str, season: str, seasons: Sequence[str]) -> date | None:
    """The usual start of "Fall 2025" or "WS 2025/26". A name such as "2025-2" does not tell."""
    semesters = "fall" in seasons or "spring" in seasons
    months = {"spring": 2, "summer": 6 if semesters else 4, "fall": 9, "german winter": 10}
    month = months.get(season) or (season == "winter" and (1 if semesters else 10))
    year = re.search(r"((?:19|20)\d\d)([/–-]\d\d)?", name)
    return date(int(year[1]) + bool(year[2] and month < 7), month, 1) if month and year else None
