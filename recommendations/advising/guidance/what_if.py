"""Other sets for next semester, side by side. Importing this loads no numerical library."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from recommendations.advising.guidance.advice import situation_of
from recommendations.advising.guidance.shapes import CourseName
from recommendations.advising.plans.services import Way, earliest_graduations
from recommendations.engine.steering.preferences import Load
from recommendations.records.models import Student

if TYPE_CHECKING:
    from recommendations.advising.guidance.situation import Situation
    from recommendations.engine.steering.selection import Selection


@dataclass(frozen=True)
class Scenario:
    """`name` is a `Load`, or `now` or `later` for a retake. `credits` include the registered ones."""

    name: str
    is_current: bool
    courses: list[CourseName]
    credits: float
    # The range of the credits that may be expected from `courses`. Only on request, and where all have an estimate.
    expected: tuple[int, int] | None
    # None without requirements to graduate by.
    graduation: Way | None
    last_attempts: list[CourseName]


def compare_loads(student: Student, grades: bool = False) -> list[Scenario]:
    """A lighter, the usual and a fuller set, less those that would be no different. Empty without advice."""
    situation = situation_of(student)
    return loads(situation, grades) if situation and situation.is_ready else []


def compare_retake(student: Student, course_id: str, grades: bool = False) -> list[Scenario]:
    """The set with and without a failed course. The first is left out if the course cannot join the set."""
    situation = situation_of(student)
    return retake(situation, course_id, grades) if situation and situation.is_ready else []


def loads(situation: "Situation", grades: bool) -> list[Scenario]:
    sets = {load.value: situation.supposing(preferences=replace(situation.preferences, load=load)) for load in Load}
    usual = sets[Load.USUAL].chosen
    return _compared(situation, {n: s for n, s in sets.items() if n == Load.USUAL or s.chosen != usual}, grades)


def retake(situation: "Situation", course_id: str, grades: bool) -> list[Scenario]:
    selection, wishes = situation.selection, situation.wishes
    if course_id not in selection.worth or not situation.eligibility.verdict(course_id).attempts:
        return []
    sets = {"now": selection, "later": selection}
    if course_id in selection.chosen:
        sets["later"] = situation.supposing(unwanted={*wishes.unwanted, course_id})
    else:
        sets["now"] = situation.supposing(wanted=[*wishes.wanted, course_id], extra={*wishes.extra, course_id})
        if course_id not in sets["now"].chosen:
            del sets["now"]
    return _compared(situation, sets, grades)


def _compared(situation: "Situation", sets: dict[str, "Selection"], grades: bool) -> list[Scenario]:
    from recommendations.engine.steering.context import expected_credits

    ways: list[Way | None] = [None] * len(sets)
    if situation.has_requirements:
        chosen = [selection.chosen for selection in sets.values()]
        ways = [*earliest_graduations(situation.student, chosen, situation.eligibility.history)]
    grades = grades and situation.grades_allowed
    return [
        Scenario(
            name,
            selection.chosen == situation.selection.chosen,
            [situation.name(course_id) for course_id in selection.chosen],
            selection.load_of(selection.chosen),
            expected_credits(situation.catalogue, situation.rows, selection.chosen) if grades else None,
            way,
            [situation.name(c) for c in selection.chosen if situation.eligibility.verdict(c).last_attempt],
        )
        for (name, selection), way in zip(sets.items(), ways, strict=True)
    ]
