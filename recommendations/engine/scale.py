"""Grade scales, whichever way up they are."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recommendations.engine.errors import InputError


@dataclass(frozen=True)
class GradeScale:
    """Compares grades. *Points* are numbers on this scale; *quality* runs from 0 (worst) to 1 (best).

    The methods that take points or quality work on numbers and on arrays alike.
    """

    best: float
    worst: float
    passing: float
    letters: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.best, self.worst, self.passing))) or self.best == self.worst:
            raise InputError("The best and the worst grade must be two different numbers.")
        for name, value in {"The pass mark": self.passing, **self.letters}.items():
            if not self.holds(value):
                raise InputError(f"{name} ({value:g}) is off the grade scale, {self.worst:g} to {self.best:g}.")

    def points(self, grade: str) -> float:
        """The number that a stored grade stands for; NaN for a blank or a mark without one."""
        if grade in self.letters:
            return self.letters[grade]
        try:
            value = float(grade)
        except ValueError:
            return math.nan
        return value if math.isfinite(value) else math.nan

    def quality(self, points: Any) -> Any:
        return (points - self.worst) / (self.best - self.worst)

    def from_quality(self, quality: Any) -> Any:
        return self.worst + quality * (self.best - self.worst)

    def passes(self, points: Any) -> Any:
        return points >= self.passing if self.best > self.worst else points <= self.passing

    def holds(self, points: Any) -> Any:
        return (points >= min(self.best, self.worst)) & (points <= max(self.best, self.worst))
