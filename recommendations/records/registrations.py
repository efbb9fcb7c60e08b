"""Today's registrations, to count against the seats."""

from collections.abc import Collection

from django.db.models import Count

from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record


def registrations_in(term: str, timetable: Timetable, course_ids: Collection[str] | None = None) -> Registrations:
    """For these courses, or for all. A page names its courses, so that it reads only their part of the index."""
    records = Record.objects.filter(term=term, status=Status.REGISTERED)
    if course_ids is not None:
        records = records.filter(course__in=course_ids)
    return Registrations.of(timetable, records.values_list("course_id", "sections").annotate(Count("pk")))
