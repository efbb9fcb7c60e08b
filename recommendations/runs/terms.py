"""The term that a person asked for, as the records spell it, and whether they are ready for it."""

import re
from statistics import median

from recommendations.engine.errors import InputError
from recommendations.engine.tables import Tables
from recommendations.engine.terms import Calendar, Term

_TERMS_AHEAD = 6
_TERMS_COMPARED = 4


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
    calendar, sizes = tables.calendar.including(term), tables.term_sizes
    regular = {name for name, is_regular in zip(calendar.names, calendar.regular, strict=True) if is_regular}
    *earlier, latest = ["", *(name for name in calendar.names[: calendar.position[term]] if name in regular)]
    usual = [sizes[name] for name in earlier if name in sizes][-_TERMS_COMPARED:]
    if usual and 2 * sizes.get(latest, 0) < median(usual):
        return (
            f"{latest} has only {sizes.get(latest, 0):,} of the records, against {median(usual):,.0f} in a usual term, "
            f"so it may be too early for advice on {term}."
        )
    return ""


def steady_term(tables: Tables, published: str | None) -> str:
    """The records' next term, or still the `published` one while a few early rows are all that lead past it."""
    term = tables.next_term()
    position = tables.calendar.including(term).position
    if published in position and position[published] < position[term] and doubt_about(tables, term):
        return published
    return term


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
