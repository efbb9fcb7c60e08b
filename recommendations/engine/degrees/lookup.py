"""Looks up what degree rules name: courses by id, department, level, number, tag or credits, and grades and terms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from math import isnan, nan

import numpy as np
import pandas as pd

from recommendations.engine.degrees.syntax import Between
from recommendations.engine.scale import GradeScale

_DIGITS = re.compile(r"\d+")


def spelling(name: str) -> str:
    """Names in rules are compared without regard to case and spaces, so that `cs 111` finds `CS111`."""
    return "".join(name.casefold().split())


class Lookup:
    """`credits` has an entry for each row of `courses`, also where the table states none."""

    def __init__(self, courses: pd.DataFrame, credits: np.ndarray, scale: GradeScale, terms: Mapping[str, int]) -> None:
        self._courses, self.scale = courses, scale
        self.terms = {spelling(name): position for name, position in terms.items()}
        self._ids: list[str] = courses.course_id.tolist()
        self.position = {course_id: position for position, course_id in enumerate(self._ids)}
        self.everything = frozenset(self._ids)
        self.credits: dict[str, float] = dict(zip(self._ids, credits.tolist(), strict=True))

    def find(self, typed: str) -> str | None:
        return typed if typed in self.everything else self._by_spelling.get(spelling(typed))

    def in_department(self, name: str) -> frozenset[str]:
        """By the `department` column, or by the letters that the id begins with."""
        return frozenset(self._by_department.get(spelling(name), ()))

    def tagged(self, tag: str) -> frozenset[str]:
        return frozenset(self._by_tag.get(spelling(tag), ()))

    def between(self, span: Between) -> frozenset[str]:
        values = zip(self._ids, self._numbers[span.column], strict=True)
        return frozenset(course_id for course_id, value in values if span.low <= value <= span.high)

    def usual_credits(self, course_ids: Iterable[str]) -> float:
        found = sorted(self.credits[course_id] for course_id in course_ids)
        return found[len(found) // 2] if found else 1.0

    @cached_property
    def departments(self) -> dict[str, str]:
        """Each course's department, or else the letters that its id begins with."""
        stated = zip(self._ids, self._courses.department.tolist(), self._split_ids, strict=True)
        return {course_id: spelling(department or letters) for course_id, department, (letters, _) in stated}

    @cached_property
    def _split_ids(self) -> list[tuple[str, str]]:
        """`CS-111A` has the letters `CS` and the digits `111`. Of several numbers, as in `BIO2-400`, the longest counts."""
        return [
            (_DIGITS.split(one)[0].strip(" -_."), max(_DIGITS.findall(one), key=len, default="")) for one in self._ids
        ]

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(course_id): course_id for course_id in self._ids}

    @cached_property
    def _by_department(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for course_id, (letters, _) in zip(self._ids, self._split_ids, strict=True):
            for name in {self.departments[course_id], spelling(letters)}:
                found[name].append(course_id)
        return dict(found)

    @cached_property
    def _by_tag(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for course_id, tags in zip(self._ids, self._courses.tags.tolist(), strict=True):
            for tag in re.split("[,;]", tags):
                found[spelling(tag)].append(course_id)
        return dict(found)

    @cached_property
    def _numbers(self) -> dict[str, list[float]]:
        """Without a stated level, `CS216` is at level 200 and `CS3201` at level 3000."""
        digits = [found for _, found in self._split_ids]
        implied = [float(found[0].ljust(len(found), "0")) if found else nan for found in digits]
        stated = self._courses.level.tolist()
        return {
            "number": [float(found or nan) for found in digits],
            "level": [guess if isnan(level) else level for level, guess in zip(stated, implied, strict=True)],
            "credits": list(self.credits.values()),
        }
