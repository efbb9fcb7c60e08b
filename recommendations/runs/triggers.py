"""What starts a run, or rescores a student, without being asked."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.utils import timezone

from recommendations.jobs import running
from recommendations.records.models import Student
from recommendations.runs import lifecycle
from recommendations.runs.locks import one_at_a_time
from recommendations.runs.models import Rescore, Run, Settings
from recommendations.runs.published import current_run

# A change to more students than this waits for the next run.
MOST_RESCORED = 50
SCHEDULE = "schedule"


def after_records_changed(students: Collection[str] | None, source: str) -> None:
    if students is not None and len(students) <= MOST_RESCORED and Run.objects.exists():
        for student in Student.objects.filter(pk__in=students):
            running.submit(Rescore.objects.create(student=student))
    if source != "edit" and Settings.get().run_after_changes and (source == "sync" or current_run()):
        lifecycle.start(source, automatic=True)


def start_scheduled_run() -> None:
    """Start the daily run if its time has come. One that was missed by over an hour waits for the next day."""
    if (time := Settings.get().daily_at) is None:
        return
    now = timezone.localtime()
    due = datetime.combine(now.date() - timedelta(days=now.time() < time), time, now.tzinfo)
    with one_at_a_time():
        if now - due < timedelta(hours=1) and not Run.objects.filter(created_at__gte=due).exists():
            lifecycle.start(SCHEDULE, automatic=True)
