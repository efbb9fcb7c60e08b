"""Which function reads each kind of cell, and what must hold between the cells of a row. Files and the admin share both."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from recommendations.engine import expressions
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import Cell
from recommendations.engine.vocabulary import minute_of_day
from recommendations.records.files import cells, times

_EMAIL_LENGTH = 254
# A longer one is nearly always “6:00” to “7:15 PM”.
LONGEST_MEETING_HOURS = 12
# Grades, statuses, outcomes and choices get their meaning afterwards, from `words`.
READERS: dict[Cell, Callable[[str], Any]] = {
    Cell.STUDENT: cells.person,
    **dict.fromkeys((Cell.TERM, Cell.COURSE, Cell.CODE), cells.code),
    **dict.fromkeys((Cell.PROGRAMME, Cell.GROUP), cells.label),
    **dict.fromkeys((Cell.LINE, Cell.GRADE, Cell.STATUS, Cell.OUTCOME, Cell.CHOICE), cells.line),
    Cell.PARAGRAPHS: cells.text,
    Cell.CODES: cells.codes,
    Cell.EMAIL: partial(cells.line, length=_EMAIL_LENGTH),
    Cell.MOODLE_USER: cells.moodle_user,
    Cell.COURSE_RULE: cells.rule,
    Cell.WEEKDAYS: times.weekdays,
    Cell.TIME_OF_DAY: times.time_of_day,
    Cell.AMOUNT: cells.amount,
    Cell.AMOUNT_OR_ALL: cells.amount_or_all,
    Cell.AMOUNT_OR_RANGE: cells.amount_or_range,
    Cell.AMOUNT_OR_UNLIMITED: cells.amount_or_unlimited,
    Cell.WHOLE_NUMBER: cells.whole,
    Cell.COUNT: cells.count,
    Cell.HEADCOUNT: cells.headcount,
    Cell.YES_OR_NO: cells.yes_or_no,
    Cell.DAY: times.day,
    Cell.MOMENT: times.moment,
}
# The column that is at fault, and the cause.
Fault = tuple[str, str]


def checked_rule(column: str, scale: GradeScale, course_ids: Collection[str], rule: str) -> str:
    """The rule, unless it has prose in the place of a course, or a grade that it cannot ask for."""
    expressions.check(rule, scale, course_ids, grades_allowed=column == "prerequisites")
    return rule


def _course_fault(row: Mapping[str, Any]) -> Fault | None:
    for column in ("max_credits", "repeat_credits"):
        if row.get(column) and row[column] < (row.get("credits") or 0):
            return column, "it is less than the course's credits"
    return None


def _section_fault(row: Mapping[str, Any]) -> Fault | None:
    starts, ends = row.get("starts"), row.get("ends")
    if bool(starts) != bool(ends):
        return "ends" if starts else "starts", "a meeting needs both starts and ends, or neither"
    if starts and ends and ends <= starts:
        return "ends", "the meeting does not end after it starts. Write afternoon times like 13:30 or 1:30 PM"
    if starts and ends and minute_of_day(ends) - minute_of_day(starts) > LONGEST_MEETING_HOURS * 60:
        return "starts", (
            f"the meeting would last over {LONGEST_MEETING_HOURS} hours. "
            "Write PM after both times or, if it does last so long, give it two rows"
        )
    if row.get("starts_on") and row.get("ends_on") and row["ends_on"] < row["starts_on"]:
        return "ends_on", "the last day is before the first"
    return None


ROW_CHECKS: dict[str, Callable[[Mapping[str, Any]], Fault | None]] = {
    "courses": _course_fault,
    "sections": _section_fault,
}
