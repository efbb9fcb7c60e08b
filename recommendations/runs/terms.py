"""Which term a run advises, and whether the records are ready for it."""

from statistics import median

from recommendations.engine.tables import Tables
from recommendations.engine.terms import TERMS_COMPARED


def term_to_advise(tables: Tables, typed: str | None) -> str:
    """The term that a person asked for, as the records spell it. Blank means the next one."""
    return tables.calendar.resolve(typed) if typed and typed.strip() else tables.next_term()


def doubt_about(tables: Tables, term: str) -> str:
    """Why advice should not move on to this term without review. Blank if it should."""
    if term != (next_term := tables.next_term()):
        return f"The next term of the records is {next_term}, not {term}."
    # A term is the current one as soon as some of its records are in, such as those of a pilot's courses.
    calendar, sizes = tables.calendar.including(term), tables.term_sizes
    before = [name for place, name in enumerate(calendar.names[: calendar.position[term]]) if calendar.regular[place]]
    *earlier, latest = ["", *before]
    usual = [sizes[name] for name in earlier if name in sizes][-TERMS_COMPARED:]
    if usual and 2 * sizes.get(latest, 0) < median(usual):
        return (
            f"{latest} has only {sizes.get(latest, 0):,} of the records, against {median(usual):,.0f} in a usual term, "
            f"so it may be too early for advice on {term}."
        )
    return ""


def steady_term(tables: Tables, published: str | None) -> str:
    """The records' next term, or still the `published` one while less than half of its records are in."""
    term = tables.next_term()
    position = tables.calendar.including(term).position
    if published in position and position[published] < position[term] and doubt_about(tables, term):
        return published
    return term
