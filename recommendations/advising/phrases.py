"""Amounts and rules in the active language. Templates use these too, so nothing heavy is imported here."""

from collections.abc import Callable
from functools import partial

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.engine.expressions import Average, Credits, Leaf, Rule, fold

Title = Callable[[str], str]


def number(value: float) -> str:
    return floatformat(value, -2).rstrip("0") if round(value, 2) % 1 else floatformat(value, 0)


def credits(amount: float) -> str:
    # Plural rules take whole numbers, and a fraction reads like any larger one.
    text = ngettext("%(amount)s credit", "%(amount)s credits", int(amount) if amount == int(amount) else 2)
    return text % {"amount": number(amount)}


def rule_text(rule: Rule | None, title: Title) -> str:
    """The rule in words. A part that mixes "and" with "or" is put in brackets."""

    def joined(joint: str, parts: list[tuple[str, str]]) -> tuple[str, str]:
        # Versions of a course often share a title.
        first, *rest = dict.fromkeys(parts)
        if not rest:
            return first
        text, *others = (f"({text})" if inner not in ("", joint) else text for text, inner in (first, *rest))
        for other in others:
            text = joint % {"first": text, "second": other}
        return text, joint

    # Each part is its text, with the words that join it at the top.
    all_of, any_of = partial(joined, _("%(first)s and %(second)s")), partial(joined, _("%(first)s or %(second)s"))
    return fold(rule, lambda leaf: (_condition_text(leaf, title), ""), all_of, any_of)[0] if rule else ""


def _condition_text(leaf: Leaf, title: Title) -> str:
    if isinstance(leaf, Credits):
        return credits(leaf.amount)
    if isinstance(leaf, Average):
        return _("an average of at least %(grade)s") % {"grade": leaf.min_grade}
    if leaf.min_grade:
        return _("%(course)s with at least %(grade)s") % {"course": title(leaf.course_id), "grade": leaf.min_grade}
    return title(leaf.course_id)
