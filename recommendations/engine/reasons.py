"""Why a course is recommended: facts from a row of `Advice.courses`, and their sentences.

    [sentence(reason, gettext, ngettext, catalogue.title) for reason in reasons_of(row)]

`groups.py` defines each count about other students. For a picture of what similar students took next, each row has
`peers_kind`, `peers` (the group's size, the same in all of a student's rows), `peers_took` and `peers_passed`.
Students without a programme are counted with one another, so sentences say "fellow students", which holds for all.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum
from gettext import NullTranslations
from typing import Any, NamedTuple

from recommendations.engine.expressions import Needs, parse
from recommendations.engine.prerequisite_wording import rule_in_words
from recommendations.engine.vocabulary import MIN_GROUP

# Joins the course ids in a cell.
SEPARATOR = "\n"
# A count is a reason only if it is at least this share of its group. Peers spread over many courses, so their share
# is lower than that of a course's takers, who spread over a few semesters.
PEER_SHARE, TIMING_SHARE = 0.1, 1 / 3
_ENGLISH = NullTranslations()

Row = Mapping[str, Any]


class Peers(IntEnum):
    """What a student shares with the group in `peers`, besides programme and semester of study."""

    NONE = 0
    SAME_SEMESTER = 1
    SAME_PACE = 2
    SAME_COURSES = 3


class Reason(NamedTuple):
    code: str
    values: dict[str, Any]


def is_notable(count: int, group: int, share: float = PEER_SHARE) -> bool:
    return group >= MIN_GROUP and count >= max(2, share * group)


def _delay(terms_lost: int, terms_per_year: int) -> Reason | None:
    if terms_lost and terms_per_year and not terms_lost % terms_per_year:
        return Reason("costs_years", {"count": terms_lost // terms_per_year})
    return Reason("costs_terms", {"count": terms_lost}) if terms_lost else None


def _retake(attempts: int, retakers: int, retakers_passed: int) -> Reason | None:
    if attempts and retakers >= MIN_GROUP:
        return Reason("retake", {"count": retakers_passed, "group": retakers})
    return Reason("not_passed_yet", {}) if attempts else None


def _peers(peers_kind: int, peers: int, peers_took: int, peers_passed: int, semester: int) -> Reason | None:
    if not is_notable(peers_passed, peers):
        return None
    # How many chose the course and how many passed it are told apart. A pass rate needs a group of its own.
    values = {"count": peers_took, "group": peers} | ({"passed": peers_passed} if peers_took >= MIN_GROUP else {})
    if peers_kind == Peers.SAME_SEMESTER:
        return Reason("same_semester", values | {"semester": semester})
    return Reason("similar" if peers_kind == Peers.SAME_COURSES else "same_pace", values)


def _requirement(required: bool, requirement: str) -> Reason | None:
    if required:
        return Reason("required", {})
    return Reason("requirement", {"name": requirement}) if requirement else None


def _study_plan(plan_semester: int) -> Reason | None:
    return Reason("study_plan", {"semester": plan_semester}) if plan_semester > 0 else None


def _timing(takers: int, takers_now: int, semester: int) -> Reason | None:
    if takers < MIN_GROUP:
        return None
    if not is_notable(takers_now, takers, TIMING_SHARE):
        return Reason("taken", {"group": takers})
    return Reason("timing", {"count": takers_now, "group": takers, "semester": semester})


def _interest(department_passed: int) -> Reason | None:
    return Reason("interest", {"count": department_passed}) if department_passed >= 2 else None


def _listing(code: str) -> Callable[[str], Reason | None]:
    return lambda cell: Reason(code, {"courses": cell.split(SEPARATOR)}) if cell else None


def _rule(code: str) -> Callable[[str], Reason | None]:
    return lambda cell: Reason(code, {"rule": cell}) if cell else None


def _marked(code: str) -> Callable[[bool], Reason | None]:
    return lambda cell: Reason(code, {}) if cell else None


# Each maker with the columns that it reads, the most telling first.
Makers = tuple[tuple[Callable[..., Reason | None], tuple[str, ...]], ...]
GROUNDS: Makers = (
    (_delay, ("terms_lost", "terms_per_year")),
    (_retake, ("attempts", "retakers", "retakers_passed")),
    (_peers, ("peers_kind", "peers", "peers_took", "peers_passed", "semester")),
    (_requirement, ("required", "requirement")),
    (_marked("opens_the_way"), ("opens_the_way",)),
    (_study_plan, ("plan_semester",)),
    (_timing, ("takers", "takers_now", "semester")),
    (_interest, ("department_passed",)),
)
CONDITIONS: Makers = (
    (_marked("if_retake"), ("if_retake",)),
    (_rule("if_passed"), ("pending",)),
    (_rule("together"), ("together",)),
    (_listing("instead_of"), ("instead_of",)),
    (_listing("clashes_with"), ("clashes_with",)),
    (_marked("clashes_with_registered"), ("clashes_with_registered",)),
    (_marked("full"), ("full",)),
    (_marked("seats_short"), ("seats_short",)),
    (_listing("unknown"), ("unknown",)),
    (_marked("last_attempt"), ("last_attempt",)),
    (_marked("usually_offered"), ("usually_offered",)),
    (_marked("offer_unknown"), ("offer_unknown",)),
)
NO_GROUND = Reason("open", {})


def reasons_of(row: Row) -> list[Reason]:
    """What speaks for the course, the most telling first. Never empty."""
    return _made(GROUNDS, row) or [NO_GROUND]


def conditions_of(row: Row) -> list[Reason]:
    """What the advice depends on or cannot know, as of the run. `Eligibility.verdict` has the same as of now."""
    return _made(CONDITIONS, row)


def _made(makers: Makers, row: Row) -> list[Reason]:
    # A run that an earlier release stored lacks the newer columns.
    return [reason for make, columns in makers if (reason := make(*(row.get(column, 0) for column in columns)))]


def sentence(
    reason: Reason,
    gettext: Callable[[str], str] = _ENGLISH.gettext,
    ngettext: Callable[[str, str, int], str] = _ENGLISH.ngettext,
    title: Callable[[str], str] = str,
) -> str:
    """The reason as plain text. `title` turns a course id into the name to show."""
    code, values = reason
    count = values.get("count", 0)
    if "courses" in values:
        values = {"courses": ", ".join(map(title, values["courses"]))}
    if rule := parse(values.get("rule", "")):
        values = {"courses": rule_in_words(rule, title, lambda amount: _credits(amount, ngettext), gettext)}
        if code == "if_passed" and not isinstance(rule, Needs):
            code = "if_all_goes_well"
    text = _wording(code, count, gettext, ngettext)
    if "passed" in values:
        text += " " + gettext("Of those %(count)d, %(passed)d passed it.")
    return text % values


def _credits(amount: float, ngettext: Callable[[str, str, int], str]) -> str:
    return ngettext("%(amount)s credit", "%(amount)s credits", 1 if amount == 1 else 2) % {"amount": f"{amount:g}"}


def _wording(code: str, count: int, gettext: Callable[[str], str], ngettext: Callable[[str, str, int], str]) -> str:
    match code:
        case "costs_years":
            return ngettext(
                "Leaving this for later costs a year.", "Leaving this for later costs %(count)d years.", count
            )
        case "costs_terms":
            return ngettext(
                "Leaving this for later costs a term.", "Leaving this for later costs %(count)d terms.", count
            )
        case "opens_the_way":
            return gettext("You need it before a course that counts towards your degree.")
        case "retake":
            return gettext(
                "You have not passed this yet. %(count)d of %(group)d students who took it again passed on that try."
            )
        case "not_passed_yet":
            return gettext("You have taken this before and not passed it yet.")
        case "similar":
            return gettext("%(count)d of %(group)d students with a record like yours chose this next.")
        case "same_pace":
            return gettext("%(count)d of %(group)d students about as far along as you chose this next.")
        case "same_semester":
            return gettext("%(count)d of %(group)d fellow students chose this in semester %(semester)d.")
        case "required":
            return gettext("Your programme requires it.")
        case "requirement":
            return gettext("It counts towards “%(name)s”, which you have not finished.")
        case "study_plan":
            return gettext("Your programme schedules it for semester %(semester)d.")
        case "timing":
            return gettext("%(count)d of %(group)d fellow students who took it did so in semester %(semester)d.")
        case "taken":
            return gettext("%(group)d fellow students have taken it in recent years.")
        case "interest":
            return ngettext(
                "You have passed %(count)d course of the same department.",
                "You have passed %(count)d courses of the same department.",
                count,
            )
        case "open":
            return gettext("No rule that we know of keeps you from taking it.")
        case "if_retake":
            return gettext("Only if you need to retake it: you are taking it now.")
        case "if_passed":
            return gettext("Only if you pass %(courses)s, which you are taking now.")
        case "if_all_goes_well":
            return gettext("It depends on courses that you are taking now. You will need %(courses)s.")
        case "together":
            return gettext("Take it together with %(courses)s.")
        case "instead_of":
            return gettext("It meets at the same time as %(courses)s, which you also need and should take later.")
        case "clashes_with":
            return gettext("It meets at the same time as %(courses)s, which you should take first.")
        case "clashes_with_registered":
            return gettext("It meets at the same time as a course that you are registered for.")
        case "full":
            return gettext("It is full.")
        case "seats_short":
            return gettext("It has too few seats for everyone who could take it, so it is not in your set.")
        case "unknown":
            return gettext(
                "It is unknown whether you meet its prerequisites: our records cannot tell about %(courses)s."
            )
        case "last_attempt":
            return gettext("This would be your last attempt.")
        case "usually_offered":
            return gettext("It is usually offered at this time of year.")
        case "offer_unknown":
            return gettext("It is not known yet whether it will be offered.")
    raise ValueError(f"There is no reason with the code {code}.")
