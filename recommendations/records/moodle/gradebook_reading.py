"""Asks Moodle for what a grade report leaves unsaid, and only for as much as the report calls for."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from recommendations.records.moodle import grade_tree
from recommendations.records.moodle.coursework import Coursework
from recommendations.records.moodle.expected_work import ExpectedWork
from recommendations.records.moodle.grade_tree import Outline
from recommendations.records.moodle.gradebook import Item, Report, Total
from recommendations.records.moodle.service import ASSIGNMENT_USERS, OUTLINE, Service
from recommendations.records.moodle.totals_so_far import TotalsSoFar

# Moodle rounds each weight to five places.
_ROUNDING = 0.01
_LACKS_ITEMS = (
    "Moodle leaves grade items out of the report, so its totals are no results: the role needs a capability such as "
    "mod/assign:view, mod/quiz:view or moodle/course:viewhiddenactivities, which “Test connection” names"
)


@dataclass
class Gradebook:
    work: ExpectedWork
    # Whether any student has a total.
    has_totals: bool
    # The report lacks items that the totals count, so no total is a result and nobody knows what is hidden or missed.
    lacks_items: bool = False
    # What the token's role must be given before this course can be read in full.
    role_lacks: set[str] = field(default_factory=set)

    @cached_property
    def so_far(self) -> TotalsSoFar:
        return TotalsSoFar(self.work)

    @property
    def in_use(self) -> bool:
        return self.has_totals or self.lacks_items or bool(self.work.coursework)


def read_gradebook(
    service: Service, course: int, report: Report, groups: Mapping[int, Collection[int]], now: datetime, finished: bool
) -> Gradebook:
    """`report` holds the course's students and nobody else, and at least one of them."""
    outline = service.outline(course)
    has_totals = any(not total.blank or total.columns_off for total in report.totals.values())
    if omitted_items(service, course, report, outline) if outline else _seems_to_lack_items(service, course, report):
        work = ExpectedWork(grade_tree.build(report, {}, {}), report.totals, {}, groups, now, finished)
        return Gradebook(
            work, has_totals, True, {_LACKS_ITEMS if outline else f"{_LACKS_ITEMS}, and the service {OUTLINE}"}
        )
    methods = service.methods(course, min(report.totals)) if report.items else {}
    top = grade_tree.build(report, outline.parents if outline else {}, methods)
    role_lacks: set[str] = set()
    coursework = _read_coursework(service, course, report, now, finished, role_lacks)
    return Gradebook(
        ExpectedWork(top, report.totals, coursework, groups, now, finished), has_totals, role_lacks=role_lacks
    )


def omitted_items(service: Service, course: int, report: Report, outline: Outline) -> list[str]:
    """The names of the items that Moodle keeps from the token."""
    omitted = outline.item_names.keys() - report.listed
    # The report also omits an activity whose grading was switched off, which no total counts.
    if omitted and (graded := service.graded_items(course)) is not None:
        omitted &= graded
    return [outline.item_names[item] for item in sorted(omitted)]


def _seems_to_lack_items(service: Service, course: int, report: Report) -> bool:
    """Without the outline, the items that are shown must account for every total and for the course's maximum."""
    if not report.items:
        return report.in_use
    if not all(map(_weights_add_up, report.totals.values())):
        return True
    # Someone without marks, such as the token's own user, has a total that is out of all the course's points.
    unmarked = [total for total in service.grades_of(course, service.user_id).totals.values() if total.blank]
    return any(
        (grade_tree.mark_of(grade_tree.Category(report.top_category), total).maximum or 0)
        > sum(mark.maximum or math.inf for mark in total.marks.values()) + _ROUNDING
        for total in unmarked
        if total.marks
    )


def _weights_add_up(total: Total) -> bool:
    """The weights within each category that has a total come to 1."""
    added_up = sum(mark.given and not mark.overridden for mark in total.subtotals.values())
    weights = [mark.weight for mark in (*total.marks.values(), *total.subtotals.values()) if mark.weight is not None]
    return not weights or sum(weights) >= added_up - _ROUNDING


def _read_coursework(
    service: Service, course: int, report: Report, now: datetime, finished: bool, role_lacks: set[str]
) -> dict[int, Coursework]:
    """The activities in which somebody has no mark. A mark needs no explanation."""
    totals = report.totals
    blank = {
        item: users
        for item in report.items.values()
        if item.module and (users := {user for user in totals if not grade_tree.mark_of(item, totals[user]).given})
    }
    modules = (service.contents(course) if blank else None) or {}
    assignments = service.assignments(course) if any(item.module == "assign" for item in blank) else None
    online_assignments = assignments.online if assignments else set()
    found = {}
    for item, users in blank.items():
        found[item.id] = work = Coursework()
        if module := modules.get(item.course_module):
            work.due_at, work.restriction = module.due_at, module.restriction
            work.online = item.module == "quiz" or (item.module == "assign" and item.instance in online_assignments)
        elif modules:
            role_lacks.add("Due dates in hidden sections are unknown: the role needs moodle/course:viewhiddensections")
        if not finished and (work.due_at is None or work.due_at > now):
            continue
        if item.module == "assign" and not _read_hand_ins(service, item, users, work):
            role_lacks.add("Drafts and extensions are unknown: the role needs mod/assign:viewgrades")
        elif item.module == "quiz" and len(users) == len(totals):
            # An attempt with an essay leaves no trace in the gradebook until a teacher has marked it.
            work.online &= "essay" not in service.question_types(item.instance)
    return found


def _read_hand_ins(service: Service, item: Item, unmarked: Collection[int], work: Coursework) -> bool:
    """Returns False where the role may not ask."""
    hand_ins = service.hand_ins(item.instance)
    work.hand_ins = hand_ins or {}
    for user, hand_in in work.hand_ins.items():
        if user in unmarked and hand_in.extended and not hand_in.submitted:
            work.extensions[user] = service.extension(item.instance, user)
    return hand_ins is not None or ASSIGNMENT_USERS not in service.functions
