"""How old Moodle's data may be."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record
from recommendations.records.moodle.models import Activity, Site


def stale_before(every_hours: int) -> datetime:
    """Data is stale once the next sync is a day overdue."""
    return timezone.now() - timedelta(hours=(every_hours or 24) + 24)


def fresh_activity() -> QuerySet[Activity]:
    """The activity that is fresh enough to raise a flag. A course that a sync could not read keeps its older time."""
    attempt = Record.objects.filter(student=OuterRef("student"), term=OuterRef("term"), course=OuterRef("course"))
    # An import can bring a result or a withdrawal between two syncs.
    over = Exists(attempt) & ~Exists(attempt.filter(status=Status.IN_PROGRESS))
    return Activity.objects.filter(~over, synced_at__gte=stale_before(Site.load().every_hours))
