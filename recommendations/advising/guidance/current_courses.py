"""The courses that a student is taking, and the plan B for each. Nothing here tells a chance of passing."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance.shapes import CurrentCourse
from recommendations.advising.intentions.context import StudentContext

# The plan B names at most this many courses that build on the current one.
NAMED = 3


def current_courses(context: StudentContext) -> list[CurrentCourse]:
    records, expectations = context.records, context.records.expectations
    return [
        CurrentCourse(
            records.name(course_id),
            expectations.stated.get(course_id),
            course_id in records.retakes,
            _plan_b(context, course_id),
        )
        for course_id in expectations.current
    ]


def _plan_b(context: StudentContext, course_id: str) -> str:
    records, catalogue = context.records, context.records.catalogue
    recorded, course = records.eligibility, catalogue.index[course_id]
    is_supposed = course_id in records.retakes
    waiting = [
        other
        for other in (records.rows if is_supposed else context.course_set)
        if other in catalogue.index and course_id in recorded.verdict(other).depends_on
    ]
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
