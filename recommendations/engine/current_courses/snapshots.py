"""Where each student stood in each course of a term on some day, and where their class stood."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from recommendations.engine.arrays import firsts, look_up, places
from recommendations.engine.history import History
from recommendations.engine.rows import NEVER, take
from recommendations.engine.storage import State
from recommendations.engine.totals import Totals, day_of

# A total counts as unchanged until it has moved by more than this share of the scale. Otherwise each small quiz could
# switch the advice back and forth.
DEAD_BAND = 0.03
# An earlier term is looked at on its date that is nearest to today's time of term, and at most so many days later.
DAYS_LATER = 21
# A class's mean total is drawn towards that of all classes, as if it had so many more students.
CLASS_SHRINK = 5
EVERY_DAY = 10 * NEVER


class Snapshot(NamedTuple):
    """An entry for each of some records, from its latest total. All are NaN where there is none."""

    day: np.ndarray
    quality: np.ndarray
    first_quality: np.ndarray
    missed: np.ndarray
    days_away: np.ndarray
    # Whether the record has a hidden total that was left out. Such a student does not lack a total.
    withheld: np.ndarray


def latest_rows(history: History) -> np.ndarray:
    """The positions of the records that were attended in the latest term."""
    return np.flatnonzero((history.records.term == history.latest) & history.records.attended)


def snapshot(history: History, rows: np.ndarray, with_hidden: bool, until: int = EVERY_DAY) -> Snapshot:
    """For these records of the latest term, as of the day `until`."""
    totals, size = history.totals, history.catalogue.size
    totals = take(totals, (totals.term == history.latest) & (totals.day <= until))
    wanted = history.records.student[rows].astype(np.int64) * size + history.records.course[rows]
    usable = with_hidden | ~totals.hidden
    withheld = np.isin(wanted, totals.student[~usable].astype(np.int64) * size + totals.course[~usable])

    totals = take(totals, usable)
    keys = totals.student.astype(np.int64) * size + totals.course
    return Snapshot(
        day=_per_key(keys, totals.day, "last", wanted),
        quality=_per_key(keys, _steadied(totals), "last", wanted),
        first_quality=_per_key(keys, totals.quality, "first", wanted),
        missed=_per_key(keys, totals.missed, "last", wanted),
        days_away=_per_key(keys, totals.days_away, "last", wanted),
        withheld=withheld,
    )


def classes(history: History, now: Snapshot, rows: np.ndarray) -> State:
    """For each course, how its class stands in the snapshot of everyone's records of the latest term."""
    course, size = history.records.course[rows], history.catalogue.size
    graded = ~np.isnan(now.quality)
    count = np.bincount(course, graded, size)
    overall = now.quality[graded].sum() / max(graded.sum(), 1)
    mean = (np.bincount(course[graded], now.quality[graded], size) + CLASS_SHRINK * overall) / (count + CLASS_SHRINK)
    return {
        "graded_share": count / np.bincount(course, ~now.withheld, size).clip(min=1),
        "mean": mean.round(6),
        "day": pd.Series(now.day).groupby(course).median().reindex(range(size)).to_numpy(),
    }


def days_into_term(history: History, with_hidden: bool) -> int | None:
    """How far into the latest term the bulk of its totals reach, or None without any."""
    days = snapshot(history, latest_rows(history), with_hidden).day
    if np.isnan(days).all():
        return None
    return int(np.nanquantile(days, 0.9, method="lower")) - first_day(history, with_hidden)


def same_time_of_term(history: History, days_in: int, with_hidden: bool) -> int | None:
    """The date of the latest term's totals that is nearest to so many days into it, or None if none is that early."""
    days = np.unique(_days(history, with_hidden))
    if not len(days):
        return None
    wanted = first_day(history, with_hidden) + days_in
    days = days[days <= wanted + DAYS_LATER]
    return int(days[np.abs(days - wanted).argmin()]) if len(days) else None


def first_day(history: History, with_hidden: bool) -> int:
    """When the latest term began. Where no date says so, its first total stands in."""
    starts_on = history.calendar.terms[history.latest].starts_on
    return day_of(starts_on) if starts_on else int(_days(history, with_hidden).min())


def _days(history: History, with_hidden: bool) -> np.ndarray:
    totals = history.totals
    return totals.day[(totals.term == history.latest) & (with_hidden | ~totals.hidden)]


def _steadied(totals: Totals) -> np.ndarray:
    """Each total, or the one that held before it if it lies within `DEAD_BAND` of that."""
    steady = totals.quality.astype(float)
    place = places(np.cumsum(firsts(totals.student, totals.course)))
    for step in range(1, place.max(initial=0) + 1):
        rows = np.flatnonzero(place == step)
        rows = rows[np.abs(steady[rows] - steady[rows - 1]) <= DEAD_BAND + 1e-6]
        steady[rows] = steady[rows - 1]
    return steady


def _per_key(keys: np.ndarray, values: np.ndarray, which: str, wanted: np.ndarray) -> np.ndarray:
    """The "first" or "last" value that is stated for each wanted key."""
    found = pd.Series(values, dtype=float).groupby(keys).agg(which)
    return look_up(found.index.to_numpy(), found.to_numpy(), wanted, np.nan)
