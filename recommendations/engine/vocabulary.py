"""The fixed words of the records format. Light enough for every layer to import."""

from enum import StrEnum

# No explanation, plot or report speaks of fewer students than this.
MIN_GROUP = 10
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ABSENT = "absent"
    WITHDRAWN = "withdrawn"
    TRANSFER = "transfer"
    IN_PROGRESS = "in_progress"
    REGISTERED = "registered"
    # Enrolled, with no result that can be trusted: neither a pass nor a fail.
    UNKNOWN = "unknown"


class Outcome(StrEnum):
    GRADUATED = "graduated"
    LEFT = "left"
    ON_LEAVE = "on_leave"


class ProgrammeKind(StrEnum):
    DEGREE = "degree"
    MINOR = "minor"
    SPECIALISATION = "specialisation"


class WaiverKind(StrEnum):
    # The student may take the course whatever its prerequisites.
    PREREQUISITES = "prerequisites"
    # The course counts as done in every rule and requirement, without credits.
    MET = "met"
    # The same, with its credits: staff have confirmed that it was earned elsewhere.
    CREDITED = "credited"
    # Once passed, the course stands in for `replaces` in the degree requirements.
    SUBSTITUTE = "substitute"


def minute_of_day(time: str) -> int:
    """From a time as the sections table has it, such as `08:55`."""
    return 60 * int(time[:2]) + int(time[3:])
