"""What a stand-in Moodle holds. Times are Unix seconds, with 0 for none, as in Moodle."""

import secrets
from dataclasses import dataclass, field

CAPABILITIES = frozenset(
    {
        "webservice/rest:use",
        "moodle/course:view",
        "moodle/course:viewhiddencourses",
        "moodle/site:accessallgroups",
        "gradereport/user:view",
        "moodle/grade:viewall",
        "moodle/grade:viewhidden",
        "moodle/user:viewdetails",
        "moodle/user:viewalldetails",
        "moodle/course:enrolreview",
        "report/completion:view",
    }
)


@dataclass
class User:
    id: int
    name: str
    username: str = ""
    id_number: str = ""


@dataclass
class Item:
    name: str
    maximum: float = 100


@dataclass
class Enrolment:
    """`grades` follows the course's items, with None for a blank. `submitted` and `hidden` hold items' positions."""

    user: User
    grades: list[float | None] = field(default_factory=list)
    role: str = "student"
    suspended: bool = False
    last_access: int = 0
    submitted: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    override: float | None = None
    completed: bool = False


@dataclass
class Course:
    id: int
    short_name: str
    start: int
    end: int
    items: list[Item] = field(default_factory=list)
    enrolments: list[Enrolment] = field(default_factory=list)
    name: str = ""
    id_number: str = ""
    # Outermost first.
    categories: tuple[str, ...] = ("Courses",)
    credits: str = ""
    visible: bool = True
    show_grades: bool = True
    total_hidden: bool = False
    separate_groups: bool = False
    columns_off: bool = False
    completion: bool = False
    grade_to_pass: float | None = None
    letters: bool = False
    # The words of a scale, worst first. Grades are then positions from 1.
    scale: tuple[str, ...] = ()


@dataclass
class Site:
    courses: list[Course]
    name: str = "Synthetic University"
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    capabilities: set[str] = field(default_factory=lambda: set(CAPABILITIES))
    # Functions that are not in the token's service.
    missing_functions: set[str] = field(default_factory=set)
    max_input_vars: int = 1000
