"""Queues an advisor's message to a student. A student or message outside the viewer's scope is a 404."""

from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import one_line, signature
from recommendations.advising.casework.mail.models import SUBJECT_LENGTH
from recommendations.advising.casework.mail.placeholders import fill_placeholders
from recommendations.advising.casework.mail.wording import placeholder_values
from recommendations.advising.casework.models import Mail, MailPreference
from recommendations.advising.guidance.inputs import lock, written
from recommendations.advising.people.access import Viewer, advised_by, advisee_or_404
from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.records.models import Advisor, Student

PER_DAY = 500
# The same message again within this time is a double click or a reload.
REPEAT = timedelta(minutes=10)


def is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True


def obstacle(student: Student) -> str:
    """Why no message can be sent to this student; blank if one can."""
    if not is_address(student.email):
        return _("The records hold no valid e-mail address for this student.")
    return "" if is_set_up() else _("E-mail is not set up on this installation, so nothing can be sent from here.")


def address_of(advisor: Advisor | None) -> str:
    chosen = MailPreference.objects.filter(advisor=advisor).values_list("address", flat=True).first()
    address = chosen or (advisor.email if advisor else "")
    return address if is_address(address) else ""


def set_preference(viewer: Viewer, address: str, digest: bool) -> MailPreference:
    address = address.strip()
    if (address and not is_address(address)) or len(address) > 254:
        raise InputError(_("This is not an e-mail address."))
    if digest and not (address or (viewer.advisor and viewer.advisor.email)):
        raise InputError(_("Give the address that the digest should go to."))
    return MailPreference.objects.update_or_create({"address": address, "digest": digest}, advisor=viewer.advisor)[0]


@transaction.atomic
def send(viewer: Viewer, student_id: str, subject: str, body: str, mark_contacted: bool = True) -> Mail:
    """Queue a message, with its placeholders filled in.

    With `mark_contacted`, the student's waiting flags become "contacted" once the server has taken the message.
    """
    student = advisee_or_404(viewer, student_id)
    filled = placeholder_values(viewer, student)
    subject, body = one_line(fill_placeholders(subject, filled)), fill_placeholders(body, filled)
    if reason := obstacle(student):
        raise InputError(reason)
    if not 0 < len(subject) <= SUBJECT_LENGTH:
        raise InputError(_("Give a subject of up to %(limit)d characters.") % {"limit": SUBJECT_LENGTH})
    values = {"student": student, "subject": subject, "body": written(body, _("Write the message first."))}
    own, now = Mail.objects.filter(advisor=viewer.advisor), timezone.now()
    lock(student)
    if same := own.filter(created_at__gt=now - REPEAT, state__in=[*Mail.ACTIVE, Mail.State.DONE], **values).first():
        return same
    if own.filter(created_at__gt=now - timedelta(days=1)).count() >= PER_DAY:
        raise InputError(_("You can send %(limit)d messages a day.") % {"limit": PER_DAY})
    mail = Mail.objects.create(
        advisor=viewer.advisor,
        advisor_name=signature(viewer),
        to=student.email,
        reply_to=address_of(viewer.advisor),
        marks_contacted=mark_contacted,
        **values,
    )
    running.submit(mail)
    return mail


def mail_or_404(viewer: Viewer, mail_id: int) -> Mail:
    return get_object_or_404(Mail.objects.filter(student__in=advised_by(viewer)), pk=mail_id)


@transaction.atomic
def send_again(viewer: Viewer, mail_id: int) -> Mail:
    """A failed message, to the address that the records hold now."""
    mail = mail_or_404(viewer, mail_id)
    assert mail.student
    if reason := obstacle(mail.student):
        raise InputError(reason)
    if Mail.objects.filter(pk=mail.pk, state=Mail.State.FAILED).update(handed_at=None, to=mail.student.email):
        running.submit(mail)
    return mail


def give_up(viewer: Viewer, mail_id: int) -> Mail:
    """Take a failed message out of the queue. The timeline still says whether it may have arrived."""
    mail = mail_or_404(viewer, mail_id)
    Mail.objects.filter(pk=mail.pk, state=Mail.State.FAILED).update(state=Mail.State.CANCELLED)
    return mail
