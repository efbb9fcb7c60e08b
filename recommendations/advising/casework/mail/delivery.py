"""Gives a message to the mail server, in a worker, at most once.

Errors name the server's code and never quote its answer, which may hold the student's address.
"""

import smtplib
from contextlib import suppress
from typing import NoReturn

from django.core.mail import EmailMessage, get_connection
from django.db import transaction
from django.utils import timezone

from recommendations.advising.casework.flags.actions import mark_contacted
from recommendations.advising.casework.mail.sending import is_set_up
from recommendations.advising.casework.models import Mail
from recommendations.engine.errors import InputError
from recommendations.jobs.models import Interrupted

_UNSURE = "The attempt broke off while the server was taking the message, so it may have been delivered."


def deliver(mail: Mail) -> None:
    if mail.handed_at:
        raise InputError(_UNSURE)
    if not is_set_up():
        raise InputError("The worker has no EMAIL_URL.")
    connection = get_connection()
    try:
        connection.open()
    except OSError as error:
        _try_later(mail, f"The mail server could not be reached, or refused the sign-in ({type(error).__name__}).")
    try:
        if not Mail.objects.filter(pk__in=mail.still_ours(), handed_at=None).update(handed_at=timezone.now()):
            raise Interrupted
        reply_to = [mail.reply_to] if mail.reply_to else []
        EmailMessage(mail.subject, mail.body, to=[mail.to], reply_to=reply_to, connection=connection).send()
    except smtplib.SMTPRecipientsRefused as error:
        _refused(mail, next(iter(error.recipients.values()))[0])
    except smtplib.SMTPResponseException as error:
        _refused(mail, error.smtp_code)
    except OSError:
        raise InputError(_UNSURE) from None
    finally:
        with suppress(OSError):
            connection.close()
    with transaction.atomic():
        if mail.student_id and mail.marks_contacted:
            mark_contacted(mail)
        mail.complete()


def _refused(mail: Mail, code: int) -> NoReturn:
    """The server has said that it did not take the message, so trying again cannot double it."""
    Mail.objects.filter(pk=mail.pk).update(handed_at=None)
    reason = f"The mail server refused the message (code {code})."
    if code >= 500:
        raise InputError(reason)
    _try_later(mail, reason)


def _try_later(mail: Mail, reason: str) -> NoReturn:
    """Put the message back in the queue, from which `running.recover` sends it to a worker again."""
    if mail.attempts >= mail.max_attempts:
        raise InputError(reason)
    mail.still_ours().update(state=Mail.State.QUEUED, touched_at=timezone.now())
    raise Interrupted
