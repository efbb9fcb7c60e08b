"""The advice as the student sees it, for every page and the API."""

from recommendations.advising.guidance import cards, changes
from recommendations.advising.guidance.shapes import Guidance, State
from recommendations.advising.intentions.context import StudentContext, context_of
from recommendations.records.models import Student


def advice_for(student: Student, grades: bool = False) -> Guidance:
    """The set for next term under today's records, the student's and the advisor's choices, and the main plan.

    `grades` says that the student has asked for expected grades and pass chances.
    """
    return advice_in(context_of(student), grades)


def advice_in(context: StudentContext | None, grades: bool = False) -> Guidance:
    """The same, for a caller who has read the student's context already."""
    return cards.guidance(context, grades) if context else Guidance(State.NO_RUN)


def advice_for_swap(student: Student, course_id: str) -> Guidance:
    """The same, in which the other choices do not clash with the course that would make room for them."""
    context = context_of(student)
    return cards.guidance(context, grades=False, leaving=course_id) if context else Guidance(State.NO_RUN)


def show_advice(student: Student, grades: bool = False) -> Guidance:
    """The same, for the student's own eyes: what they are shown is remembered, so that later changes can be told."""
    if (context := context_of(student)) is None:
        return Guidance(State.NO_RUN)
    changes.note_first_sight(context)
    return cards.guidance(context, grades)
