"""The placeholders of messages, such as `{name}`. They are replaced as plain text, and run no code."""

import re
from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

PLACEHOLDERS = ("name", "advisor", "booking", "term", "institution")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill_placeholders(text: str, values: Mapping[str, str]) -> str:
    """A placeholder that is not known is refused, so that no student gets a message with a gap in it."""
    # A draft already holds the student's name, which stays as it is even if it has braces in it.
    parts = text.split(values["name"]) if "{" in values["name"] else [text]
    check_placeholders(" ".join(parts))
    if "booking" not in values and any("{booking}" in part for part in parts):
        raise ValidationError(_("Give your booking link under “E-mail” first, or take {booking} out of the message."))
    return values["name"].join(_PLACEHOLDER.sub(lambda found: values[found[1]], part) for part in parts)


def check_placeholders(text: str) -> None:
    if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in PLACEHOLDERS]:
        known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
        raise ValidationError(
            _("%(unknown)s cannot be filled in. Use %(known)s.") % {"unknown": f"{{{unknown[0]}}}", "known": known}
        )
