"""One personalised message to every student who matches a view of the caseload."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.audit import log
from recommendations.advising.casework.caseload.listing import Filters, matching
from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.casework.mail import sending
from recommendations.advising.casework.models import Mail
from recommendations.advising.people.access import Viewer
from recommendations.engine.errors import InputError
from recommendations.records.models import Student

# A student who was sent the same words within this time is passed over.
ONCE_WITHIN = timedelta(days=90)


@dataclass(frozen=True)
class Preview:
    """What sending would do. The messages are not stored yet."""

    messages: list[Mail]
    without_address: list[Student]
    sent_before: list[Student]

    @property
    def fingerprint(self) -> str:
        """It changes with the recipients or the words, so that sending can hold to what was previewed."""
        content = [(mail.student_id, mail.subject, mail.body) for mail in self.messages]
        return hashlib.sha256(repr(content).encode()).hexdigest()


def preview(viewer: Viewer, filters: Filters, subject: str, body: str, mark_contacted: bool = False) -> Preview:
    students = list(matching(viewer, filters).order_by("name", "pk")[: sending.PER_DAY + 1])
    if len(students) > sending.PER_DAY:
        raise InputError(_("More than %(limit)d students match. Narrow the list first.") % {"limit": sending.PER_DAY})
    earlier = Mail.objects.filter(student__in=students, created_at__gt=timezone.now() - ONCE_WITHIN)
    # One that the advisor gave up, and that certainly did not arrive, may be sent anew.
    sent = set(earlier.exclude(state=Mail.State.CANCELLED, handed_at=None).values_list("student", "subject", "body"))
    found = Preview([], [], [])
    for student, mail in zip(students, sending.compose(viewer, students, subject, body, mark_contacted), strict=True):
        if (student.pk, mail.subject, mail.body) in sent:
            found.sent_before.append(student)
        elif not sending.is_address(student.email):
            found.without_address.append(student)
        else:
            found.messages.append(mail)
    log.record(viewer, "group message", [student.pk for student in students])
    return found


@transaction.atomic
def send_to_group(
    viewer: Viewer, filters: Filters, subject: str, body: str, mark_contacted: bool, fingerprint: str
) -> list[Mail]:
    """Send what a preview with this `fingerprint` showed. Sending it again, as a double click does, sends nothing."""
    if not sending.is_set_up():
        raise InputError(_("E-mail is not set up on this installation, so nothing can be sent from here."))
    sending.lock_sender(viewer)
    found = preview(viewer, filters, subject, body, mark_contacted)
    if found.messages and found.fingerprint != fingerprint:
        raise Conflict(_("The message or the list has changed since the preview. Nothing was sent: check it again."))
    return sending.queue(viewer, found.messages)
