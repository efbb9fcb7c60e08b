"""Why a course is not in a student's set."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance import cards, wording
from recommendations.advising.guidance.models import AdvisorChoice
from recommendations.advising.guidance.shapes import Detail, Place, Route, Statement
from recommendations.advising.guidance.situation import Situation
from recommendations.advising.phrases import rule_text
from recommendations.advising.plans.services import way_to
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.reasons import NO_GROUND, sentence

_STATUSES = {
    Obstacle.PASSED: "done",
    Obstacle.DONE: "done",
    Obstacle.MET_ELSEWHERE: "done",
    Obstacle.EQUIVALENT: "done",
    Obstacle.IN_PROGRESS: "taking",
    Obstacle.REGISTERED: "registered",
}


def place_of(situation: Situation, course_id: str) -> Place:
    course, verdict = situation.name(course_id), situation.eligibility.verdict(course_id)
    if not verdict.eligible:
        why = wording.obstacles(verdict, situation.catalogue.title, situation.term)
        return Place(course, _STATUSES.get(verdict.obstacles[0], "blocked"), why)
    if (direction := situation.advisor_choices.get(course_id)) and direction.kind == AdvisorChoice.Kind.EXCLUDED:
        return Place(course, "excluded", cards.kept_out(situation, course_id))
    if choice := situation.declined.get(course_id):
        return Place(course, "set_aside", [wording.refusal(choice.kind, situation.catalogue.title(choice.course_id))])
    if not situation.is_ready:
        return Place(course, "open", [Statement(NO_GROUND.code, sentence(NO_GROUND, _))])
    if course_id in situation.selection.chosen:
        return Place(course, "chosen", [])
    return Place(course, "open", _passed_over(situation, course_id))


def detail_of(situation: Situation, course_id: str, grades: bool) -> Detail:
    catalogue, course, place = situation.catalogue, situation.catalogue.index[course_id], place_of(situation, course_id)
    card = peers = None
    if situation.is_ready and place.status in ("chosen", "open"):
        card = cards.cards(situation, [course_id], grades and situation.grades_allowed)[course_id]
        peers = cards.peer_group(situation)
    prerequisites, corequisites, equivalents = (
        rule_text(rules[course], catalogue.title)
        for rules in (catalogue.prerequisites, catalogue.corequisites, catalogue.equivalents)
    )
    return Detail(
        place,
        situation.term,
        catalogue.descriptions[course],
        prerequisites,
        corequisites,
        equivalents,
        card,
        advised=card is not None and course_id in situation.selection.worth,
        staff=[word for word in cards.staff_words(situation) if word.course.course_id == course_id],
        peers=peers,
        route=_route(situation, place),
        grades_allowed=situation.grades_allowed,
    )


def _route(situation: Situation, place: Place) -> Route | None:
    if place.status != "blocked" or any(why.code == Obstacle.NO_ATTEMPTS for why in place.why):
        return None
    way = way_to(situation.student, place.course.course_id, situation.eligibility.history)
    return Route([(term, [situation.name(c) for c in course_ids]) for term, course_ids in way.steps], way.blockers)


def _passed_over(situation: Situation, course_id: str) -> list[Statement]:
    """For a course that the student may take."""
    selection, catalogue = situation.selection, situation.catalogue
    course = catalogue.index[course_id]
    if substitute := selection.superseded.get(course_id):
        return [
            Statement(
                "superseded", _("For you, %(course)s stands in for it.") % {"course": catalogue.title(substitute)}
            )
        ]
    if course_id in situation.wishes.wanted or any(
        catalogue.index[c] in catalogue.equivalent_to.get(course, ()) for c in selection.chosen
    ):
        return cards.kept_out(situation, course_id)
    if selection.load_of([course_id]) > selection.limit:
        why = [Statement("limit", wording.beyond_limit(selection.limit))]
    elif course_id in selection.worth:
        why = [Statement("other_choice", _("It is among your other choices. The courses in your set came first."))]
    else:
        why = [Statement("outranked", _("You may take it, but other courses rank higher for you."))]
    if situation.has_requirements and not situation.progress.requirement_for(course_id):
        why.append(wording.surplus())
    return why
