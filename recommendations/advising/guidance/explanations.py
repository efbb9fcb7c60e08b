"""Why a course is not in a student's set, and what staff have decided about their courses."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance import wording
from recommendations.advising.guidance.models import AdvisorChoice
from recommendations.advising.guidance.shapes import StaffDecision, Statement
from recommendations.advising.guidance.week.clashes import clash_of
from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.phrases import rule_text


def staff_decisions(context: StudentContext) -> list[StaffDecision]:
    """The newest first."""
    name, title = context.records.name, context.records.catalogue.title
    decisions = [
        StaffDecision(name(c.course_id), c.kind, wording.staff_text(c.kind), c.reason, c.given_by, c.given_at)
        for c in context.intentions.advisor_choices.values()
    ]
    for w in context.records.waivers:
        text = wording.staff_text(w.kind, title(w.replaces_id or ""))
        decisions.append(StaffDecision(name(w.course_id), w.kind, text, w.reason, w.granted_by, w.granted_at, w.pk))
    return sorted(decisions, key=lambda decision: decision.at, reverse=True)


def ruled_out(context: StudentContext, course_id: str) -> list[Statement]:
    """The rules or the advisor's choice that forbid a course next term. Empty if the student may take it."""
    records = context.records
    verdict = records.expected.verdict(course_id)
    if not verdict.eligible and (recorded := records.eligibility.verdict(course_id)).eligible:
        awaited = ", ".join(
            records.catalogue.title(c) for c in recorded.depends_on or records.retakes if c in records.retakes
        )
        text = _("It needs a pass in %(courses)s. If you expect one, say so under “Your courses this term”.")
        return [Statement("after_current", text % {"courses": awaited})]
    if not verdict.eligible:
        return wording.obstacles(verdict, records.catalogue.title, records.term)
    if course_id in context.intentions.excluded:
        return [Statement("excluded", wording.staff_text(AdvisorChoice.Kind.EXCLUDED))]
    if course_id in records.eligibility.ended:
        return [Statement("ended", _("You already have a result for it in %(term)s.") % {"term": records.term})]
    return []


def cannot_join(context: StudentContext, course_id: str, course_set: list[str]) -> list[Statement]:
    """Why a course that is wanted in `course_set` is not in it."""
    records, catalogue = context.records, context.records.catalogue
    if why := ruled_out(context, course_id):
        return why
    if context.takes_term_off:
        return [wording.term_off(records.term)]
    if equivalents := equivalents_in(context, course_id, course_set):
        text = _("It is equivalent to %(course)s, which is in your set.") % {"course": catalogue.title(equivalents[0])}
        return [Statement("twin", text)]
    if clash := clash_of(context, course_id, course_set):
        return [clash]
    if together := records.expected.verdict(course_id).together:
        text = _("It needs %(together)s in the same term, and they cannot join your set together.")
        return [Statement("together", text % {"together": rule_text(together, catalogue.title)})]
    return [Statement("limit", wording.beyond_limit(records.limit))]


def equivalents_in(context: StudentContext, course_id: str, course_set: list[str]) -> list[str]:
    catalogue = context.records.catalogue
    equivalents = catalogue.equivalent_to.get(catalogue.index[course_id], ())
    return [other for other in course_set if catalogue.index[other] in equivalents]
