"""The institution's rule for grade averages."""

from dataclasses import dataclass

from recommendations.engine.errors import InputError

# Which attempts at a course enter the average.
ATTEMPTS = ("all", "latest", "best", "passed")


@dataclass(frozen=True)
class AverageRule:
    """Passes without a grade, transfers and withdrawals never count. An absence has the worst grade.

    With `latest` or `best`, a repeat replaces the other attempts, except in a course that can be repeated for credit.
    With `passed`, only passes count, and of a course that was passed twice the better one.
    """

    attempts: str = "all"
    # By credits. Otherwise every course weighs the same.
    weighted: bool = True
    # A worse average than this means probation.
    probation_below: float | None = None

    def __post_init__(self) -> None:
        if self.attempts not in ATTEMPTS:
            raise InputError(f"The attempts that count in the average must be one of: {', '.join(ATTEMPTS)}.")
