from datetime import timedelta

from recommendations.jobs.periodic import every
from recommendations.records.pending_changes.models import PendingChange


@every(timedelta(hours=1))
def forget_failed() -> None:
    """They name students. The worker's log has the failure, and the next run and screening make up for it."""
    PendingChange.objects.exclude(state__in=PendingChange.ACTIVE).delete()
