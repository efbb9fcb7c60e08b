"""The weekly digest: counts and a link, and nothing about any student."""

from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from recommendations.advising.casework.mail.sending import address_of, is_set_up
from recommendations.advising.casework.models import Mail, MailPreference
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.relaunching import link_for
from recommendations.jobs import running


def send_due() -> None:
    """Once in each week, from Monday, to those who asked for it and are still advisors."""
    if not is_set_up():
        return
    today = timezone.localdate()
    due = MailPreference.objects.filter(digest=True).exclude(digest_sent_on__gte=today - timedelta(today.weekday()))
    for preference in due.select_related("advisor"):
        advisor = preference.advisor
        person, address = advisor.people.order_by("-launched_at").first(), address_of(advisor)
        if not person or not address or not (viewer := Viewer.of(person)).advisor:
            continue
        with transaction.atomic(), translation.override(person.locale or "en"):
            if due.filter(pk=preference.pk).update(digest_sent_on=today):
                subject, body = _("Your advising week"), _body(viewer)
                running.submit(
                    Mail.objects.create(
                        advisor=advisor, advisor_name=str(advisor), to=address, subject=subject, body=body
                    )
                )


def _body(viewer: Viewer) -> str:
    links = {page: link_for(viewer.person, reverse(f"casework:{page}")) for page in ("queue", "mail_settings")}
    return _(
        "This is waiting in your advising queue:\n\n"
        "Flags: %(flags)d\n"
        "Follow-ups due: %(follow_ups)d\n"
        "Plans to review: %(plans)d\n"
        "Questions: %(questions)d\n\n"
        "Open your queue: %(queue)s\n\n"
        "You asked for this weekly digest. You can stop it here: %(mail_settings)s"
    ) % (Queue(viewer).counts | links)
