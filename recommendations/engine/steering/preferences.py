"""What a student can steer, and what that does to the worth of their courses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import isnan
from typing import Any

COMPONENTS = ("interest", "timing", "grade")
# A course of a preferred department is worth this many times as much, plus this share of the best course's worth.
PREFERRED_FACTOR, PREFERRED_SHARE = 1.5, 0.3


class Load(StrEnum):
    LIGHTER = "lighter"
    USUAL = "usual"
    FULLER = "fuller"


@dataclass(frozen=True)
class Preferences:
    # For each of `COMPONENTS`; only their ratios count. Empty: the run's own.
    weights: tuple[float, ...] = ()
    departments: tuple[str, ...] = ()
    load: Load = Load.USUAL


def pull(weights: Sequence[float], defaults: Sequence[float]) -> float:
    """How far the weights have moved: 0 at the defaults, and 1 where only one of them is left."""
    total = sum(weights)
    moves = [(w / total - d) / (1 - d) for w, d in zip(weights, defaults, strict=False) if total and d < 1]
    return round(max([0.0, *moves]), 6)


def reweighted(rows: Mapping[str, Mapping[str, Any]], weights: Sequence[float], share: float) -> dict[str, float]:
    """Each course's worth, with `share` of it given over to the `hybrid` mix under `weights`.

    Another method's ranking is no such mix, so it gives way by degrees: a small move makes a small change.
    """
    worth = {course: row["worth"] for course, row in rows.items()}
    mix = {
        course: sum(
            weight * row[name] for weight, name in zip(weights, COMPONENTS, strict=True) if not isnan(row[name])
        )
        for course, row in rows.items()
    }
    if not any(mix.values()):
        return worth
    scale = (max(worth.values()) or 1) / max(mix.values())
    return {course: (1 - share) * worth[course] + share * scale * mix[course] for course in rows}


def favouring(worth: Mapping[str, float], preferred: set[str]) -> dict[str, float]:
    bonus = PREFERRED_SHARE * (max(worth.values(), default=0) or 1)
    return {c: PREFERRED_FACTOR * value + bonus if c in preferred else value for c, value in worth.items()}
