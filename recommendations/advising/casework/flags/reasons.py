"""A flag's reason, `{"code": …, "values": {…}}`, as one line in the reader's language."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.utils.formats import date_format, number_format
from django.utils.translation import gettext, ngettext

from recommendations.engine.risk import reasons as risk_reasons

# Codes of a risk's first reason: a good record that has suddenly collapsed, and a student who is hardly there.
COLLAPSE, ALL_BUT_GONE = "collapse", ("no_credit", "no_record")


def sentence(reason: Mapping[str, Any]) -> str:
    code, values = reason["code"], reason["values"]
    if code == "risk":
        figure = gettext("Estimated risk of leaving: %(percent)d%%.") % values
        facts = risk_sentences(values["reasons"][:2])
        # A good record keeps the figure low, so a collapse comes first: it is why the student is flagged.
        is_collapse = bool(facts) and values["reasons"][0]["code"] == COLLAPSE
        return " ".join([facts[0], figure] if is_collapse else [figure, *facts])
    return _wording(code) % {name: _shown(name, value) for name, value in values.items()}


def risk_sentences(reasons: list[dict[str, Any]]) -> list[str]:
    return [risk_reasons.sentence(reason, gettext, ngettext, number_format) for reason in reasons]


def _shown(name: str, value: Any) -> str:
    if name == "day":
        return date_format(date.fromisoformat(value))
    return value if isinstance(value, str) else number_format(f"{value:g}")


def _wording(code: str) -> str:
    match code:
        case "last_attempt":
            return gettext("Has one attempt left at %(course)s, which is required.")
        case "last_attempt_running":
            return gettext("Is on the last attempt at %(course)s, which is required.")
        case "no_attempts":
            return gettext("Has used all attempts at %(course)s, which is required.")
        case "barring_attempt":
            return gettext("Has one attempt left at %(course)s. Failing it would bar further study.")
        case "barring_attempt_running":
            return gettext("Is on the last attempt at %(course)s. Failing it would bar further study.")
        case "barred_by_attempts":
            return gettext("Is barred, having failed the last attempt at %(course)s.")
        case "deadline_near":
            return gettext("Must pass “%(requirement)s” by the end of %(term)s.")
        case "deadline_missed":
            return gettext("Is barred: “%(requirement)s” was due by the end of %(term)s.")
        case "probation":
            return gettext("Is on probation: the average of %(average)s is worse than %(limit)s.")
        case "near_probation":
            return gettext("The average of %(average)s is close to %(limit)s, where probation begins.")
        case "behind":
            return gettext("Lacks %(missing)s of the %(due)s required credits that the study plan expects by now.")
        case "not_registered":
            return gettext("Has not registered for %(term)s, although most of the programme has.")
        case "inactive":
            return gettext("Last opened %(course)s in Moodle on %(day)s; most of the class did within a week.")
        case "never_opened":
            return gettext("Has never opened %(course)s in Moodle; most of the class did within a week.")
        case "low_total":
            return gettext("The running total in %(course)s is %(total)s, short of the pass mark of %(passing)s.")
        case "referral":
            return gettext("%(teacher)s, who teaches %(course)s, is concerned: %(text)s")
        case "manual":
            return "%(text)s"
    raise ValueError(f"There is no reason with the code {code}.")
