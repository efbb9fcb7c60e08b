"""The way into this package that loads no numerical library until it is called."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from recommendations.engine.errors import InputError
from recommendations.records.models import Institution, Student, Term

if TYPE_CHECKING:
    from recommendations.advising.intentions.context import StudentContext


def context_of(student: Student) -> "StudentContext | None":
    """None while the institution has no grade scale or no terms."""
    from recommendations.advising.intentions.context import StudentContext

    try:
        return StudentContext.read(student)
    except InputError:
        if Institution.objects.exists() and Term.objects.exists():
            raise
        return None


def required_context_of(student: Student) -> "StudentContext":
    if (context := context_of(student)) is None:
        raise InputError(
            _("Your university has not loaded its courses and results yet. Come back later, or ask your advisor.")
        )
    return context
