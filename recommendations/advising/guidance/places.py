"""Why a course is not in a student's set."""

from django.utils.translation import gettext as _

from recommendations.advising.guidance import cards, wording
from recommendations.advising.guidance.models import Direction
from recommendations.advising.guidance.shapes import Detail, Place, Statement
from recommendations.advising.guidance.situation import Situation
from recommendations.engine.eligibility import Obstacle

_STATUSES = {
    Obstacle.PASSED: "done",
    Obstacle.DONE: "done",
    Obstacle.MET_ELSEWHERE: "done",
    Obstacle.EQUIVALENT: "done",
    Obstacle.IN_PROGRESS: "taking",
    Obstacle.REGISTERED: "registered",
}


def place_of(situation: Situation, course_id: str) -> Place:
    course, verdict = situation.name(course_id), situation.standing.verdict(course_id)
    if not verdict.eligible:
        why = wording.obstacles(verdict, situation.catalogue.title, situation.term)
        return Place(course, _STATUSES.get(verdict.obstacles[0], "blocked"), why)
    if (direction := situation.directions.get(course_id)) and direction.kind == Direction.Kind.EXCLUDED:
        return Place(course, "excluded", cards.kept_out(situation, course_id))
    if choice := situation.declined.get(course_id):
        text = _("You swapped it for %(course)s.") if choice.instead_of_id else _("You dismissed it.")
        why = [Statement(choice.kind, text % {"course": situation.catalogue.title(choice.course_id)})]
        return Place(course, "set_aside", why)
    if not situation.is_ready:
        return Place(course, "open", [Statement("open", _("No rule that we know of keeps you from taking it."))])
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
        wording.rule_text(rules[course], catalogue.title)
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
        grades_allowed=situation.grades_allowed,
    )


def _passed_over(situation: Situation, course_id: str) -> list[Statement]:
    """For a course that the student may take."""
    selection, catalogue = situation.selection, situation.catalogue
    course, groups = catalogue.index[course_id], selection.requirements.group[0]
    if substitute := selection.superseded.get(course_id):
        return [
            Statement(
                "superseded", _("For you, %(course)s stands in for it.") % {"course": catalogue.title(substitute)}
            )
        ]
    if course_id in situation.wishes.wanted or any(
        catalogue.index[c] in catalogue.twins.get(course, ()) for c in selection.chosen
    ):
        return cards.kept_out(situation, course_id)
    if selection.load_of([course_id]) > selection.limit:
        why = [Statement("limit", wording.beyond_limit(selection.limit))]
    elif course_id in selection.worth:
        why = [Statement("other_choice", _("It is among your other choices: your set is full without it."))]
    else:
        why = [Statement("outranked", _("You may take it, but other courses rank higher for you."))]
    if groups.any() and not groups[course]:
        why.append(Statement("surplus", _("It counts towards no requirement that you still have open.")))
    return why
