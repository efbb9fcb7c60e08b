"""The recommended set: what the ranker likes, bent as far as it takes to graduate soonest at the student's pace.

`choose_set` serves the run and the student's page alike. Courses are positions in the catalogue.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from recommendations.engine.combining import LISTED, Combiner
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.schedule import TOLERANCE
from recommendations.engine.set_search import ChosenSet, SetSearch
from recommendations.engine.timetable.weeks import WeekPlanner

__all__ = ["LISTED", "ChosenSet", "choose_set", "set_facts"]


def choose_set(
    work: RemainingWork,
    student: int,
    worth: Mapping[int, float],
    limit: float,
    *,
    wanted: Sequence[int] = (),
    kept: Sequence[int] = (),
    size: int | None = None,
    load: float | None = None,
    week: WeekPlanner | None = None,
    as_ranked: bool = False,
) -> ChosenSet:
    """One student's set. `worth` has every course that may join, with the chance that they take and pass it.

    - `wanted` courses are in it even beyond `limit` or if their hours clash. `WeekPlanner.conflict` names the clash.
    - `kept` courses stay as far as there is room, and other courses only fill what room is left.
    - `size` is its number of courses, and `load` its credits with the registered ones. It has fewer if no more count.
    - `week` has the student's blocked hours and the seats that are left. Without it, only the timetable is heeded.
    - `as_ranked` takes the best courses and ignores the degree, as the methods of the papers do.
    """
    history = work.eligibility.history
    if week is None and history.catalogue.timetable(history.term):
        week = WeekPlanner.of(history, student)
    combiner = Combiner(work.eligibility, student, worth, week, wanted)
    start, useful = combiner.wanted, work.useful[student].item
    order = sorted((course for course in worth if as_ranked or useful(course)), key=worth.__getitem__, reverse=True)
    # A kept course gives way where a wanted one now fills its place in the degree.
    kept = [c for c in kept if c in worth and (c in start or not useful(c) or work.counts(student, start, c))]
    size = None if size is None else max(size, 1)
    if kept:
        with_kept = combiner.grown(start, kept, limit)
        if len(with_kept) <= (size or LISTED) and combiner.load(with_kept) <= (load or inf) + TOLERANCE:
            start = with_kept
        else:
            order = sorted(kept, key=worth.__getitem__, reverse=True)
    search = SetSearch(work, combiner, start, order, limit, size, load)
    if as_ranked and size:
        return ChosenSet(combiner.grown(start, order, limit, size), search.pace, {}, {})
    chosen = search.best()
    if _passes_a_cap(work, student, chosen.courses, start):
        return replace(search, audited=True).best()
    return chosen


def set_facts(work: RemainingWork, chosen: ChosenSet, course: int) -> dict[str, Any]:
    """The cells of a course's row in `Advice.courses` that depend on the set, for a set that was chosen afresh."""
    ids = work.catalogue.course_ids
    return {
        "terms_lost": chosen.terms_lost.get(course, 0),
        "terms_per_year": work.catalogue.calendar.terms_per_year,
        "clashes_with": ids[chosen.clashes[course]] if course in chosen.clashes else "",
        "instead_of": next((ids[left_out] for left_out, own in chosen.clashes.items() if own == course), ""),
    }


def _passes_a_cap(work: RemainingWork, student: int, courses: list[int], start: list[int]) -> bool:
    """Whether the last course that was added under a cap or a minimum fails to count beside the others."""
    limited = work.limited.of(student)
    last = next((course for course in reversed(courses) if course in limited and course not in start), None)
    return last is not None and not work.counts(student, [course for course in courses if course != last], last)
