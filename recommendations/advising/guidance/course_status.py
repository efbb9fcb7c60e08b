"""Where any course stands for a student, and why it is not in their set."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance import cards, wording
from recommendations.advising.guidance.explanations import cannot_join, equivalents_in, ruled_out, staff_decisions
from recommendations.advising.guidance.shapes import CourseDetail, CourseStatus, Route, Statement
from recommendations.advising.guidance.week.clashes import clash_of
from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.phrases import rule_text
from recommendations.advising.plans.schedules import schedule_of
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.reasons import NO_GROUND, sentence
from recommendations.records.moodle.course_pages import course_pages

# By the code of the first thing that rules a course out. Any other makes it "blocked".
_STATUSES: dict[str, str] = {
    **dict.fromkeys([Obstacle.PASSED, Obstacle.DONE, Obstacle.MET_ELSEWHERE, Obstacle.EQUIVALENT], "done"),
    Obstacle.IN_PROGRESS: "taking",
    Obstacle.REGISTERED: "registered",
    "excluded": "excluded",
}


def status_of(context: StudentContext, course_id: str) -> CourseStatus:
    records = context.records
    course, why = records.name(course_id), ruled_out(context, course_id)
    if records.has_advice and course_id in context.course_set:
        return CourseStatus(course, "chosen", why)
    if why:
        return CourseStatus(course, _STATUSES.get(why[0].code, "blocked"), why)
    if choice := context.intentions.declined.get(course_id):
        return CourseStatus(
            course, "set_aside", [wording.refusal(choice.kind, records.catalogue.title(choice.course_id))]
        )
    if not records.has_advice:
        return CourseStatus(course, "open", [Statement(NO_GROUND.code, sentence(NO_GROUND, _))])
    return CourseStatus(course, "open", _passed_over(context, course_id))


def detail_of(context: StudentContext, course_id: str, grades: bool) -> CourseDetail:
    records, status = context.records, status_of(context, course_id)
    catalogue, course = records.catalogue, records.catalogue.index[course_id]
    card = peers = None
    if records.has_advice and status.status in ("chosen", "open"):
        card = cards.cards(context, [course_id], grades and records.grades_allowed)[course_id]
        peers = cards.peer_group(context)
    prerequisites, corequisites, equivalents = (
        rule_text(rules[course], catalogue.title)
        for rules in (catalogue.prerequisites, catalogue.corequisites, catalogue.equivalents)
    )
    return CourseDetail(
        status,
        records.term,
        catalogue.descriptions[course],
        prerequisites,
        corequisites,
        equivalents,
        card,
        advised=card is not None and course_id in (*context.course_set, *context.selection.worth),
        staff=[decision for decision in staff_decisions(context) if decision.course.course_id == course_id],
        peers=peers,
        route=_route(context, status),
        url=card.url if card else course_pages(records.term, [course_id]).get(course_id, ""),
        grades_allowed=records.grades_allowed,
    )


def _route(context: StudentContext, status: CourseStatus) -> Route | None:
    if status.status != "blocked" or any(why.code == Obstacle.NO_ATTEMPTS for why in status.why):
        return None
    schedule = schedule_of(context.planner.route_to(status.course.course_id), context.records)
    steps = [(term, [context.records.name(c) for c in course_ids]) for term, course_ids in schedule.steps]
    return Route(steps, schedule.blockers)


def _passed_over(context: StudentContext, course_id: str) -> list[Statement]:
    """For a course that the student may take."""
    records, selection = context.records, context.selection
    if substitute := selection.superseded.get(course_id):
        text = _("For you, %(course)s stands in for it.") % {"course": records.catalogue.title(substitute)}
        return [Statement("superseded", text)]
    if course_id in context.suggestion:
        return [Statement("not_planned", _("We suggest it, but your plan does not have it in that term."))]
    if course_id in selection.wishes.wanted or equivalents_in(context, course_id, context.course_set):
        return cannot_join(context, course_id, context.course_set)
    if clash := clash_of(context, course_id, context.course_set):
        why = [clash]
    elif selection.load_of([course_id]) > selection.limit:
        why = [Statement("limit", wording.beyond_limit(selection.limit))]
    elif course_id in selection.worth:
        why = [Statement("other_choice", _("It is among your other choices. The courses in your set came first."))]
    else:
        why = [Statement("outranked", _("You may take it, but other courses rank higher for you."))]
    if not selection.counts(course_id):
        why.append(wording.surplus())
    return why
