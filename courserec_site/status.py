"""How the installation is doing, for the admin's home page and for the metrics."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from courserec_site.models import Heartbeat
from courserec_site.tasks import BEAT_EVERY
from recommendations.advising.people.models import Person
from recommendations.records.models import Institution, Record
from recommendations.records.moodle.models import Sync
from recommendations.runs.models import Rescore, Run
from recommendations.runs.published import current_run


@dataclass(frozen=True)
class Status:
    # None while there are no records.
    data_changed_at: datetime | None
    published: Run | None
    last_run: Run | None
    last_sync: Sync | None
    # How many workers are alive, by queue.
    workers: dict[str, int]
    scheduler: bool
    unmatched: int
    # Students whose records changed, and whose advice and risk could not be brought up to date.
    awaiting_rescore: int


def status() -> Status:
    alive = list(Heartbeat.objects.filter(seen_at__gte=timezone.now() - 3 * BEAT_EVERY).values_list("name", flat=True))
    changed_at = Institution.objects.values_list("changed_at", flat=True).first()
    return Status(
        data_changed_at=changed_at if Record.objects.exists() else None,
        published=current_run(),
        last_run=Run.objects.defer("card", "comparison").order_by("-pk").first(),
        last_sync=Sync.objects.exclude(kind=Sync.Kind.PREVIEW).exclude(finished_at=None).first(),
        workers={queue: sum(name.startswith(f"{queue} ") for name in alive) for queue in settings.QUEUES},
        scheduler=Heartbeat.SCHEDULER in alive,
        unmatched=Person.objects.waiting().count(),
        awaiting_rescore=Rescore.objects.filter(state=Rescore.State.FAILED).values("student").distinct().count(),
    )
