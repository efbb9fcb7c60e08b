"""How an institution's year goes: which of its terms are regular, and what those of other years are called."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median

from recommendations.engine.term_names import TermName, other_half, taken_apart

# Between spring and fall semesters, a winter or a summer is a short session unless it has this share of their records.
FULL_TERM_SHARE, FULL_SUMMER_SHARE = 0.5, 0.8
# Where names state no seasons, a third term of the year is a short session if it has less than this share.
SESSION_SHARE = 1 / 3
# A term with less than this share of the usual number of records does not show how the year goes, or what time it is.
STRAY_SHARE = 0.1

_LAST_NUMBER = re.compile(r"(.*?)(\d+)(\D*)")


def session_seasons(names: Sequence[TermName], sizes: Mapping[str, int]) -> set[str]:
    """The seasons of short sessions, going by the names and by how many records each term has."""
    by_season = defaultdict(list)
    for name in names:
        if name.year and str(name) in sizes:
            by_season[name.season].append(sizes[str(name)])
    # The larger of the latest two, since the very latest may have only begun.
    size = {season: max(own[-2:]) for season, own in by_season.items()}
    largest = max(size.values(), default=1)
    words = {name.word for name in names} - {""}
    if semesters := words & {"spring", "fall"}:
        between = words - semesters if len(semesters) == 2 else {"summer"}
        return {
            season
            for season in between
            if size.get(season, 0) < largest * (FULL_SUMMER_SHARE if season == "summer" else FULL_TERM_SHARE)
        }
    latest = next((name.season for name in reversed(names) if str(name) in sizes), "")
    smaller = sorted(size, key=size.__getitem__)[:-2]
    return {s for s in smaller if size[s] < SESSION_SHARE * largest and (s != latest or len(by_season[s]) > 1)}


def yearly_cycle(regular: Sequence[str], known: Sequence[str], sizes: Mapping[str, int]) -> list[TermName]:
    """One name for each regular term of a year, as the year goes at present. Empty where the names do not tell.

    `regular` are those of the `known` terms that are regular, in order.
    """
    parts = dict(zip(known, taken_apart(known), strict=True))
    names = [parts[name] for name in regular]
    if not names or not all(name.year for name in names):
        return []
    present = _present(names, sizes)
    start = present
    while start and (names[start - 1].season != names[present].season or _one_season(names[start : present + 1])):
        start -= 1
    cycle = list({name.season: name for name in names[start:]}.values())
    if len(cycle) > 1 or any(b.full_year == a.full_year + 1 for a, b in pairwise(names[: present + 1])):
        return cycle
    other = str(other_half(cycle[0]))
    return taken_apart([str(cycle[0]), other]) if other != str(cycle[0]) else []


def numbered_terms(known: Sequence[str], further: int) -> Iterator[str]:
    """For terms with a running number, such as T9 and T10: every name from the first to `further` past the last."""
    parts = [found for name in known if (found := _LAST_NUMBER.fullmatch(name))]
    if len(parts) < len(known) or len({(part[1], part[3]) for part in parts}) != 1:
        return
    numbers = [int(part[2]) for part in parts]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    # 2241, 2242 and 2243 may as well be the terms of one year, to be followed by 2251.
    may_be_one_year = len(parts[0][2]) > 2 and numbers[0] // 10 == numbers[-1] // 10
    if may_be_one_year or (steps and (min(steps) < 1 or median(steps) > 1.5 or max(steps) > 50)):
        return
    for number in range(numbers[0], numbers[-1] + further + 1):
        yield f"{parts[0][1]}{number:0{len(parts[0][2])}}{parts[0][3]}"


def _present(names: Sequence[TermName], sizes: Mapping[str, int]) -> int:
    """The place of the latest term that shows the rhythm. Later ones may be named by a single row, years ahead."""
    least = STRAY_SHARE * max(sizes.values(), default=0)
    studied = [place for place, name in enumerate(names) if sizes.get(str(name), 0) > max(least, 1)]
    unbroken = [
        place
        for place, (earlier, later) in enumerate(pairwise(names), 1)
        if earlier.season != later.season and later.full_year - earlier.full_year <= 1
    ]
    return (studied or unbroken or [len(names) - 1])[-1]


def _one_season(names: Sequence[TermName]) -> bool:
    return len({name.season for name in names}) == 1
