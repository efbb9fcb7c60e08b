"""Says in words why courses do not fit into one week."""

from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from recommendations.advising.guidance.shapes import Statement
from recommendations.advising.intentions.context import StudentContext
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.sections import SectionKey


def clash_of(
    context: StudentContext, course_id: str, others: Sequence[str], firm_pins: Collection[SectionKey] = ()
) -> Statement | None:
    """Why the course has no place beside those of `others` that fit together. None if it has one."""
    week, title = context.week, context.records.catalogue.title
    if not week.timetable:
        return None
    kept = fitting(week, [other for other in others if other != course_id])
    if (conflict := week.conflict([*kept, course_id], firm_pins)) is None:
        return None
    rivals = [other for other in conflict.course_ids if other != course_id]
    if week.is_full(course_id):
        code, text = "full", _("%(course)s is full.")
    elif rivals:
        code, text = "clash", _("%(course)s clashes with %(others)s.")
    elif conflict.blocked:
        code, text = "blocked_hours", _("%(course)s has no open section outside your blocked hours that fits.")
    elif conflict.registered:
        code, text = "clash_with_registered", _("%(course)s clashes with what you are registered for.")
    else:
        code, text = "no_sections_fit", _("%(course)s has no open sections that fit together.")
    sentences = [text % {"course": title(course_id), "others": ", ".join(map(title, rivals))}]
    if rivals and conflict.blocked:
        sentences.append(_("They would fit without your blocked hours."))
    if conflict.pinned:
        sentences.append(_("Unpinning a section would make room."))
    if rivals and conflict.full:
        sentences.append(_("The sections that would fit are full."))
    return Statement(code, " ".join(sentences))


def clashes_in(
    context: StudentContext, course_ids: Sequence[str], firm_pins: Collection[SectionKey] = ()
) -> dict[str, Statement]:
    """Each course that has no place beside the ones before it, and why."""
    kept = fitting(context.week, course_ids)
    found = {c: clash_of(context, c, kept, firm_pins) for c in course_ids if c not in kept}
    return {course_id: why for course_id, why in found.items() if why}


def kept_out_by_timetable(context: StudentContext) -> dict[str, Statement]:
    """The courses that would be in the set but for a clash, blocked hours or a lack of seats, and why."""
    if not context.week.timetable or context.takes_term_off:
        return {}
    missing = [course_id for course_id in context.selection.first_choices if course_id not in context.course_set]
    found = {course_id: clash_of(context, course_id, context.course_set) for course_id in missing}
    return {course_id: why for course_id, why in found.items() if why}
