"""What an advisor should do today, and why."""

from datetime import date, datetime
from typing import Annotated, Any

from recommendations.advising.casework.flags import actions
from recommendations.advising.casework.models import Flag, FlagEvent
from recommendations.advising.casework.queue.items import SECTIONS, Queue
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.serializing import one_of
from recommendations.api.views.plans import Version
from recommendations.records.models import Student


class FlagSummary:
    id: int
    kind: Flag.Kind
    reason: Annotated[str, {"source": "sentence"}]
    state: Flag.State
    urgency: float


class FlagRow(FlagSummary):
    student_id: str
    live: Annotated[bool, {"source": "is_live"}]
    news: str
    outcome: str
    owner: str | None
    due_on: date | None
    raised_at: datetime
    contacted_at: datetime | None
    version: int


class FlagChange:
    action: FlagEvent.Action
    by: Annotated[str, {"source": "actor_name"}]
    detail: str
    at: datetime


class FlagHistory(FlagRow):
    events: Annotated[list[FlagChange], {"source": "events.all"}]


class QueueItem:
    source: Annotated[str, {"help_text": "`flag`, `due_flag`, `note`, `question`, `plan` or `mail`."}]
    id: Annotated[int, {"source": "pk"}]
    urgency: float
    label: str
    reason: str
    since: date
    news: str
    owner: str


class QueueEntry:
    student_id: str
    name: str
    items: list[QueueItem]


class Today(Endpoint):
    @operation(Audience.ADVISOR, QueueEntry, paged=True)
    def get(self, section: Annotated[str, one_of(["", *SECTIONS])] = "", everyones: bool = False) -> Any:
        """The queue: what waits for the advisor, by student, the most urgent first.

        With `everyones`, it also holds what colleagues own.
        """
        queue = Queue(self.viewer, everyones)
        entries = queue.entries(self.page(queue.student_ids(section)), section)
        return [{"student_id": student.pk, "name": student.name, "items": items} for student, items in entries]


class Flags(Endpoint):
    @operation(Audience.ADVISOR, FlagRow, paged=True)
    def get(
        self,
        student_id: str = "",
        kind: Flag.Kind | None = None,
        state: Flag.State | None = None,
        past: bool = False,
    ) -> Any:
        """The flags on the advisor's students, the most urgent first.

        Those that are closed, or whose cause has gone, come only with `past` or a closed `state`.
        """
        filters = {"student": student_id, "kind": kind, "state": state}
        flags = Flag.objects.visible_to(self.viewer).filter(**{name: value for name, value in filters.items() if value})
        if not past and state in (None, *Flag.UNCLOSED):
            flags = flags.live()
        return self.page(flags.select_related("owner").order_by("-urgency", "pk"))


class NewFlag(Endpoint):
    @operation(Audience.ACTING_ADVISOR, FlagHistory, status=201)
    def post(self, student: Student, reason: str) -> Any:
        """Raise a flag. The same reason again names the same flag."""
        return actions.raise_flag(self.viewer, student.pk, reason)


class OneFlag(Endpoint):
    @operation(Audience.ADVISOR, FlagHistory)
    def get(self, flag: Flag) -> Any:
        """A flag, with its history."""
        return flag


class FlagState(Endpoint):
    @operation(Audience.ACTING_ADVISOR, FlagHistory)
    def post(
        self,
        flag: Flag,
        state: Flag.State,
        version: Version,
        outcome: Flag.Outcome | None = None,
        due_on: date | None = None,
        note: str = "",
    ) -> Any:
        """Say what has happened.

        `resolved` needs an `outcome`. `due_on` is when a contacted or snoozed flag comes back. `note` stays private.
        """
        return actions.change_state(self.viewer, flag.pk, state, outcome or "", due_on, note, version)
