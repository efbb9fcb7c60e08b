"""Stores a change of a student's intentions, and what it does to their main plan."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance.inputs import lock
from recommendations.advising.intentions.context import StudentContext, context_of
from recommendations.advising.plans import editing
from recommendations.engine.errors import InputError
from recommendations.records.models import Student


def locked_context(student: Student) -> StudentContext:
    """Inside a transaction: the context of a student who has advice, which nobody else changes meanwhile."""
    lock(student)
    context = context_of(student)
    if context is None or not context.records.has_advice:
        raise InputError(_("There is no advice for you yet, so there is nothing to change."))
    return context


def save_change(context: StudentContext, after: StudentContext, course_set: list[str], complete: bool = False) -> None:
    """Store the intentions of `after`, and make `course_set` the first term of the main plan, if there is one.

    A plan that graduated is carried on to graduation again. With `complete`, so is any other.
    """
    after.intentions.save(context.intentions)
    if (plan := context.intentions.main_plan) is None:
        return
    draft, stored = after.planner.with_first_term(plan, course_set), context.planner.stored_draft(plan)
    graduated = context.planner.check(stored).graduates
    avoids_more = not (after.intentions.avoided - context.intentions.avoided).isdisjoint(draft.courses)
    is_changed = draft.courses != stored.courses or avoids_more or after.records.retakes != context.records.retakes
    if is_changed if graduated else complete:
        draft = context.plan_after(after, course_set).draft or draft
    editing.store(plan, draft, after)
