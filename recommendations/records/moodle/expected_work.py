"""Which items of a gradebook each student has to do, and which they have missed.

Moodle's replies hold no settings. What is practice, extra credit or dropped shows only in the weights that it gave to
the marks of the whole class.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from recommendations.records.moodle.coursework import Coursework, admits, conditions_in
from recommendations.records.moodle.grade_tree import (
    HIGHEST,
    PICKING_METHODS,
    Category,
    Node,
    categories_in,
    items_in,
    mark_of,
)
from recommendations.records.moodle.gradebook import Item, Mark, Total

# Where fewer students were set a piece of work, that none of them did it does not show that it was unused.
FEWEST_FOR_UNUSED = 3
# Moodle applies these conditions when it lists an assignment's participants.
_LISTED_CONDITIONS = {"group", "grouping", "profile", "date"}
DROPPED = ("dropped", "excluded")


class ExpectedWork:
    """`groups` has each listed student's group ids. `coursework` is by item id, and lacks items made by hand."""

    def __init__(
        self,
        top: Category,
        totals: Mapping[int, Total],
        coursework: Mapping[int, Coursework],
        groups: Mapping[int, Collection[int]],
        now: datetime,
        finished: bool,
    ) -> None:
        self.top, self.totals, self.now, self.finished = top, totals, now, finished
        items, categories = list(items_in(top)), list(categories_in(top))
        self.coursework = {item: coursework.get(item.id) or Coursework() for item in items}
        self._groups = groups
        self._marked = {item: sum(mark_of(item, total).given for total in totals.values()) for item in items}
        self._done = {item: sum(self.has_done(item, user) for user in totals) for item in items}
        self._shut_out = self._find_shut_out(items)
        self._added_up = {category: self._find_added_up(category) for category in categories}
        self.optional = {
            child for parent in categories for child in parent.children if self._is_optional(child, parent)
        }
        self.unused = {item for item in items if self._is_unused(item)}
        self.dropped_marks = {category: self._count_dropped_marks(category) for category in categories}
        self._droppable = {child for parent in categories if self.dropped_marks[parent] for child in parent.children}

    def is_expected(self, node: Node, user: int) -> bool:
        if node in self.optional:
            return False
        if isinstance(node, Category):
            return any(self.is_expected(child, user) for child in node.children)
        return node not in self.unused and user not in self._shut_out[node]

    def is_excused(self, node: Node, user: int) -> bool:
        """Moodle calls an excluded grade dropped, so this shows only in a category that drops none."""
        return mark_of(node, self.totals[user]).status in DROPPED and node not in self._droppable

    def has_marks(self, item: Item) -> bool:
        return self._marked[item] > 0

    def has_done(self, item: Item, user: int) -> bool:
        """Whether it is marked or handed in. Only an assignment's own list tells a draft from a submission."""
        mark, hand_in = mark_of(item, self.totals[user]), self.coursework[item].hand_ins.get(user)
        return mark.given or (hand_in.submitted if hand_in else mark.submitted)

    def has_time_left(self, item: Item, user: int) -> bool:
        work = self.coursework[item]
        if user in work.extensions and work.extensions[user] is None:
            return not self.finished
        deadline = work.extensions.get(user) or work.due_at
        return deadline is not None and deadline > self.now

    def missed(self, user: int) -> list[Item]:
        """What was expected of the student, is past due and was not handed in."""
        return self._missed_in(self.top, user)

    def _missed_in(self, category: Category, user: int) -> list[Item]:
        children = [child for child in category.children if self.is_expected(child, user)]
        if category.method == HIGHEST and children:
            # One of them is enough: the one that counts, or else the first, such as the exam before its resit.
            begun = [child for child in children if any(self.has_done(item, user) for item in items_in(child))]
            counting = max(begun, key=lambda child: mark_of(child, self.totals[user]).weight or 0, default=None)
            children = [counting or min(children, key=self._first_deadline)]
        missed = []
        for child in children:
            if self.is_excused(child, user):
                continue
            if isinstance(child, Category):
                missed += self._missed_in(child, user)
            elif not self.has_done(child, user) and self._is_overdue(child, user):
                missed.append(child)
        return missed

    def _is_overdue(self, item: Item, user: int) -> bool:
        work = self.coursework[item]
        if self.has_time_left(item, user) or not self._surely_open(work, user):
            return False
        if work.online:
            return self.finished or work.due_at is not None
        # A blank for work on paper may only mean that the marking is under way.
        return self._done[item] > 0 and (self.finished or 2 * self._done[item] >= self._class_size(item) - 1)

    def _surely_open(self, work: Coursework, user: int) -> bool:
        if work.restriction is None or admits(work.restriction, self._groups.get(user)):
            return True
        return user in work.hand_ins and conditions_in(work.restriction) <= _LISTED_CONDITIONS

    def _first_deadline(self, node: Node) -> tuple[bool, datetime]:
        deadlines = [due_at for item in items_in(node) if (due_at := self.coursework[item].due_at)]
        return not deadlines, min(deadlines, default=self.now)

    def _class_size(self, item: Item) -> int:
        return len(self.totals) - len(self._shut_out[item])

    def _find_shut_out(self, items: list[Item]) -> dict[Item, set[int]]:
        """For each item, the students whom a restriction keeps from it."""
        # Moodle's lists also lack suspended people, so only someone who is on one list is meant to be off another.
        listable = {user for work in self.coursework.values() for user in work.hand_ins}
        shut_out = {}
        for item in items:
            work = self.coursework[item]
            shut_out[item] = {
                user
                for user in self.totals
                if (work.restriction and admits(work.restriction, self._groups.get(user)) is False)
                or (work.hand_ins and user in listable and user not in work.hand_ins)
            }
        # Where the class is split into groups with work of their own, someone who is in none is not excused from all.
        splits = {frozenset(users) for users in shut_out.values() if 0 < len(users) < len(self.totals)}
        left_over = frozenset.intersection(*splits) if len(splits) > 1 else frozenset()
        if 2 * len(left_over) >= len(self.totals):
            return shut_out
        return {item: users - left_over if frozenset(users) in splits else users for item, users in shut_out.items()}

    def _is_optional(self, node: Node, parent: Category) -> bool:
        """Extra credit, or without weight. A blank that is left out always has the weight 0, and so tells nothing."""
        if isinstance(node, Category) and not any(node.id in total.subtotals for total in self.totals.values()):
            # A category that has no total adds nothing to its parent.
            return not any(mark_of(child, total).weight for child in node.children for total in self.totals.values())
        marks = [mark_of(node, total) for total in self._added_up[parent]]
        weighed = [mark for mark in marks if mark.status != "novalue" and mark.weight is not None]
        if any(mark.status == "extra" for mark in weighed):
            return True
        return parent.method not in PICKING_METHODS and {(mark.weight, mark.status) for mark in weighed} == {(0, "")}

    def _is_unused(self, item: Item) -> bool:
        work = self.coursework[item]
        begun = self._done[item] or any(mark_of(item, total).submitted for total in self.totals.values())
        over = work.due_at <= self.now if work.due_at else self.finished
        return work.online and over and not begun and self._class_size(item) >= FEWEST_FOR_UNUSED

    def _count_dropped_marks(self, category: Category) -> int:
        """How many marks "Drop the lowest" or "Keep the highest" leaves out. One student's could be an exclusion."""
        if category.method in PICKING_METHODS:
            return 0
        required = [child for child in category.children if child not in self.optional]
        rows = [[m for child in required if (m := mark_of(child, total)).given] for total in self._added_up[category]]
        counts = [(len(marks), _count_dropped_lowest(marks)) for marks in rows]
        if sum(dropped > 0 for _, dropped in counts) < 2:
            return 0
        most_marks = max(counts)[0]
        return min(dropped for marks, dropped in counts if marks == most_marks)

    def _find_added_up(self, category: Category) -> list[Total]:
        """The students for whom Moodle has worked out this category's total, and so the weights within it."""
        return [
            total
            for total in self.totals.values()
            if any(mark_of(child, total).given for child in category.children)
            and not mark_of(category, total).overridden
        ]


def _count_dropped_lowest(marks: list[Mark]) -> int:
    # A dropped mark that equals a kept one has no status, but its weight is 0 all the same.
    lowest_kept = min((mark.share or 0 for mark in marks if mark.weight), default=1)
    return sum(mark.weight == 0 and (mark.share or 0) <= lowest_kept for mark in marks)
