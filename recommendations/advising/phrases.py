"""Amounts and rules in the active language. Templates use these too, so nothing heavy is imported here."""

from collections.abc import Callable

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.engine.expressions import AllOf, Credits, Needs, Rule

Title = Callable[[str], str]


def number(value: float) -> str:
    return floatformat(value, -2).rstrip("0") if round(value, 2) % 1 else floatformat(value, 0)


def credits(amount: float) -> str:
    # Plural rules take whole numbers, and a fraction reads like any larger one.
    text = ngettext("%(amount)s credit", "%(amount)s credits", int(amount) if amount == int(amount) else 2)
    return text % {"amount": number(amount)}


def rule_text(rule: Rule | None, title: Title, inner: bool = False) -> str:
    if rule is None:
        return ""
    if isinstance(rule, Needs):
        return title(rule.course_id)
    if isinstance(rule, Credits):
        return credits(rule.amount)
    joint = _("%(first)s and %(second)s") if isinstance(rule, AllOf) else _("%(first)s or %(second)s")
    # Versions of a course often share a title.
    text, *rest = dict.fromkeys(rule_text(part, title, type(part) is not type(rule)) for part in rule.parts)
    for part in rest:
        text = joint % {"first": text, "second": part}
    return f"({text})" if inner and rest else text
