"""A degree rule as it was written. `parsing` makes these nodes, `tree` gives them meaning, `wording` reads them back."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Unit(StrEnum):
    """What a requirement or a limit counts."""

    COURSES = "courses"
    CREDITS = "credits"
    DEPARTMENTS = "departments"
    PARTS = "parts"
    AVERAGE = "average"
    APPROVAL = "approval"


# Selections: which courses a rule is about.


@dataclass(frozen=True)
class Course:
    """`CS111`. It is a selection, and also the rule that asks for that course."""

    course_id: str


@dataclass(frozen=True)
class Reference:
    """`[Core]`. As a rule it is that requirement, and as a selection the courses that it lists."""

    name: str


@dataclass(frozen=True)
class AnyCourse:
    """`any course`"""


@dataclass(frozen=True)
class Department:
    """`department CS`"""

    name: str


@dataclass(frozen=True)
class Tagged:
    """`tagged WRI`"""

    tag: str


@dataclass(frozen=True)
class Between:
    """`level 300`, `numbered 300 or above` or `worth 4 to 6 credits`. An open end is infinite."""

    column: Literal["level", "number", "credits"]
    low: float
    high: float


@dataclass(frozen=True)
class Graded:
    """`graded C- or better` or, with a blank grade, `with a grade`."""

    grade: str


@dataclass(frozen=True)
class Transferred:
    """`by transfer`"""


@dataclass(frozen=True)
class TakenIn:
    """`taken in Fall 2024`"""

    term: str


@dataclass(frozen=True)
class TakenAfter:
    """`taken with or after tagged ETHICS`: in the term of the first such course, or later."""

    first: "Selection"


@dataclass(frozen=True)
class Not:
    part: "Selection"


@dataclass(frozen=True)
class Union:
    parts: tuple["Selection", ...]


@dataclass(frozen=True)
class Intersection:
    parts: tuple["Selection", ...]


# These depend on how and when a student passed the course. All others depend on the catalogue alone.
ResultFilter = Graded | Transferred | TakenIn | TakenAfter
Selection = Course | Reference | AnyCourse | Department | Tagged | Between | ResultFilter | Not | Union | Intersection


# Clauses: what follows a rule after a semicolon.


@dataclass(frozen=True)
class Limit:
    """`at least 12 credits from level 4000`, or `at most …`, among the courses that count for the rule."""

    at_least: bool
    amount: float
    unit: Unit
    selection: Selection


@dataclass(frozen=True)
class Each:
    """`each graded C- or better`: no other course counts for the rule."""

    selection: Selection


@dataclass(frozen=True)
class Deadline:
    """`by semester 3`"""

    semester: int


@dataclass(frozen=True)
class ShareTarget:
    """A requirement of a programme. A blank `programme` is the rule's own, and a blank `requirement` is all of them."""

    programme: str
    requirement: str


@dataclass(frozen=True)
class Sharing:
    """`may share at most 1 course with [Core]`. Without `targets` it is about all other programmes."""

    targets: tuple[ShareTarget, ...]
    most: float | None = None
    unit: Unit = Unit.COURSES


@dataclass(frozen=True)
class PartsShare:
    """`parts may share courses`"""


Clause = Limit | Each | Deadline | Sharing | PartsShare


# Rules.


@dataclass(frozen=True)
class Amount:
    """`3 courses from …` or `12 credits from …`. A `total` (`in all`) also counts what other requirements use."""

    amount: float
    unit: Unit
    selection: Selection
    different: bool = False
    total: bool = False


@dataclass(frozen=True)
class Group:
    """`all of …`, `2 of …`, `A and B` or `A or B`: `count` of the parts."""

    count: int
    parts: tuple["Rule", ...]


@dataclass(frozen=True)
class MinimumAverage:
    """`average of at least 2.0`, over all courses or a selection."""

    grade: str
    selection: Selection


@dataclass(frozen=True)
class Approval:
    """`approval`: staff tick it for each student."""


@dataclass(frozen=True)
class Qualified:
    rule: "Rule"
    clauses: tuple[Clause, ...]


Rule = Course | Reference | Amount | Group | MinimumAverage | Approval | Qualified


def unqualified(rule: Rule) -> Rule:
    """The rule without the conditions after its semicolons."""
    return unqualified(rule.rule) if isinstance(rule, Qualified) else rule
