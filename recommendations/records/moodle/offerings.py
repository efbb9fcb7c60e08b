"""What a sync reads at once: one catalogue course in one term, with the Moodle courses that map to it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from django.db.models import Count
from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record
from recommendations.records.moodle.models import LastRead, MoodleCourse

PENDING = (Status.IN_PROGRESS, Status.REGISTERED)
# For this long after a course's end, missing marks may still come and hidden ones may still be released.
MARKING_TIME = timedelta(days=90)
RECHECK_AFTER = timedelta(days=7)


@dataclass(eq=False)
class MoodleOffering:
    course_id: str
    term: str
    parts: list[MoodleCourse]
    closed: bool
    grace: timedelta
    now: datetime
    previous: LastRead | None

    def __str__(self) -> str:
        return ", ".join(part.short_name for part in self.parts)

    @property
    def key(self) -> dict[str, str]:
        return {"course_id": self.course_id, "term_id": self.term}

    @property
    def sources(self) -> dict[str, str]:
        return {str(part.pk): str(part.starts_at) for part in self.parts}

    @property
    def starts_at(self) -> datetime | None:
        return min((part.starts_at for part in self.parts if part.starts_at), default=None)

    @property
    def ends_at(self) -> datetime | None:
        ends = [part.ends_at for part in self.parts if part.ends_at]
        return max(ends) if len(ends) == len(self.parts) else None

    @property
    def completion_read_at(self) -> datetime | None:
        return self.previous.completion_read_at if self.previous else None

    @property
    def begun(self) -> bool:
        return not self.starts_at or self.starts_at <= self.now

    @property
    def finished(self) -> bool:
        return self.closed or self.ended(self.grace)

    @property
    def being_marked(self) -> bool:
        return not self.closed and not self.ended(MARKING_TIME)

    def ended(self, for_at_least: timedelta = timedelta(0)) -> bool:
        return self.ends_at is not None and self.ends_at + for_at_least < self.now

    @property
    def role_was_too_narrow(self) -> bool:
        return self.previous is not None and self.previous.role_too_narrow

    @property
    def past_is_rebuilt(self) -> bool:
        return self.previous is not None and self.previous.past_is_rebuilt

    def is_outdated(self, settings: object) -> bool:
        """Whether it was never read, or has since finished, been reopened or got other settings."""
        last = self.previous
        return last is None or last.final != self.finished or last.fingerprint != self.fingerprint(settings)

    def fingerprint(self, settings: object) -> str:
        """Changes with anything here that would change a finished course's results."""
        maxima = [part.maximum for part in self.parts]
        return sha256(repr((settings, sorted(self.sources), maxima, self.closed)).encode()).hexdigest()


def offerings_of(courses: Iterable[MoodleCourse], closed: Collection[str], grace: timedelta) -> list[MoodleOffering]:
    reads = {(read.course_id, read.term_id): read for read in LastRead.objects.all()}
    parts = defaultdict(list)
    for course in courses:
        if course.mapped:
            parts[course.course_code, course.term_name].append(course)
    now = timezone.now()
    return [MoodleOffering(*key, found, key[1] in closed, grace, now, reads.get(key)) for key, found in parts.items()]


def settled_records() -> dict[tuple[str, str], int]:
    """How many records of each course and term are past being in progress."""
    counts = Record.objects.exclude(status__in=PENDING).values_list("course_id", "term_id").annotate(Count("pk"))
    return {(course, term): count for course, term, count in counts}
