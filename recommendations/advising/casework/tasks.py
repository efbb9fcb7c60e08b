from datetime import timedelta

from django.utils import timezone

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.flags import from_moodle
from recommendations.advising.casework.mail import digest
from recommendations.advising.casework.models import Survey
from recommendations.advising.casework.signals import survey_everyone
from recommendations.jobs.periodic import every


@every(timedelta(minutes=10))
def end_hand_overs() -> None:
    handing_over.tidy()


@every(timedelta(hours=1))
def follow_the_clock() -> None:
    """Moodle's data turns stale by itself, and small changes add up to a change in what the rules compare with."""
    from_moodle.refresh()
    Survey.objects.filter(finished_at__lt=timezone.now() - timedelta(days=30)).delete()
    if not Survey.objects.filter(created_at__gt=timezone.now() - timedelta(days=1)).exists():
        survey_everyone(here=False)


@every(timedelta(hours=1))
def send_digests() -> None:
    digest.send_due()
