from datetime import timedelta

from django.utils import timezone

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.flags import from_moodle
from recommendations.advising.casework.mail import digest
from recommendations.advising.casework.models import Screening
from recommendations.advising.casework.upkeep import screen_everyone
from recommendations.jobs.periodic import every


@every(timedelta(minutes=10))
def end_hand_overs() -> None:
    handing_over.end_lapsed()


@every(timedelta(hours=1))
def follow_the_clock() -> None:
    """Drop the flags whose Moodle data has turned stale, and screen everyone daily, since small changes add up."""
    from_moodle.refresh()
    Screening.objects.filter(finished_at__lt=timezone.now() - timedelta(days=30)).delete()
    latest = Screening.objects.filter(created_at__gt=timezone.now() - timedelta(days=1)).order_by("pk").last()
    if latest is None or latest.state == Screening.State.FAILED:
        screen_everyone(here=False)


@every(timedelta(hours=1))
def send_digests() -> None:
    digest.send_due()
