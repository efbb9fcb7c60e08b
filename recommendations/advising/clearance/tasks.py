from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.casework.mail.sending import is_set_up
from recommendations.advising.casework.models import Mail, Screening
from recommendations.advising.clearance.lists import ClearanceList
from recommendations.advising.clearance.models import SignOff
from recommendations.jobs import running
from recommendations.jobs.periodic import every

SUBJECT = "A graduation sign-off no longer holds"


@every(timedelta(minutes=10))
def report_broken_sign_offs() -> None:
    """Writes to each signer once when sign-offs of theirs stop holding. The e-mail has a count and a link, and no name."""
    # While a screening is under way, the stored summaries may be older than a sign-off.
    if not is_set_up() or Screening.objects.filter(state__in=Screening.ACTIVE).exists():
        return
    broken = SignOff.objects.no_longer_holding()
    SignOff.objects.exclude(reported_at=None).exclude(pk__in=broken).update(reported_at=None)
    link = f"{settings.PUBLIC_URL}{reverse('admin:clearance_signoff_changelist')}?list={ClearanceList.BROKEN}"
    with transaction.atomic():
        due = broken.filter(reported_at=None, signer__is_active=True).exclude(signer__email="")
        addresses = dict(due.select_for_update(of=["self"]).values_list("pk", "signer__email"))
        SignOff.objects.filter(pk__in=addresses).update(reported_at=timezone.now())
        for address, count in Counter(addresses.values()).items():
            body = f"The records or the degree rules have changed. Sign-offs of yours that no longer hold: {count}\n\n{link}"
            running.submit(Mail.objects.create(to=address, subject=SUBJECT, body=body))
