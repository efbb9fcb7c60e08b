"""Why a finished course's total may not be the student's result.

By default Moodle leaves blanks out of a total, so 36 of 40 for coursework and no exam reads as 90%.
"""

from enum import StrEnum
from typing import NamedTuple

from recommendations.records.moodle.expected_work import DROPPED, ExpectedWork
from recommendations.records.moodle.grade_tree import HIGHEST, PICKING_METHODS, Category, Node, items_in, mark_of
from recommendations.records.moodle.gradebook import Item, Mark


class Cause(StrEnum):
    NO_MARK = "No mark for"
    NOT_MARKED_YET = "Handed in but not marked:"
    NOBODY_MARKED = "Nobody has a mark for"
    NOT_DUE = "Not due yet:"
    COUNTED_AS_ZERO = "Counted as zero, though it was not asked for:"


class Doubt(NamedTuple):
    cause: Cause
    item: Item
    # A mark could only raise the total, as in a resit, so it puts a fail in doubt but not a pass.
    only_if_failed: bool = False


def doubts_about(work: ExpectedWork, user: int) -> list[Doubt]:
    """Empty where every mark that the student's total needs is there."""
    return _in_category(work, work.top, user)


def in_words(doubts: list[Doubt]) -> str:
    names = {cause: [f"“{doubt.item.name}”" for doubt in doubts if doubt.cause == cause] for cause in Cause}
    return ". ".join(f"{cause} {', '.join(items)}" for cause, items in names.items() if items)


def _in_category(work: ExpectedWork, category: Category, user: int) -> list[Doubt]:
    total = work.totals[user]
    if mark_of(category, total).overridden:
        return []
    marks = {child: mark_of(child, total) for child in category.children if child not in work.optional}
    has_marks = any(mark.given for mark in marks.values())
    best_counts = category.method == HIGHEST and has_marks
    doubts, left_out = [], []
    for child, mark in marks.items():
        if mark.given:
            found = _in_category(work, child, user) if isinstance(child, Category) else []
            if mark.weight == 0 and (best_counts or category.method not in PICKING_METHODS):
                # Moodle did not use this subtotal, and work that is missing from it could only have lowered it.
                found = [doubt for doubt in found if doubt.cause != Cause.NO_MARK]
        elif not work.is_expected(child, user):
            found = [Doubt(Cause.COUNTED_AS_ZERO, item) for item in items_in(child) if mark.weight]
        else:
            found = [doubt for item in _blanks(work, child, user) if (doubt := _awaited(work, item, user))]
            if not found and not (has_marks and _is_accounted_for(mark)):
                left_out.append(child)
        if best_counts and not mark.weight:
            found = [doubt._replace(only_if_failed=doubt.cause != Cause.NOT_MARKED_YET) for doubt in found]
        doubts += found
    if not best_counts and (not has_marks or len(left_out) > work.dropped_marks[category]):
        doubts += [Doubt(Cause.NO_MARK, item) for child in left_out for item in _blanks(work, child, user)]
    return doubts


def _blanks(work: ExpectedWork, node: Node, user: int) -> list[Item]:
    if not work.is_expected(node, user):
        return []
    if isinstance(node, Category):
        return [item for child in node.children for item in _blanks(work, child, user)]
    return [] if mark_of(node, work.totals[user]).given else [node]


def _awaited(work: ExpectedWork, item: Item, user: int) -> Doubt | None:
    """A blank whose mark may still come is in doubt however Moodle counts it."""
    if work.has_done(item, user):
        return Doubt(Cause.NOT_MARKED_YET, item)
    if work.has_time_left(item, user):
        return Doubt(Cause.NOT_DUE, item)
    return None if work.has_marks(item) else Doubt(Cause.NOBODY_MARKED, item)


def _is_accounted_for(blank: Mark) -> bool:
    """Whether the teacher has excused it, or Moodle counts it as zero because "Exclude empty grades" is off."""
    return blank.status in DROPPED or (blank.status != "novalue" and blank.weight is not None)
