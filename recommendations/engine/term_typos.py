"""Finds the names of terms that are probably slips, and what they were meant to be."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from statistics import median

from recommendations.engine.term_names import sort_keys, spelling, taken_apart
from recommendations.engine.term_rhythm import STRAY_SHARE
from recommendations.engine.terms import TERMS_AHEAD, Calendar, Term, current_term

# Suspects are compared with this many of the commonest names, which bounds the work on a column of anything else.
_COMPARED = 100
# A few records this many regular terms before all others are a mistyped year.
_LONG_AGO = 20
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:]+)?|\d\d?[./]\d\d?[./]\d{4}( [\d:]+)?")
_DECIMAL = re.compile(r"\d{4}[.,](\d\d?)")


def misfits(counts: Mapping[str, int]) -> dict[str, str]:
    """The names that do not fit in with most rows' names, each with its likely meaning or "".

    `counts` has the number of rows that name each term.
    """
    names = sorted(counts, key=lambda name: (-counts[name], name))
    shapes = Counter[tuple]()
    for name in names:
        shapes[_shape(name)] += counts[name]
    usual = max(shapes, key=shapes.__getitem__, default=())
    alike = [name for name in names if _shape(name) == usual][:_COMPARED]
    few = max(1, STRAY_SHARE * median([counts[name] for name in alike] or [0]))
    # Of two spellings of one term, the commoner fits.
    fitting = list({spelling(name): name for name in reversed(alike)}.values())
    if not sort_keys(fitting):
        fitting = [name for name in fitting if counts[name] > few]
    if not sort_keys(fitting):
        return {name: "" for name in names if _shape(name) != usual and counts[name] <= few}
    calendar = Calendar(map(Term, fitting))
    known = calendar.extended(calendar.names[-1], TERMS_AHEAD).names
    found = {}
    for name in [name for name in names if name not in known][:_COMPARED]:
        respelt = counts[name] <= few and spelling(name) in map(spelling, known)
        if respelt or not sort_keys([*fitting, name]):
            found[name] = _likely_meaning(name, known)
    return found


def stray_terms(calendar: Calendar, sizes: Mapping[str, int]) -> dict[str, str]:
    """The terms whose few records lie far from all others, as in “Fall 2062”, each with its likely meaning or ""."""
    if (now := current_term(calendar, sizes)) is None:
        return {}
    position, studied = calendar.position, [name for name in calendar.names if sizes.get(name)]
    following = next(iter(calendar.regular_after(now)), calendar.names[-1])
    strays = [name for name in studied if position[name] > position[following]]
    first, second, *_ = *studied, now
    if sum(calendar.regular[position[first] : position[second]]) > _LONG_AGO and sizes[first] < sizes[second] / 2:
        strays.append(first)
    plausible = [name for name in reversed(studied) if name not in strays]
    return {name: next((other for other in plausible if _one_slip_apart(name, other)), "") for name in strays}


def spreadsheet_damage(names: Collection[str]) -> str:
    """A sentence on what a spreadsheet seems to have done to these names of terms, or ""."""
    if dates := sorted(filter(_DATE.fullmatch, names)):
        return (
            f"The term “{dates[0]}” is a date. A spreadsheet may have made it from a name such as 2015-1: format the "
            "column as text and enter the names again. If terms are named so, list them in terms.csv."
        )
    decimals = {name: found[1] for name in sorted(names) if (found := _DECIMAL.fullmatch(name))}
    short, long = ([name for name, digits in decimals.items() if len(digits) == count] for count in (1, 2))
    if short and long and not any(name.endswith("0") for name in long):
        return (
            f"The term “{short[0]}” stands beside “{long[0]}”. A spreadsheet may have made a number of {short[0]}0: "
            "format the column as text and enter the names again. If terms are named so, list them in terms.csv."
        )
    return ""


def _shape(name: str) -> tuple:
    (part,) = taken_apart([name])
    return len(part.year), bool(part.word), *(piece.isdecimal() for piece in part.pieces)


def _likely_meaning(name: str, known: Sequence[str]) -> str:
    respelt = [other for other in known if spelling(other) == spelling(name)]
    same_numbers = [other for other in known if re.findall(r"\d+", other) == re.findall(r"\d+", name)]
    return next(iter(respelt or get_close_matches(name, same_numbers or known, 1, 0.75)), "")


def _one_slip_apart(name: str, other: str) -> bool:
    """Whether one character is mistyped, or two are swapped."""
    differences = [(mine, theirs) for mine, theirs in zip(name, other, strict=False) if mine != theirs]
    swapped = len(differences) == 2 and differences[0] == differences[1][::-1]
    return len(name) == len(other) and (len(differences) == 1 or swapped)
