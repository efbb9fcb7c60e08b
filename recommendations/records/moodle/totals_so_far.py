"""A student's total as it stood on an earlier day, worked out from when each item was marked."""

import statistics
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from recommendations.records.moodle.expected_work import ExpectedWork
from recommendations.records.moodle.grade_tree import (
    HIGHEST,
    LOWEST,
    NATURAL,
    Category,
    Node,
    categories_in,
    mark_of,
)
from recommendations.records.moodle.gradebook import Item, Mark


class TotalSoFar(NamedTuple):
    at: datetime
    percent: float | None
    missed: int


class _Part(NamedTuple):
    # The share of the points earned, and how much of the item or category had been marked. Both are from 0 to 1.
    share: float
    extent: float


class TotalsSoFar:
    """Moodle keeps only the last time that a mark changed, so a corrected mark counts from its correction on.

    Marks count with the weights that they have today. The lowest is not dropped, as nobody knew yet which it would be.
    """

    def __init__(self, work: ExpectedWork) -> None:
        self.work = work

    def by_week(self, user: int, until: datetime) -> list[TotalSoFar]:
        """The total after the last mark or missed deadline of each week that had one."""
        missed_at = self._missed_at(user)
        marked_at = (mark.given_at for mark in self.work.totals[user].marks.values() if mark.given and mark.given_at)
        weeks = {at.isocalendar()[:2]: at for at in sorted([*marked_at, *missed_at.values()]) if at < until}
        return [self._total(user, at, missed_at) for at in weeks.values()]

    def without_future_zeros(self, user: int) -> TotalSoFar | None:
        """Today's total, or None where Moodle's own will do.

        With "Exclude empty grades" off, Moodle counts next month's exam as a zero, and the whole class seems to fail.
        """
        total = self.work.totals[user]
        if not any(mark.weight and not mark.given for mark in (*total.marks.values(), *total.subtotals.values())):
            return None
        return (
            None
            if mark_of(self.work.top, total).overridden
            else self._total(user, self.work.now, self._missed_at(user))
        )

    @cached_property
    def _usual_weight(self) -> dict[Node, float]:
        children = [child for category in categories_in(self.work.top) for child in category.children]
        return {child: _median(mark.weight for mark in self._marks(child) if mark.weight) for child in children}

    @cached_property
    def _usually_marked_at(self) -> dict[Item, datetime]:
        return {
            item: statistics.median_low(times)
            for item in self.work.coursework
            if (times := [mark.given_at for mark in self._marks(item) if mark.given and mark.given_at])
        }

    def _marks(self, node: Node) -> list[Mark]:
        return [mark_of(node, total) for total in self.work.totals.values()]

    def _missed_at(self, user: int) -> dict[Item, datetime]:
        times = {}
        for item in self.work.missed(user):
            coursework = self.work.coursework[item]
            deadline = coursework.extensions.get(user) or coursework.due_at
            # That work on paper was missed shows only once the class has its marks.
            if at := deadline if coursework.online and deadline else self._usually_marked_at.get(item):
                times[item] = at
        return times

    def _total(self, user: int, at: datetime, missed_at: dict[Item, datetime]) -> TotalSoFar:
        missed = {item for item, since in missed_at.items() if since <= at}
        part = self._part(self.work.top, user, at, missed)
        return TotalSoFar(at, None if part is None else 100 * part.share, len(missed))

    def _part(self, node: Node, user: int, at: datetime, missed: set[Item]) -> _Part | None:
        total = self.work.totals[user]
        if not isinstance(node, Category):
            mark = mark_of(node, total)
            if mark.share is not None and mark.given_at is not None and mark.given_at <= at:
                return _Part(mark.share, 1)
            return _Part(0, 1) if node in missed and mark.weight else None
        parts = {child: part for child in node.children if (part := self._part(child, user, at, missed))}
        if parts and node.method in (HIGHEST, LOWEST):
            return (max if node.method == HIGHEST else min)(parts.values())
        weights = {child: self._weight(child, user) for child in node.children}
        # Natural adds up points, so a category weighs only as much as has been marked in it.
        so_far = {child: weights[child] * (parts[child].extent if node.method == NATURAL else 1) for child in parts}
        if not (marked := sum(weight for child, weight in so_far.items() if child not in self.work.optional)):
            return None
        whole = sum(
            weights[child] for child in weights if child not in self.work.optional and mark_of(child, total).weight
        )
        earned = sum(weight * parts[child].share for child, weight in so_far.items())
        return _Part(min(earned / marked, 1), marked / max(whole, marked))

    def _weight(self, node: Node, user: int) -> float:
        """A mark that was dropped later has lost its weight, and takes its classmates'. An excluded one has none."""
        mark = mark_of(node, self.work.totals[user])
        if mark.weight is None:
            return 0 if node in self.work.optional else mark.maximum or 0
        return mark.weight or (0 if self.work.is_excused(node, user) else self._usual_weight[node])


def _median(values: Iterable[float]) -> float:
    return statistics.median(list(values) or [0])
