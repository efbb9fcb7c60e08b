"""What became of students who were given a similar risk in a run's self-check."""

from collections.abc import Callable, Mapping
from gettext import NullTranslations
from typing import Any, NamedTuple

from recommendations.engine.vocabulary import MIN_GROUP

# A group says nothing about a figure that lies further than this outside its range.
REACH = 0.05
_ENGLISH = NullTranslations()


class Reliability(NamedTuple):
    """Of `students` who were given a risk from `low` to `high`, `left` left."""

    students: int
    left: int
    low: float
    high: float

    def sentence(self, gettext: Callable[[str], str] = _ENGLISH.gettext) -> str:
        text = gettext("Of %(students)d students given a figure like this in the self-check, %(left)d left.")
        return text % self._asdict()


def reliability(card: Mapping[str, Any], risk: float | None) -> Reliability | None:
    """The self-check's group for this figure, or None where there is none. `card` is the whole card of the run."""
    if risk is None:
        return None
    groups = [
        Reliability(*(group[field] for field in Reliability._fields))
        for group in card.get("risk", {}).get("reliability", [])
        if group["students"] >= MIN_GROUP and group["low"] - REACH <= risk <= group["high"] + REACH
    ]
    return min(groups, key=lambda group: max(group.low - risk, risk - group.high), default=None)
