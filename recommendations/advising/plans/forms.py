"""Reads the forms of a plan's pages. What a form lacks or garbles is an `InputError`."""

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext as _

from recommendations.advising.plans.actions import Action
from recommendations.engine.errors import InputError


def action_in(data: QueryDict) -> Action:
    try:
        return Action(data.get("action", ""))
    except ValueError:
        raise _incomplete() from None


def credits_in(data: QueryDict) -> float | None:
    try:
        return forms.FloatField(required=False).clean(data.get("credits", "").strip().replace(",", "."))
    except ValidationError:
        raise InputError(_("Give the credits in a term as a number.")) from None


def number_in(data: QueryDict, name: str, default: str = "") -> int:
    try:
        return int(data.get(name, default))
    except ValueError:
        raise _incomplete() from None


def placed_in(data: QueryDict, prefix: str = "") -> list[tuple[str, str]]:
    """Each course with its term."""
    try:
        return list(zip(data.getlist(f"{prefix}course"), data.getlist(f"{prefix}term"), strict=True))
    except ValueError:
        raise _incomplete() from None


def _incomplete() -> InputError:
    return InputError(_("The form was incomplete, so nothing was saved."))
