"""Ties the rows of a Moodle download to students, by what students cannot edit."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from recommendations.records.files import cells, moodle_layout
from recommendations.records.files.problems import quoted, some
from recommendations.records.files.spelling import Spelling
from recommendations.records.importing.current import Current
from recommendations.records.importing.options import Options
from recommendations.records.moodle.identity import staff_links
from recommendations.records.moodle.models import Site

_LINKS = ("moodle_user_id", "username")
_EDITABLE = set(map(cells.fold_name, moodle_layout.EDITABLE))
_SAFE = "a safe column (--id-column): the username, the Moodle user id, or a student id that you added"


class People:
    """`places` has the column that tells the person. Without one, `lacks` says what the administrator must do."""

    def __init__(self, header: Sequence[str], current: Current, options: Options, site: Site) -> None:
        self.places: dict[str, int] = {}
        self.lacks = ""
        self._unknown: set[str] = set()
        wanted = cells.fold_name(options.id_column)
        self._kind = moodle_layout.meaning(wanted) if wanted else "id_number"
        matching = (
            place
            for place, heading in enumerate(header)
            if (moodle_layout.meaning(heading) == self._kind if self._kind else cells.fold_name(heading) == wanted)
        )
        if (place := next(matching, None)) is None:
            self.lacks = f"there is no column {quoted(options.id_column or 'ID number')}. Name {_SAFE}"
        elif self._kind == "id_number" and not (options.id_number_locked or site.id_number_locked):
            self.lacks = (
                "by default students can edit their own ID number in Moodle, and so put their grade on another's record. "
                f"Confirm that your site has locked it (--id-number-locked), or name {_SAFE}"
            )
        elif wanted in _EDITABLE:
            self.lacks = f"students can edit their {quoted(options.id_column)} in Moodle. Name {_SAFE}"
        elif self._kind not in ("", "id_number", *_LINKS) or moodle_layout.grade_item(header[place]):
            self.lacks = f"{quoted(options.id_column)} does not tell a person. Name {_SAFE}"
        else:
            self.places["person"] = place
        students = current.tables["students"]
        self._spelling = Spelling(students.student_id.tolist())
        self._owners: dict[str, set[str]] = defaultdict(set)
        if self._kind in _LINKS:
            for student, value in zip(students.student_id, students[self._kind], strict=True):
                self._owners[value.casefold()].add(student)
        if self._kind == "moodle_user_id":
            self._owners |= {user: {student} - {""} for user, student in staff_links().items()}

    def read(self, cell: str) -> str:
        return (
            cells.person(cell).casefold() if self._kind in _LINKS else self._spelling.in_column(cells.person(cell), ())
        )

    def link(self, rows: Mapping[int, Mapping[str, str]], passed_over: Counter[str]) -> dict[int, str]:
        """The student of each of one course's rows. A blank or ambiguous value links nobody."""
        holders: dict[str, set[object]] = defaultdict(set)
        for position, row in rows.items():
            # A report has a row for each enrolment, so only its usernames can show that two rows are one person.
            holders[row["person"]].add(row.get("username") or row.get("moodle_user_id") or position)
        linked = {}
        for position, row in rows.items():
            value = row["person"]
            students = self._owners.get(value, set()) if self._kind in _LINKS else {value}
            if not value:
                passed_over["with a blank id"] += 1
            elif len(holders[value]) > 1 or len(students) > 1:
                passed_over["whose id several people have"] += 1
            elif not students:
                self._unknown.add(value)
            else:
                linked[position] = next(iter(students))
        return linked

    def notes(self) -> list[str]:
        unknown = sorted(self._unknown)
        return [f"no student has this {self._kind}, so its rows are passed over: {some(unknown)}."] if unknown else []
