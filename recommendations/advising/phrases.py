"""Amounts and rules in the active language. Templates use these too, so nothing heavy is imported here."""

from collections.abc import Callable

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.engine.expressions import Expression
from recommendations.engine.prerequisite_wording import rule_in_words

Title = Callable[[str], str]


def number(value: float) -> str:
    return floatformat(value, -2).rstrip("0") if round(value, 2) % 1 else floatformat(value, 0)


def credits(amount: float) -> str:
    # Plural rules take whole numbers, and a fraction reads like any larger one.
    text = ngettext("%(amount)s credit", "%(amount)s credits", int(amount) if amount == int(amount) else 2)
    return text % {"amount": number(amount)}


def rule_text(rule: Expression | None, title: Title) -> str:
    return rule_in_words(rule, title, credits, _) if rule else ""
