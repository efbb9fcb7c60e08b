"""The reasons for a risk, as sentences for advisors. A reason is stored as `{"code": …, "values": {…}}`."""

from collections.abc import Callable, Iterable, Mapping
from gettext import NullTranslations
from typing import Any

_ENGLISH = NullTranslations()


def sentence(
    reason: Mapping[str, Any],
    gettext: Callable[[str], str] = _ENGLISH.gettext,
    ngettext: Callable[[str, str, int], str] = _ENGLISH.ngettext,
) -> str:
    """The reason as plain text."""
    values = reason["values"]
    return _wording(reason["code"], values.get("of", values.get("count", 0)), gettext, ngettext) % values


def reason_text(reasons: Iterable[Mapping[str, Any]]) -> str:
    """One student's reasons in English, for `risk.csv`."""
    return " ".join(map(sentence, reasons))


def _wording(code: str, number: int, gettext: Callable[[str], str], ngettext: Callable[[str, str, int], str]) -> str:
    match code:
        case "not_passed_lately":
            return ngettext(
                "Did not pass %(count)d of %(of)d course in their latest term with results.",
                "Did not pass %(count)d of %(of)d courses in their latest term with results.",
                number,
            )
        case "not_passed_overall":
            return ngettext(
                "Did not pass %(count)d of %(of)d attempt on record.",
                "Did not pass %(count)d of %(of)d attempts on record.",
                number,
            )
    raise ValueError(f"There is no reason with the code {code}.")
