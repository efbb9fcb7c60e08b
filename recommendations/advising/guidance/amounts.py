"""Amounts in the active language. Templates use these too, so nothing heavy is imported here."""

from django.template.defaultfilters import floatformat
from django.utils.translation import ngettext


def number(value: float) -> str:
    return floatformat(round(value, 1), -1)


def credits(amount: float) -> str:
    # Plural rules take whole numbers, and a fraction reads like any larger one.
    text = ngettext("%(amount)s credit", "%(amount)s credits", int(amount) if amount == int(amount) else 2)
    return text % {"amount": number(amount)}
