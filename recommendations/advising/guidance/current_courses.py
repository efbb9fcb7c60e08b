"""The courses that a student is taking, and the plan B for each. Nothing here tells a chance of passing."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance.shapes import CurrentCourse
from recommendations.advising.intentions.context import StudentContext

# The plan B names at most this many courses that build on the current one.
NAMED = 3


def current_courses(context: StudentContext) -> list[CurrentCourse]:
    records, expectations = context.records, context.records.expectations
    if not expectations.current:
        return []
    advised = [c for c in (records.rows if records.retakes else ()) if c in records.catalogue.index]
    awaited = {c: records.eligibility.verdict(c).depends_on for c in (*context.course_set, *advised)}
    waiting = {course_id: _waiting_for(context, course_id, awaited) for course_id in expectations.current}
    return [
        CurrentCourse(
            records.name(course_id),
            expectations.stated.get(course_id),
            course_id in records.retakes,
            _plan_b(context, course_id, waiting[course_id]),
        )
        for course_id in expectations.current
    ]


def _waiting_for(context: StudentContext, course_id: str, awaited: dict[str, tuple[str, ...]]) -> list[str]:
    """The advised courses that need a pass in this one. Those whose rule has an alternative do not."""
    records = context.records
    named = [
        c for c in awaited if course_id in awaited[c] and (course_id in records.retakes or c in context.course_set)
    ]
    if not named:
        return []
    eligible = records.supposing_retakes({*records.retakes, course_id}).eligible[0]
    return [other for other in named if not eligible[records.catalogue.index[other]]]


def _plan_b(context: StudentContext, course_id: str, waiting: list[str]) -> str:
    records, catalogue = context.records, context.records.catalogue
    recorded, course = records.eligibility, catalogue.index[course_id]
    is_supposed = course_id in records.retakes
    if course_id in context.course_set:
        text = _("Your set keeps a place for it, in case you need one.")
    elif recorded.attempts[0, course] + 1 >= catalogue.max_attempts[course]:
        text = _("If you do not pass it, your advisor can tell you what is still possible.")
    elif recorded.availability[course]:
        text = _("If you need to retake it, you can do so in %(term)s.") % {"term": records.term}
    else:
        text = _("If you need to retake it, you can do so in a later term.")
    if not waiting:
        return text
    more = (
        _("Once you pass it, you can go on to: %(courses)s.")
        if is_supposed
        else _("These would then wait: %(courses)s.")
    )
    return f"{text} {more % {'courses': ', '.join(map(catalogue.title, waiting[:NAMED]))}}"
