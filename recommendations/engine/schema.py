"""The tables of the records format, each declared once.

To add a table, declare it in `Frames` and give it a model in `records/models.py`. The file reader, the templates, the
import, the export, the admin and the engine's input all follow from those two. This module imports neither pandas nor
Django, so every layer can use it.
"""

# `_declare` returns a dataclass field, which the linter cannot see.
# ruff: noqa: RUF009

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, Any

from recommendations.engine.vocabulary import ProgrammeKind, WaiverKind

if TYPE_CHECKING:
    from pandas import DataFrame

# The pandas types of the engine's columns.
TEXT, NUMBER, INTEGER, BOOLEAN, DATE, ANY = "str", "float64", "int64", "bool", "datetime64[s]", "object"
# `students` may also have any text columns with this prefix. Only the fairness report reads them.
AUDIT_PREFIX = "audit_"
REGISTRAR, MOODLE = "registrar", "moodle"


class Cell(StrEnum):
    """What a column's cells hold. `records.files.readers.READERS` has the function that reads each."""

    # Names that other rows refer to. Each gets one spelling across all tables.
    STUDENT = "student"
    TERM = "term"
    COURSE = "course"
    PROGRAMME = "programme"
    GROUP = "group"
    # Text. A grade, status or outcome gets its meaning from the institution's scale and mappings.
    LINE = "line"
    PARAGRAPHS = "paragraphs"
    CODE = "code"
    CODES = "codes"
    EMAIL = "email"
    MOODLE_USER = "Moodle user"
    COURSE_RULE = "course rule"
    GRADE = "grade"
    STATUS = "status"
    OUTCOME = "outcome"
    CHOICE = "choice"
    WEEKDAYS = "weekdays"
    TIME_OF_DAY = "time of day"
    # Numbers.
    AMOUNT = "amount"
    AMOUNT_OR_ALL = "amount or all"
    AMOUNT_OR_RANGE = "amount or range"
    AMOUNT_OR_UNLIMITED = "amount or unlimited"
    WHOLE_NUMBER = "whole number"
    COUNT = "count from 1"
    HEADCOUNT = "number of people"
    # Others.
    YES_OR_NO = "yes or no"
    DAY = "day"
    MOMENT = "moment"


_NUMBERS = (Cell.AMOUNT, Cell.AMOUNT_OR_ALL, Cell.AMOUNT_OR_RANGE, Cell.AMOUNT_OR_UNLIMITED)
_DTYPES = dict.fromkeys((*_NUMBERS, Cell.WHOLE_NUMBER, Cell.COUNT, Cell.HEADCOUNT), NUMBER)
_DTYPES |= {Cell.YES_OR_NO: BOOLEAN, Cell.DAY: ANY, Cell.MOMENT: ANY}
# The table that has a row for each thing of these kinds that any table names.
LISTED_IN = {Cell.TERM: "terms", Cell.COURSE: "courses", Cell.STUDENT: "students"}
NAMES = (*LISTED_IN, Cell.PROGRAMME, Cell.GROUP)


class Need(Enum):
    """What a file must have of a column."""

    NOTHING = "the column is optional"
    HEADING = "the column must be there, and its cells may be blank"
    VALUE = "every cell must have a value"


@dataclass(frozen=True)
class Column:
    cell: Cell
    need: Need = Need.NOTHING
    # The words that a `Cell.CHOICE` allows.
    choices: Iterable[str] = ()
    # What a blank cell stands for, where that is a value.
    default: Any = None
    # False keeps the column from the engine, which must see no names or contact details.
    for_engine: bool = True
    # An export writes the column so that nothing is lost, and a registrar has no reason to fill it.
    export_only: bool = False
    # The engine's pandas type, where the usual one for such cells does not fit.
    engine_dtype: str = ""

    @property
    def dtype(self) -> str:
        return self.engine_dtype or _DTYPES.get(self.cell, TEXT)


@dataclass(frozen=True)
class Table:
    # The columns that tell one row from another, in the order in which the rows are sorted.
    key: list[str]
    columns: Mapping[str, Column]
    # Rows that agree in these columns describe one thing together, so a file that has any of them replaces them all.
    replaced_together: list[str] = field(default_factory=list)
    # Staff's decisions about a student. A file can add them, and never changes or removes one.
    is_staff_work: bool = False
    # A table that can have millions of rows is moved in bulk, and an import reads only the part that it needs.
    is_large: bool = False

    @property
    def needed(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.need is not Need.NOTHING]

    @property
    def to_fill(self) -> list[str]:
        """The columns that a registrar has a reason to fill."""
        return [name for name, column in self.columns.items() if not column.export_only]

    @property
    def is_about_students(self) -> bool:
        """Whether each row belongs to one student. The other tables make up the catalogue."""
        return self.key[0] == "student_id"

    def columns_of(self, cell: Cell) -> list[str]:
        return [name for name, column in self.columns.items() if column.cell is cell]


def _declare(key: list[str], columns: Mapping[str, Column], **options: Any) -> Any:
    return field(metadata={"table": Table(key, columns, **options)})


_STUDENT = Column(Cell.STUDENT, Need.VALUE)
_TERM = Column(Cell.TERM, Need.VALUE)
_COURSE = Column(Cell.COURSE, Need.VALUE)
_PROGRAMME = Column(Cell.PROGRAMME, Need.VALUE)
_GROUP = Column(Cell.GROUP, Need.VALUE)
_SOURCE = Column(Cell.CHOICE, choices=(REGISTRAR, MOODLE), default=REGISTRAR, for_engine=False, export_only=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Frames:
    """A data frame for each table that the engine reads. A table comes after those that it refers to."""

    terms: "DataFrame" = _declare(
        ["term"],
        {
            "term": _TERM,
            "starts_on": Column(Cell.DAY, Need.HEADING),
            # None where the institution does not say.
            "regular": Column(Cell.YES_OR_NO, engine_dtype=ANY),
        },
    )
    courses: "DataFrame" = _declare(
        ["course_id"],
        {
            "course_id": _COURSE,
            "title": Column(Cell.LINE),
            "department": Column(Cell.LINE),
            "level": Column(Cell.AMOUNT),
            "tags": Column(Cell.LINE),
            # A range such as "1-4" is read as `credits` 1 and `max_credits` 4.
            "credits": Column(Cell.AMOUNT_OR_RANGE),
            "max_credits": Column(Cell.AMOUNT),
            # The most credits that repeats of the course earn in all. Blank if it counts only once.
            "repeat_credits": Column(Cell.AMOUNT_OR_UNLIMITED),
            "spans_terms": Column(Cell.COUNT),
            "max_attempts": Column(Cell.COUNT),
            "description": Column(Cell.PARAGRAPHS),
            "prerequisites": Column(Cell.COURSE_RULE),
            "corequisites": Column(Cell.COURSE_RULE),
            "equivalents": Column(Cell.COURSE_RULE),
            "preclusions": Column(Cell.COURSE_RULE),
        },
    )
    students: "DataFrame" = _declare(
        ["student_id"],
        {
            "student_id": _STUDENT,
            "programme": Column(Cell.PROGRAMME),
            "start_term": Column(Cell.TERM),
            "outcome": Column(Cell.OUTCOME),
            "outcome_term": Column(Cell.TERM),
            "name": Column(Cell.LINE, for_engine=False),
            "email": Column(Cell.LINE, for_engine=False),
            "moodle_user_id": Column(Cell.MOODLE_USER, for_engine=False),
            "username": Column(Cell.LINE, for_engine=False),
            "no_risk": Column(Cell.YES_OR_NO, export_only=True),
            "no_training": Column(Cell.YES_OR_NO, export_only=True),
        },
    )
    offerings: "DataFrame" = _declare(["term", "course_id"], {"term": _TERM, "course_id": _COURSE})
    # One row for each weekly meeting.
    sections: "DataFrame" = _declare(
        ["term", "course_id", "section", "kind", "days", "starts", "starts_on", "room"],
        {
            "term": _TERM,
            "course_id": _COURSE,
            "section": Column(Cell.CODE, Need.VALUE),
            "kind": Column(Cell.LINE),
            "seats": Column(Cell.HEADCOUNT),
            "days": Column(Cell.WEEKDAYS),
            "starts": Column(Cell.TIME_OF_DAY),
            "ends": Column(Cell.TIME_OF_DAY),
            "starts_on": Column(Cell.DAY),
            "ends_on": Column(Cell.DAY),
            "room": Column(Cell.LINE),
        },
        replaced_together=["term", "course_id", "section", "kind"],
    )
    curriculum: "DataFrame" = _declare(
        ["programme", "from_term", "group", "course_id"],
        {
            "programme": _PROGRAMME,
            "from_term": Column(Cell.TERM),
            "group": _GROUP,
            "course_id": _COURSE,
            "semester": Column(Cell.WHOLE_NUMBER),
        },
    )
    requirements: "DataFrame" = _declare(
        ["programme", "from_term", "group"],
        {
            "programme": _PROGRAMME,
            "from_term": Column(Cell.TERM),
            "group": _GROUP,
            # "all", which asks for every course of the group, is NaN.
            "credits": Column(Cell.AMOUNT_OR_ALL, Need.HEADING),
        },
    )
    # The degree rules of `engine.degrees`, one named requirement to a row.
    rules: "DataFrame" = _declare(
        ["programme", "from_term", "requirement"],
        {
            "programme": _PROGRAMME,
            "from_term": Column(Cell.TERM),
            "requirement": Column(Cell.LINE, Need.VALUE),
            "rule": Column(Cell.PARAGRAPHS, Need.VALUE),
            "note": Column(Cell.PARAGRAPHS),
            # Where a file has no such column, the order of its rows.
            "position": Column(Cell.AMOUNT),
        },
        replaced_together=["programme", "from_term"],
    )
    degrees: "DataFrame" = _declare(
        ["programme"],
        {
            "programme": _PROGRAMME,
            "title": Column(Cell.LINE),
            "kind": Column(Cell.CHOICE, choices=ProgrammeKind, default=ProgrammeKind.DEGREE.value),
            # The programmes whose students may add this one, separated by commas. Blank for all.
            "open_to": Column(Cell.PARAGRAPHS),
        },
    )
    programmes: "DataFrame" = _declare(
        ["student_id", "programme", "from_term"],
        {"student_id": _STUDENT, "programme": _PROGRAMME, "from_term": _TERM, "until_term": Column(Cell.TERM)},
    )
    waivers: "DataFrame" = _declare(
        ["student_id", "course_id", "kind"],
        {
            "student_id": _STUDENT,
            "course_id": _COURSE,
            "kind": Column(Cell.CHOICE, Need.VALUE, choices=WaiverKind),
            "replaces": Column(Cell.COURSE),
            "reason": Column(Cell.PARAGRAPHS, for_engine=False),
            "granted_by": Column(Cell.LINE, for_engine=False),
            "granted_at": Column(Cell.MOMENT, for_engine=False, export_only=True),
        },
        is_staff_work=True,
    )
    # The requirements that staff have ticked by hand.
    approvals: "DataFrame" = _declare(
        ["student_id", "programme", "requirement"],
        {
            "student_id": _STUDENT,
            "programme": _PROGRAMME,
            "requirement": Column(Cell.LINE, Need.VALUE),
            "reason": Column(Cell.PARAGRAPHS, for_engine=False),
            "granted_by": Column(Cell.LINE, for_engine=False),
            "granted_at": Column(Cell.MOMENT, for_engine=False, export_only=True),
        },
        is_staff_work=True,
    )
    records: "DataFrame" = _declare(
        ["student_id", "term", "course_id", "attempt"],
        {
            "student_id": _STUDENT,
            # Blank only for a transfer.
            "term": Column(Cell.TERM, Need.HEADING),
            "course_id": _COURSE,
            # As the institution wrote it, but with a decimal point.
            "grade": Column(Cell.GRADE, Need.HEADING),
            # Always a `Status` once it is read.
            "status": Column(Cell.STATUS),
            "attempt": Column(Cell.WHOLE_NUMBER, default=1, engine_dtype=INTEGER),
            "credits": Column(Cell.AMOUNT),
            "sections": Column(Cell.CODES),
            "record_source": _SOURCE,
        },
        is_large=True,
    )
    running_totals: "DataFrame" = _declare(
        ["student_id", "term", "course_id", "as_of"],
        {
            "student_id": _STUDENT,
            "term": _TERM,
            "course_id": _COURSE,
            "as_of": Column(Cell.DAY, Need.VALUE, engine_dtype=DATE),
            "grade": Column(Cell.GRADE, Need.HEADING),
            # Whether Moodle hides the total from the student.
            "hidden": Column(Cell.YES_OR_NO, default=False),
            # Pieces of work that were due and not handed in.
            "missed": Column(Cell.WHOLE_NUMBER),
            "last_access": Column(Cell.DAY, engine_dtype=DATE),
            "record_source": _SOURCE,
        },
        is_large=True,
    )


ENGINE_TABLES: dict[str, Table] = {frame.name: frame.metadata["table"] for frame in fields(Frames)}
# Every table that a records folder can hold. The engine has no use for the advisors.
TABLES = ENGINE_TABLES | {
    "advisors": Table(
        ["moodle_user_id", "programme", "student_id"],
        {
            "moodle_user_id": Column(Cell.MOODLE_USER, Need.VALUE),
            "name": Column(Cell.LINE),
            "email": Column(Cell.EMAIL),
            "programme": Column(Cell.PROGRAMME),
            "student_id": Column(Cell.STUDENT),
        },
    )
}
COURSE_RULES = TABLES["courses"].columns_of(Cell.COURSE_RULE)
