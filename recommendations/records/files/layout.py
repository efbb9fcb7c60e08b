"""The tables of the records format and their columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from recommendations.records.files import cells

SETTINGS_FILE = "institution.toml"
AUDIT = "audit_"


@dataclass(frozen=True)
class Field:
    """`needed`: the column must be there. `filled`: so must each of its cells. `names`: the kind of thing it refers to."""

    convert: Callable[[str], Any] = cells.line
    needed: bool = False
    filled: bool = False
    names: str = ""


@dataclass(frozen=True)
class Layout:
    key: list[str]
    fields: dict[str, Field]

    @property
    def needed(self) -> list[str]:
        return [name for name, field in self.fields.items() if field.needed]


_STUDENT = Field(cells.person, True, True, "student")
_TERM = Field(cells.code, True, True, "term")
_COURSE = Field(cells.code, True, True, "course")
_PROGRAMME = Field(cells.label, True, True, "programme")
_GROUP = Field(cells.label, True, True, "group")
_ANY_TERM = Field(cells.code, names="term")
_ANY_PROGRAMME = Field(cells.label, names="programme")
_RULE, _FLAG = Field(cells.rule), Field(cells.flag)
RULES = ("prerequisites", "corequisites", "equivalents")

# Grades and the columns of fixed words get their meaning from the institution: see `words`.
LAYOUTS = {
    "records": Layout(
        ["student_id", "term", "course_id"],
        {
            "student_id": _STUDENT,
            "term": _TERM,
            "course_id": _COURSE,
            "grade": Field(needed=True),
            "status": Field(),
            "record_source": Field(),
        },
    ),
    "terms": Layout(["term"], {"term": _TERM, "starts_on": Field(cells.day, needed=True), "regular": _FLAG}),
    "courses": Layout(
        ["course_id"],
        {
            "course_id": _COURSE,
            "title": Field(),
            "department": Field(),
            "credits": Field(cells.amount),
            "description": Field(cells.text),
            **dict.fromkeys(RULES, _RULE),
        },
    ),
    "offerings": Layout(["term", "course_id"], {"term": _TERM, "course_id": _COURSE}),
    "curriculum": Layout(
        ["programme", "from_term", "group", "course_id"],
        {
            "programme": _PROGRAMME,
            "course_id": _COURSE,
            "group": _GROUP,
            "semester": Field(cells.whole),
            "from_term": _ANY_TERM,
        },
    ),
    "requirements": Layout(
        ["programme", "from_term", "group"],
        {
            "programme": _PROGRAMME,
            "group": _GROUP,
            "credits": Field(cells.required_credits, needed=True),
            "from_term": _ANY_TERM,
        },
    ),
    "programmes": Layout(
        ["student_id", "programme", "from_term"],
        {"student_id": _STUDENT, "programme": _PROGRAMME, "from_term": _TERM, "until_term": _ANY_TERM},
    ),
    "students": Layout(
        ["student_id"],
        {
            "student_id": _STUDENT,
            "programme": _ANY_PROGRAMME,
            "start_term": _ANY_TERM,
            "outcome": Field(),
            "outcome_term": _ANY_TERM,
            "name": Field(),
            "email": Field(),
            "moodle_user_id": Field(cells.moodle_user),
            "username": Field(),
            "no_risk": _FLAG,
            "no_training": _FLAG,
        },
    ),
    "advisors": Layout(
        ["moodle_user_id", "programme", "student_id"],
        {
            "moodle_user_id": Field(cells.moodle_user, True, True),
            "name": Field(),
            "email": Field(lambda cell: cells.line(cell, 254)),
            "programme": _ANY_PROGRAMME,
            "student_id": Field(cells.person, names="student"),
        },
    ),
    "waivers": Layout(
        ["student_id", "course_id", "kind"],
        {
            "student_id": _STUDENT,
            "course_id": _COURSE,
            "kind": Field(needed=True, filled=True),
            "replaces": Field(cells.code, names="course"),
            "reason": Field(cells.text),
            "granted_by": Field(),
            "granted_at": Field(cells.moment),
        },
    ),
}
# Columns that an export writes so that nothing is lost on the way, and that a registrar has no reason to fill.
EXPORT_ONLY = ("record_source", "no_risk", "no_training", "granted_at")
# The table that lists each kind of thing.
LISTED_IN = {"term": "terms", "course": "courses", "student": "students"}


def field_of(table: str, column: str) -> Field:
    return Field() if column.startswith(AUDIT) else LAYOUTS[table].fields[column]
