"""What a course's grade report says about each student."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from recommendations.engine.vocabulary import Status
from recommendations.records.moodle.grading import UNKNOWN, Grading, Result, percentage
from recommendations.records.moodle.names import one_line, plain

Row = Mapping[str, Any]
_PERCENT = re.compile(r"(-?\d+(?:[.,]\d+)?)\s*%")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_EMPTY = ("", "-")


class Item(NamedTuple):
    id: int
    graded: bool
    submitted: bool
    optional: bool


@dataclass
class Total:
    """One student's course total, with the items that are expected of them."""

    name: str
    items: list[Item]
    hidden: bool
    percent: float | None = None
    # The total as Moodle displays it, if that is a letter or a word.
    word: str = ""
    # A displayed number that is not the points: some sites name their letters 1,0 or 1,3.
    numeral: str = ""
    # The first and the last word, if the total is on a scale.
    scale_ends: tuple[str, ...] = ()
    # From the icon that Moodle adds where the course has a grade to pass.
    passed: bool | None = None
    overridden: bool = False
    # A teacher has switched off the columns that hold the total.
    columns_off: bool = False
    # There is a total, which the token may not see.
    withheld: bool = False
    # Both are set by `compare`.
    complete: bool = False
    missed: int | None = None

    @property
    def blank(self) -> bool:
        return self.percent is None and not self.word

    def running(self, grading: Grading) -> Result | None:
        """The total as it stands. None for a scale's word whose meaning nobody has given."""
        if self.scale_ends:
            ends = {grading.scale.points(end.replace(",", ".")) for end in self.scale_ends}
            own = ends == {grading.scale.best, grading.scale.worst}
            known = grading.of_word(self.word) or (grading.of_grade(self.word) if own else None)
            verdict = None if self.passed is None else Result("", Status.PASSED if self.passed else Status.FAILED)
            return known or verdict
        shown = grading.of_word(self.word)
        if self.percent is None or (shown and shown.grade):
            return shown
        if not grading.proportional and (named := grading.of_grade(self.numeral)):
            return named
        result = grading.of_percent(self.percent)
        return shown if shown and self.word and shown.status != result.status else result

    def final(self, grading: Grading, own_pass_mark: bool) -> Result | None:
        """A finished course's result. A teacher's grade to pass can raise the institution's `own_pass_mark` only."""
        result = self.running(grading) if self.complete else UNKNOWN
        if result and self.passed is False and result.status == Status.PASSED:
            return Result("", Status.FAILED)
        if result and self.passed and result.status == Status.FAILED and not own_pass_mark and not self.word:
            return Result("", Status.PASSED)
        return result

    def fill(self, shown: str, points: float | None, maximum: float | None) -> None:
        """Take the total from the overview report, which never says what the points are out of."""
        self.percent, self.word = _percent_in(shown), _word_in(shown)
        if self.percent is None and not self.scale_ends:
            self.percent = percentage(points, maximum)


class Report(NamedTuple):
    id_number: str | None
    has_items: bool
    totals: dict[int, Total]


def parse(reply: Row) -> Report:
    users = reply["usergrades"]
    totals = {int(user["userid"]): _total(user) for user in users}
    has_items = any(total.items or not total.blank for total in totals.values())
    return Report(one_line(users[0].get("courseidnumber")) if users else None, has_items, totals)


def compare(totals: Sequence[Total]) -> None:
    """Settle what only classmates can tell: which blanks are missed work, and which do not count."""
    done = Counter(item.id for total in totals for item in total.items if item.graded or item.submitted)
    graded = [item for total in totals for item in total.items if item.graded]
    # A blank item always has the weight 0, so practice and extra credit show only in those who did them.
    practice = {item.id for item in graded} - {item.id for item in graded if not item.optional}
    for total in totals:
        blanks = [item for item in total.items if not item.graded and item.id not in practice]
        total.complete = total.overridden or not blanks
        if total.items and not total.columns_off:
            # The report has no due dates: work is taken as due once half of the others have handed it in.
            total.missed = sum(not item.submitted and 2 * done[item.id] >= max(len(totals) - 1, 1) for item in blanks)


def _total(user: Row) -> Total:
    rows = user["gradeitems"]
    row = next((row for row in rows if row["itemtype"] == "course"), None)
    items = [_item(row) for row in rows if _counts(row)]
    hidden = any(row.get("gradeishidden") or row.get("gradehiddenbydate") for row in rows)
    total = Total(one_line(user.get("userfullname")), items, hidden)
    if row is None:
        total.hidden = total.withheld = True
        return total
    formatted = row.get("gradeformatted") or ""
    total.word = _word_in(formatted)
    total.passed = True if "text-success" in formatted else False if "text-danger" in formatted else None
    total.overridden = bool(row.get("gradeisoverridden"))
    total.columns_off = "graderaw" not in row
    total.withheld = row.get("graderaw") is None and bool(row.get("gradedategraded")) and any(i.graded for i in items)
    # `scaleid` is null even for a scale, whose raw grade is a position counted from 1.
    ends = tuple(plain(end) for end in re.split("&ndash;|–", row.get("rangeformatted") or ""))
    if row.get("scaleid") or (row.get("grademin") == 1 and (total.word or not _spans(ends, row.get("grademax")))):
        total.scale_ends, total.word = ends, plain(formatted) if plain(formatted) not in _EMPTY else ""
    elif total.columns_off or "grademax" not in row:
        total.percent = _percent_in(row.get("percentageformatted") or formatted)
        total.columns_off |= total.blank and row.get("graderaw") is not None
    else:
        total.percent = percentage(row["graderaw"], row["grademax"], row.get("grademin") or 0)
        shown = plain(formatted).replace(",", ".")
        if (
            total.percent is not None
            and re.fullmatch(r"\d(\.\d)?", shown)
            and abs(float(shown) - row["graderaw"]) > 0.5
        ):
            total.numeral = shown
    return total


def _spans(ends: Sequence[str], maximum: float | None) -> bool:
    """Whether a displayed range is the plain numbers from 1 to `maximum`."""
    return all(map(_NUMBER.fullmatch, ends)) and [float(end.replace(",", ".")) for end in ends] == [1, maximum]


def _counts(row: Row) -> bool:
    """Whether the row is a piece of work that the total needs."""
    return (
        row["itemtype"] not in ("course", "category")
        and not row.get("outcomeid")
        and row.get("status") not in ("dropped", "excluded")
        and row.get("grademax") != 0
        # An item for feedback alone has an empty range.
        and row.get("rangeformatted") != "&ndash;"
    )


def _item(row: Row) -> Item:
    if "graderaw" in row:
        graded = row["graderaw"] is not None
    elif "percentageformatted" in row:
        graded = row["percentageformatted"] not in _EMPTY
    else:
        graded = bool(row.get("weightraw"))
    optional = row.get("weightraw") == 0 or row.get("status") == "extra"
    return Item(row["id"], graded, bool(row.get("gradedatesubmitted")), optional)


def _percent_in(text: str) -> float | None:
    found = _PERCENT.search(text)
    return float(found[1].replace(",", ".")) if found else None


def _word_in(text: str) -> str:
    """The letter or word of "B+", "B+ (87.50 %)" or "17.50 (B+)"."""
    parts = (part.strip() for part in re.split(r"[()]", plain(text)))
    return next((p for p in parts if p not in _EMPTY and not re.fullmatch(r"[-\d.,%/ ]+", p)), "")
