from datetime import timedelta

from recommendations.jobs.periodic import every
from recommendations.records.pending_changes.models import PendingChange


@every(timedelta(hours=1))
def forget_failed() -> None:
    """Deletes changes whose follow-up failed, because they name students. The next run makes up for them."""
    PendingChange.objects.exclude(state__in=PendingChange.ACTIVE).delete()
