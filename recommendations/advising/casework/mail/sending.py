"""Queues an advisor's message to a student. A student or message outside the viewer's scope is a 404."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, URLValidator, validate_email
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import one_line, signature
from recommendations.advising.casework.mail import moodle_delivery
from recommendations.advising.casework.mail.models import LINK_LENGTH, SUBJECT_LENGTH
from recommendations.advising.casework.mail.placeholders import fill_placeholders
from recommendations.advising.casework.mail.wording import placeholder_values, student_values
from recommendations.advising.casework.models import Mail, MailPreference, MoodleMessage
from recommendations.advising.guidance.inputs import written
from recommendations.advising.people.access import Viewer, advised_by, advisee_or_404
from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.jobs.models import Job
from recommendations.records.models import Advisor, Student

PER_DAY = 2000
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


def preference_of(viewer: Viewer) -> MailPreference:
    """The stored row or the defaults, with the address that is in force."""
    preference = MailPreference.objects.filter(advisor=viewer.advisor).first() or MailPreference()
    preference.address = address_of(viewer.advisor)
    return preference


def set_preference(viewer: Viewer, address: str, digest: bool, booking_url: str | None = None) -> MailPreference:
    """A `booking_url` of None leaves the stored one."""
    address = address.strip()
    if (address and not is_address(address)) or len(address) > 254:
        raise InputError(_("This is not an e-mail address."))
    if digest and not (address or (viewer.advisor and viewer.advisor.email)):
        raise InputError(_("Give the address that the digest should go to."))
    values = {"address": address, "digest": digest}
    if booking_url is not None:
        values["booking_url"] = _checked_link(booking_url.strip())
    return MailPreference.objects.update_or_create(values, advisor=viewer.advisor)[0]


def _checked_link(url: str) -> str:
    try:
        if url:
            URLValidator(["https", "http"])(url)
            MaxLengthValidator(LINK_LENGTH)(url)
    except ValidationError:
        raise InputError(_("Give the booking link as a web address that starts with https://.")) from None
    return url


@transaction.atomic
def send(viewer: Viewer, student_id: str, subject: str, body: str, mark_contacted: bool = True) -> Mail:
    """Queue a message, with its placeholders filled in.

    With `mark_contacted`, the student's waiting flags become "contacted" once the server has taken the message.
    """
    student = advisee_or_404(viewer, student_id)
    if reason := obstacle(student):
        raise InputError(reason)
    (mail,) = compose(viewer, [student], subject, body, mark_contacted)
    lock_sender(viewer)
    lately = Mail.objects.filter(created_at__gt=timezone.now() - REPEAT, state__in=[*Mail.ACTIVE, Mail.State.DONE])
    if same := lately.filter(advisor=viewer.advisor, student=student, subject=mail.subject, body=mail.body).first():
        return same
    return queue(viewer, [mail])[0]


def compose(viewer: Viewer, students: Iterable[Student], subject: str, body: str, mark_contacted: bool) -> list[Mail]:
    """A message for each student, checked and filled in, but not stored."""
    subject, body = one_line(subject), written(body, _("Write the message first."))
    if not 0 < len(subject) <= SUBJECT_LENGTH:
        raise InputError(_("Give a subject of up to %(limit)d characters.") % {"limit": SUBJECT_LENGTH})
    shared = placeholder_values(viewer)
    sender = {"advisor": viewer.advisor, "advisor_name": signature(viewer), "reply_to": address_of(viewer.advisor)}
    return [
        Mail(
            student=student,
            to=student.email,
            subject=fill_placeholders(subject, values := shared | student_values(student))[:SUBJECT_LENGTH],
            body=fill_placeholders(body, values),
            marks_contacted=mark_contacted,
            **sender,
        )
        for student in students
    ]


def lock_sender(viewer: Viewer) -> None:
    """Inside a transaction: wait for the advisor's other requests, so that a double click sees the first one's mail."""
    Advisor.objects.select_for_update(no_key=True).get(pk=viewer.person.advisor_id or 0)


def queue(viewer: Viewer, messages: list[Mail]) -> list[Mail]:
    """Store composed messages and give them to the workers. The caller holds `lock_sender`."""
    today = Mail.objects.filter(advisor=viewer.advisor, created_at__gt=timezone.now() - timedelta(days=1))
    if today.count() + len(messages) > PER_DAY:
        raise InputError(_("You can send %(limit)d messages a day.") % {"limit": PER_DAY})
    jobs: list[Job] = [*Mail.objects.bulk_create(messages, 500)]
    if moodle_delivery.is_set_up():
        jobs += MoodleMessage.objects.bulk_create([MoodleMessage(mail=mail) for mail in messages], 500)
    for job in jobs:
        running.submit(job)
    return messages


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
