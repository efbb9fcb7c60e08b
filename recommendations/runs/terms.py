"""The term that a person asked for, as the records spell it, and whether they are ready for it."""

import re

from recommendations.engine.errors import InputError
from recommendations.engine.tables import Tables
from recommendations.engine.terms import Calendar, Term
from recommendations.engine.vocabulary import Status

_TERMS_AHEAD = 6


def term_to_advise(tables: Tables, typed: str | None) -> str:
    """Blank means the next one. A name unlike any in the records is a slip, and would get advice without offerings."""
    if not (name := (typed or "").strip()):
        return tables.next_term()
    calendar = tables.calendar
    if name in calendar.position or len(calendar.names) < 2:
        return name
    names = calendar.extended(calendar.names[-1], _TERMS_AHEAD).names
    if same := [known for known in names if _words(known) == _words(name)]:
        return name if name in same else same[0]
    # Where the institution's names follow no pattern, any new name may be right.
    if (
        _tell_order(calendar.names)
        and not _tell_order([*calendar.names, name])
        and _shape(name) not in map(_shape, names)
    ):
        raise InputError(
            f"“{name}” is not a term of these records, whose next one is “{tables.next_term()}”. "
            "If it is a new term, list it in terms.csv."
        )
    return name


def doubt_about(tables: Tables, term: str) -> str:
    """Why advice should not move on to this term without review. Blank if it should."""
    if term != (next_term := tables.next_term()):
        return f"The next term of the records is {next_term}, not {term}."
    # One stray row, or the sync of a pilot's few courses, also makes a term the latest.
    calendar, records = tables.calendar, tables.records
    sizes = records.term[~records.status.isin([Status.REGISTERED, Status.TRANSFER])].value_counts()
    begun = [
        name for name, regular in zip(calendar.names, calendar.regular, strict=True) if regular and sizes.get(name)
    ]
    if len(begun) > 1 and 2 * sizes[begun[-1]] < sizes[begun[-2]]:
        return (
            f"{begun[-1]} has only {sizes[begun[-1]]:,} of the records, against {sizes[begun[-2]]:,} in {begun[-2]}, "
            f"so it may be too early for advice on {term}."
        )
    return ""


def _tell_order(names: list[str]) -> bool:
    try:
        Calendar(map(Term, names))
    except InputError:
        return False
    return True


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def _shape(name: str) -> str:
    return re.sub(r"\d", "0", name)
