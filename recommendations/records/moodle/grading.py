"""Turns a Moodle total into a grade and a status on the institution's scale."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Status

# Moodle's default letters, each with the lowest percentage that earns it.
_LETTERS = {"A": 93, "A-": 90, "B+": 87, "B": 83, "B-": 80, "C+": 77, "C": 73, "C-": 70, "D+": 67, "D": 60, "F": 0}
_PASSES = ("pass", "passed", "merit", "distinction", "competent", "satisfactory", "bestanden")
_FAILS = ("fail", "failed", "not passed", "not yet competent", "unsatisfactory", "nicht bestanden")
_USUAL_WORDS = dict.fromkeys(_PASSES, Status.PASSED.value) | dict.fromkeys(_FAILS, Status.FAILED.value)


class Result(NamedTuple):
    """As a record stores it. The grade is blank where there is only a verdict."""

    grade: str
    status: Status


UNKNOWN = Result("", Status.UNKNOWN)


def percentage(points: float | None, maximum: float | None, minimum: float = 0) -> float | None:
    """None for no grade, and for a course without grade items, whose maximum is 0."""
    if points is None or maximum is None or not maximum > minimum or not math.isfinite(points + maximum + minimum):
        return None
    return round(100 * (points - minimum) / (maximum - minimum), 6)


def default_letter(percent: float) -> str:
    return next((letter for letter, lowest in _LETTERS.items() if percent >= lowest), "F")


@dataclass(frozen=True)
class Grading:
    """`pass_percent` is the Moodle total that earns the pass mark. `words` gives Moodle's words a grade or a status."""

    scale: GradeScale
    pass_percent: float | None = None
    words: Mapping[str, object] = field(default_factory=dict)

    def of_points(self, points: float | None, maximum: float | None, minimum: float = 0) -> Result:
        return self.of_percent(percentage(points, maximum, minimum))

    def of_percent(self, percent: float | None) -> Result:
        """0% is the worst grade, the pass percentage is the pass mark and 100% the best, with straight lines between."""
        if percent is None or not math.isfinite(percent) or self.needs_pass_percent:
            return UNKNOWN
        scale, mark, percent = self.scale, self.pass_mark, min(max(percent, 0), 100)
        if mark is None:
            letter = default_letter(percent)
            return self._graded(letter if letter in scale.letters else letter[0])
        if percent >= mark:
            share = (percent - mark) / (100 - mark) if mark < 100 else 1
            points = round(scale.passing + (scale.best - scale.passing) * share, 2)
            return Result(f"{points if scale.passes(points) else scale.passing:g}", Status.PASSED)
        points = round(scale.worst + (scale.passing - scale.worst) * percent / mark, 2)
        if scale.passes(points):  # Rounding must not carry a fail over the mark.
            points -= math.copysign(0.01, scale.best - scale.worst)
        return Result(f"{points:g}" if scale.holds(points) else "", Status.FAILED)

    def of_word(self, word: str) -> Result | None:
        """A scale's word or a letter; None if nobody has said what it means. "-" is Moodle's sign for no grade.

        A scale's position is no percentage: "Pass" of Fail, Pass, Distinction is shown as 50% and as the letter F.
        """
        key = " ".join(word.split()).casefold()
        if key in ("", "-"):
            return UNKNOWN
        meaning = self._meanings.get(key, "")
        if meaning in list(Status):
            return Result("", Status(meaning))
        return self.of_grade(meaning)

    def of_grade(self, grade: str) -> Result | None:
        """A grade that is already written on the institution's scale; None if it is not."""
        grade = grade if grade in self.scale.letters else grade.replace(",", ".")
        return self._graded(grade) if self.scale.holds(self.scale.points(grade)) else None

    @property
    def needs_pass_percent(self) -> bool:
        """Whether a percentage means nothing on this scale, because it has neither a pass mark nor Moodle's letters."""
        return self.pass_mark is None and not set("ABCDF") <= set(self.scale.letters)

    def _graded(self, grade: str) -> Result:
        return Result(grade, Status.PASSED if self.scale.passes(self.scale.points(grade)) else Status.FAILED)

    @property
    def proportional(self) -> bool:
        """A scale such as 0 to 10, 20 or 100 is itself a share of the points. Grade points, 0 to 4, are not."""
        return self.scale.worst == 0 and self.scale.best >= 10

    @cached_property
    def pass_mark(self) -> float | None:
        """The percentage that passes, where the administrator or the scale says."""
        if self.pass_percent is not None:
            return self.pass_percent
        return round(100 * self.scale.quality(self.scale.passing), 6) if self.proportional else None

    @cached_property
    def _meanings(self) -> dict[str, str]:
        meanings = {**_USUAL_WORDS, **{letter: letter for letter in self.scale.letters}, **self.words}
        return {" ".join(word.split()).casefold(): str(meaning) for word, meaning in meanings.items()}
