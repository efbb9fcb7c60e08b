"""The advice as the student sees it, for every page and the API. Importing this loads no numerical library."""

from typing import TYPE_CHECKING

from recommendations.advising.guidance.models import AdvisorChoice, Choice
from recommendations.advising.guidance.shapes import Guidance, State
from recommendations.engine.errors import InputError
from recommendations.records.models import Institution, Student, Term

if TYPE_CHECKING:
    from recommendations.advising.guidance.situation import Situation


def advice_for(student: Student, grades: bool = False) -> Guidance:
    """The published run's courses under today's records and waivers, with the student's and the advisor's wishes.

    `grades` says that the student has asked for expected grades and pass chances.
    """
    from recommendations.advising.guidance.cards import guidance

    situation = situation_of(student)
    return guidance(situation, grades) if situation else Guidance(State.NO_RUN)


def situation_of(student: Student) -> "Situation | None":
    """None while the institution has no grade scale or no terms."""
    from recommendations.advising.guidance.situation import Situation

    try:
        return Situation(student)
    except InputError:
        if Institution.objects.exists() and Term.objects.exists():
            raise
        return None


def unwanted_by(student: Student, **details: object) -> set[str]:
    """For the planner: the courses that the student has dismissed, or their advisor has excluded."""
    dismissed = student.course_choices.filter(kind=Choice.Kind.DISMISSED).values_list("course", flat=True)
    kinds = dict(student.advisor_choices.values_list("course", "kind"))
    return {course for course in {*dismissed, *kinds} if kinds.get(course) != AdvisorChoice.Kind.RECOMMENDED}
