"""The forms of a plan's page: which edit each one makes, and what the student is then told."""

from typing import NamedTuple

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext as _

from recommendations.advising.people.access import advisors_of
from recommendations.advising.plans import editing, services
from recommendations.advising.plans.boards import anchor_of
from recommendations.advising.plans.models import Plan
from recommendations.engine.errors import InputError
from recommendations.runs import published


class Done(NamedTuple):
    """`focus` is the id of the element where a keyboard should carry on."""

    message: str
    focus: str = ""


def perform(plan: Plan, data: QueryDict) -> Done:
    action, course_id, term = (data.get(name, "") for name in ("action", "course", "term"))
    values = {"course": published.catalogue().title(course_id), "term": term}
    match action:
        case "place":
            editing.place(plan, course_id, term)
            return Done(_("%(course)s is now in %(term)s.") % values, anchor_of(course_id))
        case "remove":
            was_in = plan.content()["courses"].get(course_id, "")
            editing.remove(plan, course_id)
            return Done(_("%(course)s was taken out of the plan.") % values, anchor_of(was_in, "term"))
        case "pin":
            editing.pin(plan, course_id)
            return Done(_("%(course)s is pinned.") % values, anchor_of(course_id))
        case "unpin":
            editing.pin(plan, course_id, False)
            return Done(_("%(course)s is no longer pinned.") % values, anchor_of(course_id))
        case "off":
            editing.mark_off(plan, term)
            return Done(_("%(term)s is now a term off.") % values, anchor_of(term, "term"))
        case "on":
            editing.mark_off(plan, term, False)
            return Done(_("%(term)s is a term of study again.") % values, anchor_of(term, "term"))
        case "limit":
            editing.set_limit(plan, _credits(data.get("credits", "")))
            return Done(_("The credit limit was saved."))
        case "rename":
            editing.rename(plan, data.get("name", ""))
            return Done(_("The plan was renamed."))
        case "main":
            editing.make_main(plan)
            return Done(_("This is now your main plan."))
        case "send":
            services.send(plan)
            if not advisors_of(plan.student):
                return Done(_("You have no advisor yet. The plan will wait until one is appointed."))
            return Done(_("The plan was sent to your advisor."))
        case "withdraw":
            services.send(plan, False)
            return Done(_("The plan is no longer waiting for review."))
        case "replace" if len(data.getlist("course")) == len(data.getlist("term")):
            editing.replace(plan, dict(zip(data.getlist("course"), data.getlist("term"), strict=True)), _version(data))
            return Done(_("The changes were saved."))
        case "delete":
            editing.delete(plan, _version(data))
            return Done(_("The plan “%(name)s” was deleted.") % {"name": plan.name})
    raise _incomplete()


def _credits(text: str) -> float | None:
    try:
        return forms.FloatField(required=False).clean(text.strip().replace(",", "."))
    except ValidationError:
        raise InputError(_("Give the credits in a term as a number.")) from None


def _version(data: QueryDict) -> int:
    try:
        return int(data.get("version", ""))
    except ValueError:
        raise _incomplete() from None


def _incomplete() -> InputError:
    return InputError(_("The form was incomplete, so nothing was saved."))
