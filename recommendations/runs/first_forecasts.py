"""Keeps each term's first demand forecast, and puts the enrolments beside it once the term has begun."""

from django.db.models import Count
from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record
from recommendations.runs.models import FirstForecast, Run


def update(published: Run) -> None:
    if not FirstForecast.objects.filter(term=published.term).exists():
        rows, now = published.demand.values("course_id", "expected", "low", "high"), timezone.now()
        FirstForecast.objects.bulk_create(FirstForecast(term=published.term, made_at=now, **row) for row in rows)
    begun = published.card.get("data", {}).get("terms", [])
    uncounted = FirstForecast.objects.filter(term__in=begun, enrolled=None).values_list("term", flat=True).distinct()
    # Students still join and leave the courses of the latest term.
    for term in {*uncounted, *begun[-1:]}:
        _count_enrolments(term)


def _count_enrolments(term: str) -> None:
    if not (forecasts := {row.course_id: row for row in FirstForecast.objects.filter(term=term)}):
        return
    records = Record.objects.filter(term=term).exclude(status__in=[Status.TRANSFER, Status.REGISTERED])
    enrolled = dict(records.values_list("course_id").annotate(Count("student", distinct=True)))
    made_at = next(iter(forecasts.values())).made_at
    for course_id in enrolled.keys() - forecasts.keys():
        forecasts[course_id] = FirstForecast(term=term, course_id=course_id, made_at=made_at, expected=0, low=0, high=0)
    changed = [row for course_id, row in forecasts.items() if row.enrolled != enrolled.get(course_id, 0)]
    for row in changed:
        row.pk, row.enrolled = None, enrolled.get(row.course_id, 0)
    FirstForecast.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["term", "course_id"], update_fields=["enrolled"]
    )
