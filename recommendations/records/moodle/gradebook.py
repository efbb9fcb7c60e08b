"""A course's grade report as plain values: the items, and each student's marks and total."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from recommendations.engine.vocabulary import Status
from recommendations.records.moodle.grading import Grading, Result, percentage
from recommendations.records.moodle.values import moment, one_line, plain

Row = Mapping[str, Any]
_PERCENT = re.compile(r"(-?\d+(?:[.,]\d+)?)\s*%")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_EMPTY = ("", "-")


class Item(NamedTuple):
    """A piece of work in the gradebook. One that the teacher made by hand has no `module`."""

    id: int
    name: str
    category: int
    module: str
    instance: int
    course_module: int


class Mark(NamedTuple):
    """One student's row for an item, or for the total of a category."""

    given: bool = False
    # From 0 to 1. None for a blank, and where a teacher has switched the report's columns off.
    share: float | None = None
    maximum: float | None = None
    # Its part of the category's total, for this student. A blank with a weight counts as zero.
    weight: float | None = None
    # Moodle's word for a row that it did not simply add up: novalue, dropped (also for an excluded one) or extra.
    status: str = ""
    given_at: datetime | None = None
    # True for a draft as well.
    submitted: bool = False
    hidden: bool = False
    overridden: bool = False


@dataclass
class Total:
    """One student's course total, with their marks by item id and their subtotals by category id."""

    name: str
    marks: dict[int, Mark] = field(default_factory=dict)
    subtotals: dict[int, Mark] = field(default_factory=dict)
    # Some row is hidden from the student. By default Moodle then hides the total from them too.
    hidden: bool = False
    percent: float | None = None
    # The total as Moodle displays it, if that is a letter or a word.
    word: str = ""
    # A displayed number that is not the points: some sites name their letters 1,0 or 1,3.
    numeral: str = ""
    # The first and the last word, if the total is on a scale.
    scale_ends: tuple[str, ...] = ()
    # From the icon that Moodle adds where the course has a grade to pass.
    passed: bool | None = None
    # A teacher has switched off the columns that hold the total.
    columns_off: bool = False
    # There is a total, which the token may not see.
    withheld: bool = False

    @property
    def blank(self) -> bool:
        return self.percent is None and not self.word

    def running(self, grading: Grading) -> Result | None:
        """The total as it stands. None for a scale's word whose meaning nobody has given."""
        if self.scale_ends:
            ends = {grading.scale.points(end.replace(",", ".")) for end in self.scale_ends}
            own = ends == {grading.scale.best, grading.scale.worst}
            return grading.of_word(self.word) or (grading.of_grade(self.word) if own else None) or self._verdict
        shown = grading.of_word(self.word)
        if self.percent is None or (shown and shown.grade):
            return shown
        if not grading.proportional and (named := grading.of_grade(self.numeral)):
            return named
        result = grading.of_percent(self.percent)
        return shown if shown and self.word and shown.status != result.status else result

    def final(self, grading: Grading, own_pass_mark: bool) -> Result | None:
        """The result that this total gives, if no work is missing from it.

        A teacher's grade to pass can fail a student. It passes one only where the institution has no `own_pass_mark`.
        """
        result = self.running(grading)
        if result is None or self._verdict is None or result.status in (self._verdict.status, Status.ABSENT):
            return result
        return self._verdict if not self.passed or not (own_pass_mark or self.word) else result

    def fill(self, shown: str, points: float | None, maximum: float | None) -> None:
        """Take the total from the overview report, which never says what the points are out of."""
        self.percent, self.word = _percent_in(shown), _word_in(shown)
        if self.percent is None and not self.scale_ends:
            self.percent = percentage(points, maximum)

    @property
    def _verdict(self) -> Result | None:
        return None if self.passed is None else Result("", Status.PASSED if self.passed else Status.FAILED)


@dataclass
class Report:
    id_number: str | None = None
    # The id of the category that is the whole course.
    top_category: int = 0
    # The items that take a mark, in the gradebook's order.
    items: dict[int, Item] = field(default_factory=dict)
    # The id of every row that is no total, with outcomes and items for feedback alone.
    listed: set[int] = field(default_factory=set)
    # The row id of each total, with the id of its category.
    categories: dict[int, int] = field(default_factory=dict)
    totals: dict[int, Total] = field(default_factory=dict)

    @property
    def in_use(self) -> bool:
        return bool(self.items) or not all(total.blank for total in self.totals.values())

    def add(self, other: "Report") -> None:
        """Take in a report of other students of the same course."""
        self.id_number = other.id_number if self.id_number is None else self.id_number
        self.top_category = self.top_category or other.top_category
        self.items |= other.items
        self.listed |= other.listed
        self.categories |= other.categories
        self.totals |= other.totals


def parse(reply: Row) -> Report:
    report = Report()
    for user in reply["usergrades"]:
        report.id_number = one_line(user.get("courseidnumber"))
        report.totals[int(user["userid"])] = _read_student(user, report)
    return report


def _read_student(user: Row, report: Report) -> Total:
    """Also adds to `report` what the rows say about the course."""
    rows = user["gradeitems"]
    total = Total(one_line(user.get("userfullname")), hidden=any(map(_is_hidden, rows)))
    for row in rows:
        if row["itemtype"] in ("course", "category"):
            report.categories[row["id"]] = category = int(row["iteminstance"])
            total.subtotals[category] = _mark(row)
            continue
        report.listed.add(row["id"])
        if _takes_a_mark(row):
            total.marks[row["id"]] = _mark(row)
            if row["id"] not in report.items:
                report.items[row["id"]] = _item(row)
    if course_row := next((row for row in rows if row["itemtype"] == "course"), None):
        report.top_category = int(course_row["iteminstance"])
        _read_total(course_row, total)
    else:
        total.hidden = total.withheld = True
    return total


def _read_total(row: Row, total: Total) -> None:
    formatted, points = row.get("gradeformatted") or "", row.get("graderaw")
    total.word = _word_in(formatted)
    total.passed = True if "text-success" in formatted else False if "text-danger" in formatted else None
    total.columns_off = "graderaw" not in row
    has_marks = any(mark.given and mark.weight != 0 for mark in total.marks.values())
    total.withheld = points is None and bool(row.get("gradedategraded")) and has_marks
    # `scaleid` is null even for a scale, whose raw grade is a position counted from 1.
    ends = tuple(plain(end) for end in re.split("&ndash;|–", row.get("rangeformatted") or ""))
    if row.get("scaleid") or (row.get("grademin") == 1 and (total.word or not _spans(ends, row.get("grademax")))):
        total.scale_ends, total.word = ends, plain(formatted) if plain(formatted) not in _EMPTY else ""
    elif total.columns_off or "grademax" not in row:
        total.percent = _percent_in(row.get("percentageformatted") or formatted)
        total.columns_off |= total.blank and points is not None
    else:
        total.percent = percentage(points, row["grademax"], row.get("grademin") or 0)
        shown = plain(formatted).replace(",", ".")
        if points is not None and re.fullmatch(r"\d(\.\d)?", shown) and abs(float(shown) - points) > 0.5:
            total.numeral = shown


def _spans(ends: Sequence[str], maximum: float | None) -> bool:
    """Whether a displayed range is the plain numbers from 1 to `maximum`."""
    return all(map(_NUMBER.fullmatch, ends)) and [float(end.replace(",", ".")) for end in ends] == [1, maximum]


def _takes_a_mark(row: Row) -> bool:
    # An item for feedback alone has an empty range.
    return not row.get("outcomeid") and row.get("grademax") != 0 and row.get("rangeformatted") != "&ndash;"


def _is_hidden(row: Row) -> bool:
    return bool(row.get("gradeishidden") or row.get("gradehiddenbydate"))


def _item(row: Row) -> Item:
    place = (int(row.get(key) or 0) for key in ("iteminstance", "cmid"))
    return Item(row["id"], plain(row["itemname"]), int(row["categoryid"]), row.get("itemmodule") or "", *place)


def _mark(row: Row) -> Mark:
    percent = percentage(row.get("graderaw"), row.get("grademax"), row.get("grademin") or 0)
    if "graderaw" in row:
        given = row["graderaw"] is not None
    elif "percentageformatted" in row:
        given = row["percentageformatted"] not in _EMPTY
    else:
        given = bool(row.get("weightraw"))
    return Mark(
        given,
        None if percent is None else percent / 100,
        row.get("grademax"),
        row.get("weightraw"),
        row.get("status") or "",
        moment(row.get("gradedategraded")),
        bool(row.get("gradedatesubmitted")),
        _is_hidden(row),
        bool(row.get("gradeisoverridden")),
    )


def _percent_in(text: str) -> float | None:
    found = _PERCENT.search(text)
    return float(found[1].replace(",", ".")) if found else None


@lru_cache(maxsize=20_000)
def _word_in(text: str) -> str:
    """The letter or word of "B+", "B+ (87.50 %)" or "17.50 (B+)"."""
    parts = (part.strip() for part in re.split(r"[()]", plain(text)))
    return next((p for p in parts if p not in _EMPTY and not re.fullmatch(r"[-\d.,%/ ]+", p)), "")
