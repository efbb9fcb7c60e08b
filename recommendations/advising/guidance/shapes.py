"""The advice as plain values, for pages and the API. Sentences are in the active language. Nothing here is about risk."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from recommendations.engine.degrees.academic import AlertKind

LISTED_OTHERS = 15


class State(StrEnum):
    READY = "ready"
    NO_RUN = "no_run"
    # The student is current, but was not when the run was computed.
    NOT_YET = "not_yet"
    # Graduated, left, or without a recent record.
    NOT_CURRENT = "not_current"
    GRADUATED = "graduated"


@dataclass(frozen=True)
class CourseName:
    course_id: str
    # The id, where the catalogue has no title.
    title: str
    credits: float | None
    department: str


@dataclass(frozen=True)
class Statement:
    code: str
    text: str


@dataclass(frozen=True)
class GradeEstimate:
    """Deliberately coarse. Either is blank where the records cannot support it."""

    chance: str
    grade_range: str


@dataclass(frozen=True)
class StaffDecision:
    """An advisor's recommendation or exclusion, or a waiver. `kind` is a `AdvisorChoice.Kind` or a `WaiverKind`."""

    course: CourseName
    kind: str
    text: str
    reason: str
    by: str
    at: datetime
    # Only for a waiver.
    waiver_id: int | None = None


@dataclass(frozen=True)
class SeatWarning:
    """For a course that is likely to fill. `fallback` could take its place in the same week."""

    seats_left: int
    fallback: CourseName | None
    text: str


@dataclass(frozen=True)
class Card:
    course: CourseName
    reasons: list[Statement]
    conditions: list[Statement]
    # The open requirement that it counts towards, or "".
    requirement: str
    required: bool
    unlocks: list[CourseName]
    attempts: int
    last_attempt: bool
    pinned: bool
    # It has become eligible since the run.
    newly_open: bool
    recommended: bool
    staff: list[StaffDecision]
    # Only where the student asked, and the institution allows it.
    estimate: GradeEstimate | None
    # The course in Moodle, or "" where the sync knows of none.
    url: str
    # The student is taking it now, and the advice allows for a retake.
    if_retake: bool
    seats: SeatWarning | None

    @property
    def headline(self) -> Statement:
        """The most telling reason that does not just repeat `requirement`."""
        return min(self.reasons, key=lambda reason: reason.code in ("required", "requirement"))

    @property
    def can_wait(self) -> bool:
        return all(reason.code not in ("costs_years", "costs_terms") for reason in self.reasons)

    @property
    def has_no_place(self) -> bool:
        """Whether the timetable keeps it out, whatever else is in the set."""
        codes = ("full", "blocked_hours", "clash_with_registered", "no_sections_fit")
        return any(condition.code in codes for condition in self.conditions)


@dataclass(frozen=True)
class CurrentCourse:
    """A course in progress. `expects_to_pass` is the student's word, and `may_retake` what the advice supposes."""

    course: CourseName
    expects_to_pass: bool | None
    may_retake: bool
    plan_b: str


@dataclass(frozen=True)
class SetAside:
    """A course that the student has `dismissed`, `postponed` or `swapped`, which is the code of `why`."""

    course: CourseName
    why: Statement


@dataclass(frozen=True)
class Waiting:
    """A course that was pinned, recommended or else first choice, and that the rules or the timetable keep out of the set."""

    course: CourseName
    pinned: bool
    recommended: bool
    why: list[Statement]


@dataclass(frozen=True)
class Semester:
    term: str
    taken: float
    passed: float
    open: bool


@dataclass(frozen=True)
class Workload:
    """`credits` are those of the set and of the registered courses. Where no course has credits, each counts as one."""

    credits: float
    registered_credits: float
    limit: float
    limit_stated: bool
    in_credits: bool
    # Some of these courses state no credits, and count as a typical one.
    estimated: bool
    comparison: Statement | None
    past: list[Semester]

    @property
    def over_limit(self) -> bool:
        return self.credits > self.limit + 1e-6


@dataclass(frozen=True)
class PeerCourse:
    """`took` is None where too few did for their results to be shown."""

    course: CourseName
    passed: int
    took: int | None


@dataclass(frozen=True)
class PeerGroup:
    size: int
    description: str
    courses: list[PeerCourse]


@dataclass(frozen=True)
class Controls:
    """The steering in force. `weights` has those that can be steered, from 0 to 100."""

    weights: dict[str, int]
    departments: list[str]
    load: str
    # The rules leave no lighter or no fuller set than the usual one.
    load_unmet: bool
    department_choices: list[str]
    changed: bool


@dataclass(frozen=True)
class CourseChange:
    course: CourseName
    why: list[Statement]


@dataclass(frozen=True)
class Changes:
    """How the suggestion differs from the one that the student last took note of, and `cause` says why."""

    cause: Statement
    joined: list[CourseChange]
    left: list[CourseChange]


@dataclass(frozen=True)
class Offer:
    """A suggestion that differs from the main plan's first term. `credits` include the registered ones."""

    course_ids: list[str]
    credits: float
    joining: list[CourseName]
    leaving: list[CourseName]


@dataclass(frozen=True)
class MainPlan:
    """The plan whose first term the set is. `graduation` is None unless it meets the requirements in some term."""

    id: int
    graduation: str | None
    term_off: bool
    problems: list[str]


@dataclass(frozen=True)
class Guidance:
    state: State
    term: str = ""
    semester: int = 0
    computed_at: datetime | None = None
    chosen: list[Card] = field(default_factory=list)
    others: list[Card] = field(default_factory=list)
    registered: list[CourseName] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    # All that staff have decided for this student, the newest first.
    staff: list[StaffDecision] = field(default_factory=list)
    workload: Workload | None = None
    peers: PeerGroup | None = None
    controls: Controls | None = None
    # What the student should know about their situation, each with what to do next.
    notices: list[Statement] = field(default_factory=list)
    grades_allowed: bool = False
    grades_shown: bool = False
    plan: MainPlan | None = None
    offer: Offer | None = None
    changes: Changes | None = None
    current: list[CurrentCourse] = field(default_factory=list)
    # The term has sections, so the set can be shown as a week.
    has_week: bool = False

    @property
    def course_ids(self) -> list[str]:
        """The set."""
        return [card.course.course_id for card in self.chosen]

    @property
    def main_notice(self) -> Statement | None:
        """The notice that matters more than the set: a bar, a deadline, probation, or a degree that needs nothing more.

        A last attempt is told on its course's card.
        """
        codes = {*AlertKind, "all_done"} - {AlertKind.LAST_ATTEMPT}
        return next((notice for notice in self.notices if notice.code in codes), None)

    @property
    def open_choices(self) -> list[Card]:
        """The other choices that can join the set, if need be in place of another course."""
        return [card for card in self.others if not card.has_no_place]

    @property
    def listed(self) -> list[Card]:
        """The other choices that pages show. The catalogue and a swap lead to the rest."""
        return self.open_choices[:LISTED_OTHERS]

    @property
    def staff_elsewhere(self) -> list[StaffDecision]:
        """What staff have decided about courses that are not in the set."""
        return [word for word in self.staff if word.course.course_id not in self.course_ids]


@dataclass(frozen=True)
class CourseStatus:
    """Where a course stands in a student's advice, and why it is not in the set.

    `status` is `chosen`, `open`, `set_aside`, `excluded`, `done`, `taking`, `registered` or `blocked`.
    """

    course: CourseName
    status: str
    why: list[Statement]


@dataclass(frozen=True)
class Route:
    """The shortest way to a course: terms with what to take in each, the course itself last. Or else what blocks it."""

    steps: list[tuple[str, list[CourseName]]]
    blockers: list[str]


@dataclass(frozen=True)
class CourseDetail:
    place: CourseStatus
    term: str
    description: str
    # The catalogue's rules in words, or "".
    prerequisites: str
    corequisites: str
    equivalents: str
    # Only where there is advice, and the student may take the course.
    card: Card | None
    # Whether the course is in the set or among the other choices.
    advised: bool
    staff: list[StaffDecision]
    peers: PeerGroup | None
    # Only for a course that a rule keeps from the student for now.
    route: Route | None
    url: str
    grades_allowed: bool
