"""The reasons for a risk, as sentences for advisors. A reason is stored as `{"code": …, "values": {…}}`.

Among the values, `effect` is what the fact adds to the log odds of leaving.
"""

from collections.abc import Callable, Iterable, Mapping
from gettext import NullTranslations
from typing import Any

_ENGLISH = NullTranslations()


def sentence(
    reason: Mapping[str, Any],
    gettext: Callable[[str], str] = _ENGLISH.gettext,
    ngettext: Callable[[str, str, int], str] = _ENGLISH.ngettext,
    decimal: Callable[[float], str] = str,
) -> str:
    """The reason as plain text. `decimal` writes each float among the values."""
    code, values = reason["code"], reason["values"]
    lowers = values.get("effect", 0) < 0
    if code == "not_passed_lately" and (lowers or not values["count"]):
        code, values = "passed_lately", {"count": values["of"] - values["count"], "of": values["of"]}
    if code == "collapse" and values["in_progress"]:
        code = "collapse_this_term"
    shown = {name: decimal(value) if isinstance(value, float) else value for name, value in values.items()}
    fact = _wording(code, values.get("count", 0), values.get("of", 0), gettext, ngettext) % shown
    return gettext("In their favour: %(fact)s") % {"fact": fact} if lowers else fact


def reason_text(reasons: Iterable[Mapping[str, Any]]) -> str:
    """One student's reasons in English, for `risk.csv`."""
    return " ".join(map(sentence, reasons))


def _wording(
    code: str, count: int, of: int, gettext: Callable[[str], str], ngettext: Callable[[str, str, int], str]
) -> str:
    match code:
        case "passed_lately":
            return ngettext(
                "Passed %(count)d of %(of)d course in their latest term with results.",
                "Passed %(count)d of %(of)d courses in their latest term with results.",
                of,
            )
        case "not_passed_lately":
            return ngettext(
                "Did not pass %(count)d of %(of)d course in their latest term with results.",
                "Did not pass %(count)d of %(of)d courses in their latest term with results.",
                of,
            )
        case "absent_lately" if not count:
            return gettext("Was absent from no exam in their latest term with results.")
        case "absent_lately":
            return ngettext(
                "Sat no exam in %(count)d of %(of)d course in their latest term with results.",
                "Sat no exam in %(count)d of %(of)d courses in their latest term with results.",
                of,
            )
        case "passed_overall":
            return ngettext(
                "Passed %(count)d of %(of)d attempt on record, where the usual pass rate would give %(usual)s.",
                "Passed %(count)d of %(of)d attempts on record, where the usual pass rates would give %(usual)s.",
                of,
            )
        case "missed_overall" if not count:
            return gettext("Has no withdrawal or missed exam on record.")
        case "missed_overall":
            return ngettext(
                "Withdrew or sat no exam in %(count)d of %(of)d attempt on record.",
                "Withdrew or sat no exam in %(count)d of %(of)d attempts on record.",
                of,
            )
        case "first_courses":
            return ngettext(
                "Has yet to pass %(count)d first-semester course of the study plan, of %(of)d tried.",
                "Has yet to pass %(count)d of the %(of)d first-semester courses of the study plan that they tried.",
                of,
            )
        case "grades":
            return gettext("Has an average grade of %(average)s, where %(usual_grade)s is usual for those courses.")
        case "stuck" if not count:
            return gettext("Has no course that is still not passed after two attempts.")
        case "stuck":
            return ngettext(
                "Has %(count)d course that is still not passed after %(most)d attempts.",
                "Has %(count)d courses that are still not passed after as many as %(most)d attempts.",
                count,
            )
        case "repeating" if not count:
            return gettext("Had no repeated course in their latest term.")
        case "repeating":
            return ngettext(
                "Had taken %(count)d of the %(of)d course of their latest term before.",
                "Had taken %(count)d of the %(of)d courses of their latest term before.",
                of,
            )
        case "load":
            return ngettext(
                "Enrolled in %(count)d course in their latest term, against %(usual)s a term before that.",
                "Enrolled in %(count)d courses in their latest term, against %(usual)s a term before that.",
                count,
            )
        case "courses_passed":
            return ngettext("Has passed %(count)d course so far.", "Has passed %(count)d courses so far.", count)
        case "nearly_done":
            return gettext("Has earned or is taking %(credits)s of the %(required)s credits that the degree asks for.")
        case "programme":
            return gettext("Is in a programme that %(count)d of %(of)d students on record have left.")
        case "semester":
            return gettext("Is going into semester %(semester)d of their studies.")
        case "no_results":
            return gettext("Has no results from a semester here yet.")
        case "no_record":
            return ngettext("Has no record in the latest term.", "Has no record in the latest %(count)d terms.", count)
        case "on_leave":
            return gettext("Is on leave.")
        case "may_have_finished":
            return gettext("Has no record in the latest term, and may have finished.")
        case "no_credit":
            return gettext("Has passed no course so far.")
        case "collapse":
            return gettext(
                "Had passed %(passed)d of %(attempts)d attempts, and then none of the %(count)d courses of their latest "
                "term with results."
            )
    return _wording_for_this_term(code, count, of, gettext, ngettext)


def _wording_for_this_term(
    code: str, count: int, of: int, gettext: Callable[[str], str], ngettext: Callable[[str, str, int], str]
) -> str:
    match code:
        case "collapse_this_term":
            return gettext(
                "Had passed %(passed)d of %(attempts)d attempts, but so far is passing none of this term's %(count)d "
                "courses."
            )
        case "running_totals":
            return ngettext(
                "Has a passing grade so far in %(count)d of %(of)d course that is being marked this term.",
                "Has a passing grade so far in %(count)d of %(of)d courses that are being marked this term.",
                of,
            )
        case "no_totals":
            return ngettext(
                "Has no grade yet in %(count)d course this term, though most of the class has one.",
                "Has no grade yet in %(count)d courses this term, though most of each class has one.",
                count,
            )
        case "missed_work":
            return ngettext(
                "Has not handed in %(count)d piece of work that was due this term.",
                "Has not handed in %(count)d pieces of work that were due this term.",
                count,
            )
        case "last_access":
            return ngettext(
                "Had opened none of their courses in Moodle for %(count)d day when last checked.",
                "Had opened none of their courses in Moodle for %(count)d days when last checked.",
                count,
            )
    raise ValueError(f"There is no reason with the code {code}.")
