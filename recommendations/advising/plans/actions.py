"""The single edits that a plan's page and the API offer, and what the student is then told."""

from enum import StrEnum
from typing import NamedTuple

from django.utils.translation import gettext as _

from recommendations.advising.people.access import advisors_of
from recommendations.advising.plans import editing, services
from recommendations.advising.plans.boards import anchor_of
from recommendations.advising.plans.models import Plan
from recommendations.runs import histories


class Action(StrEnum):
    PLACE = "place"
    REMOVE = "remove"
    PIN = "pin"
    UNPIN = "unpin"
    OFF = "off"
    ON = "on"
    LIMIT = "limit"
    RENAME = "rename"
    MAIN = "main"
    SEND = "send"
    WITHDRAW = "withdraw"


class Done(NamedTuple):
    """`focus` is the id of the element where a keyboard should carry on."""

    message: str
    focus: str = ""


def perform(
    plan: Plan, action: Action, course_id: str = "", term: str = "", name: str = "", credits: float | None = None
) -> Done:
    """Each action reads only the arguments that it needs."""
    values = {"course": histories.catalogue().title(course_id), "term": term}
    match action:
        case Action.PLACE:
            editing.place(plan, course_id, term)
            return Done(_("%(course)s is now in %(term)s.") % values, anchor_of(course_id))
        case Action.REMOVE:
            was_in = term if [course_id, term] in plan.repeats else plan.content()["courses"].get(course_id, "")
            editing.remove(plan, course_id, term)
            return Done(_("%(course)s was taken out of the plan.") % values, anchor_of(was_in, "term"))
        case Action.PIN:
            editing.pin(plan, course_id)
            return Done(_("%(course)s is pinned.") % values, anchor_of(course_id))
        case Action.UNPIN:
            editing.pin(plan, course_id, False)
            return Done(_("%(course)s is no longer pinned.") % values, anchor_of(course_id))
        case Action.OFF:
            editing.mark_off(plan, term)
            return Done(_("%(term)s is now a term off.") % values, anchor_of(term, "term"))
        case Action.ON:
            editing.mark_off(plan, term, False)
            return Done(_("%(term)s is a term of study again.") % values, anchor_of(term, "term"))
        case Action.LIMIT:
            editing.set_limit(plan, credits)
            return Done(_("The credit limit was saved."))
        case Action.RENAME:
            editing.rename(plan, name)
            return Done(_("The plan was renamed."))
        case Action.MAIN:
            editing.make_main(plan)
            return Done(_("This is now your main plan."))
        case Action.SEND:
            services.send(plan)
            if not advisors_of(plan.student):
                return Done(_("You have no advisor yet. The plan will wait until one is appointed."))
            return Done(_("The plan was sent to your advisor."))
        case Action.WITHDRAW:
            services.send(plan, False)
            return Done(_("The plan is no longer waiting for review."))
