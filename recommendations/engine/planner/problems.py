"""What the checker and the solver can say about a plan. Pages turn these into sentences."""

from dataclasses import dataclass
from enum import StrEnum

from recommendations.engine.expressions import Expression


class ProblemKind(StrEnum):
    # What breaks a plan.
    NOT_IN_CATALOGUE = "not_in_catalogue"
    TERM_GONE = "term_gone"
    PASSED = "passed"
    DONE = "done"
    IN_PROGRESS = "in_progress"
    REGISTERED = "registered"
    MET_ELSEWHERE = "met_elsewhere"
    EQUIVALENT = "equivalent"
    PRECLUDED = "precluded"
    NO_ATTEMPTS = "no_attempts"
    TWICE = "twice"
    TERM_OFF = "term_off"
    NOT_OFFERED = "not_offered"
    OUT_OF_SEASON = "out_of_season"
    PREREQUISITES = "prerequisites"
    COREQUISITES = "corequisites"
    OVERLOAD = "overload"
    BARRED = "barred"
    DEADLINE = "deadline"
    AVERAGE_OUT_OF_REACH = "average_out_of_reach"
    # What is only worth knowing.
    UNCONFIRMED = "unconfirmed"
    MAY_NOT_RUN = "may_not_run"
    LAST_ATTEMPT = "last_attempt"
    # What a plan takes for granted, beyond passing every course.
    SUPPOSES_GRADE = "supposes_grade"
    SUPPOSES_AVERAGE = "supposes_average"
    SUPPOSES_APPROVAL = "supposes_approval"
    # What keeps the solver from any plan.
    NO_CURRICULUM = "no_curriculum"
    NEVER_OFFERED = "never_offered"
    TOO_LARGE = "too_large"
    OUT_OF_REACH = "out_of_reach"
    LOOP = "loop"
    TOO_FEW_CREDITS = "too_few_credits"
    RULE_UNMET = "rule_unmet"
    PINNED_TOO_EARLY = "pinned_too_early"
    PINS = "pins"
    TOO_LONG = "too_long"
    OUT_OF_TIME = "out_of_time"


NOTES = {ProblemKind.UNCONFIRMED, ProblemKind.MAY_NOT_RUN, ProblemKind.LAST_ATTEMPT}


@dataclass(frozen=True)
class Problem:
    """`rule` is what is lacking. `name` is a requirement, a grade or a second term, and `amount` is set against `limit`."""

    kind: ProblemKind
    course_id: str = ""
    term: str = ""
    rule: Expression | None = None
    others: tuple[str, ...] = ()
    name: str = ""
    amount: float = 0
    limit: float = 0
