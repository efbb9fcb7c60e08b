"""Reads the course total in a row of a Moodle download."""

from collections import Counter
from collections.abc import Mapping, Sequence

from recommendations.engine.errors import InputError
from recommendations.records.files import cells, moodle_layout
from recommendations.records.files.problems import quoted, some
from recommendations.records.moodle.grading import UNKNOWN, Grading, Result

_NO_GRADE = ("", "-")


class Totals:
    """`places` has the total's columns, as `points`, `percent` and `letter`, and one for each other grade item."""

    class Unanswered(InputError):
        """No row can be read until the administrator has said something about the whole file."""

    def __init__(self, header: Sequence[str], grading: Grading, total_column: str, complete: bool) -> None:
        """`complete` is the administrator's word that no total leaves out an item without a mark."""
        self.grading, self.places, self.lacks, self.complete = grading, {}, "", complete
        self._ungraded: Counter[str] = Counter()
        self._items: dict[str, str] = {}
        named = moodle_layout.grade_item(total_column)
        totals = (named[0] if named else cells.fold(total_column),) if total_column else moodle_layout.TOTALS
        for place, heading in enumerate(header):
            item, display = moodle_layout.grade_item(heading) or ("", "")
            if item in totals:
                self.places[display] = place
            elif item and f"item {item}" not in self.places:
                self.places[f"item {item}"], self._items[f"item {item}"] = place, heading.strip()
            elif cells.fold(heading) in totals or (not total_column and moodle_layout.meaning(heading) == "grade"):
                self.places["points"] = place
        self.deciding = next((name for name in ("points", "percent", "letter") if name in self.places), "")
        if not self.deciding:
            items = some(list(map(quoted, self._items.values())))
            self.lacks = (
                f"there is no column {quoted(total_column or 'Course total')}. Name the total (--total-column): {items}"
            )

    def result(self, row: Mapping[str, str], maximum: float | None) -> Result:
        cell = row[self.deciding]
        if cell in _NO_GRADE:
            return UNKNOWN
        # Moodle leaves ungraded items out of a total, so 36 of 40 for coursework and no exam would read as 90%.
        if ungraded := [heading for name, heading in self._items.items() if row[name] in _NO_GRADE]:
            self._ungraded.update(ungraded)
            return UNKNOWN
        result = self._converted(cell, row, maximum)
        # Points beside their percentage show what a total is out of, which `_converted` has compared with the maximum.
        shows_maximum = maximum is not None and {"points", "percent"} <= self.places.keys() and bool(result.grade)
        if result != UNKNOWN and not (self._items or self.complete or shows_maximum):
            raise self.Unanswered(
                "the file shows no grade items, and Moodle leaves an item without a mark out of a total: 36 of 40 and "
                "no exam looks like a pass. Import a gradebook export with its items, or confirm that every total is "
                "final and complete (--totals complete)"
            )
        return result

    def _converted(self, cell: str, row: Mapping[str, str], maximum: float | None) -> Result:
        number = cells.decimal(cell.removesuffix("%").strip())
        if number is None or self.deciding == "letter":
            if result := self.grading.of_word(cell):
                return result
            raise InputError("its meaning is not known. Add it to the scale words of the Moodle site in the admin")
        if self.grading.needs_pass_percent:
            raise self.Unanswered(
                "the grade scale does not say which percentage passes. Set the “percentage that passes” under "
                "“Moodle site” in the admin"
            )
        if cell.endswith("%") or self.deciding == "percent":
            return self.grading.of_percent(float(number))
        percent = cells.decimal(row.get("percent", "").removesuffix("%").strip())
        if maximum is None:
            # Without the items, only the maximum shows that a percentage leaves some of them out.
            if percent is None or not (self._items or self.complete):
                raise self.Unanswered(
                    "the totals are points, and the file lacks their maximum. Say what it is (--maximum)"
                )
            return self.grading.of_percent(float(percent))
        if not 0 <= float(number) <= maximum:
            raise InputError(f"it is not from 0 to the maximum, {maximum:g}")
        if percent is not None and abs(float(percent) - 100 * float(number) / maximum) > 1:
            self._ungraded[f"an item that the file lacks, since the percentage is not out of {maximum:g}"] += 1
            return UNKNOWN
        return self.grading.of_points(float(number), maximum)

    def notes(self) -> list[str]:
        return [f"results that are unknown for want of a grade in {item}: {n:,}." for item, n in self._ungraded.items()]
