"""Sends a copy of advisors' messages to the student in Moodle, where the institution has given a token for that."""

import json
from contextlib import closing
from typing import Any

from django.utils import timezone

from courserec_common.encryption import decrypt, encrypt
from recommendations.advising.casework.models import MoodleMessage, MoodleMessaging
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from recommendations.records.moodle import credentials
from recommendations.records.moodle.client import SITE_INFO, Client
from recommendations.records.moodle.models import Site

SEND = "core_message_send_instant_messages"
_PLAIN_TEXT = 2


def is_set_up() -> bool:
    return MoodleMessaging.objects.exclude(sealed_token="").exists()


def seal_token(token: str) -> str:
    """Check with the synced site that the token may send messages, and encrypt it together with that address."""
    url = credentials.in_force(Site.load()).url
    with closing(Client(credentials.Credentials(url, token), patient=False)) as client:
        functions = client.call(SITE_INFO, lambda reply: [function["name"] for function in reply["functions"]])
    if SEND not in functions:
        raise InputError(f"The token's service lacks the function {SEND}.")
    return encrypt(json.dumps({"url": url, "token": token}))


def deliver(message: MoodleMessage) -> None:
    """At most once: a call that timed out may have been carried out, so none is repeated."""
    mail, sealed = message.mail, MoodleMessaging.objects.values_list("sealed_token", flat=True).first()
    if not sealed:
        raise InputError("The token for messages has been removed.")
    token = credentials.Credentials(**json.loads(decrypt(sealed)))
    if token.url != credentials.in_force(Site.load()).url:
        raise InputError("The token for messages was entered for another Moodle site.")
    if not (user := mail.student and _moodle_user(mail.student)):
        raise InputError("The student's Moodle account is not known.")
    if not MoodleMessage.objects.filter(pk__in=message.still_ours(), handed_at=None).update(handed_at=timezone.now()):
        raise InputError("An earlier attempt broke off, so the message may have arrived.")
    content = {"touserid": user, "text": f"{mail.subject}\n\n{mail.body}", "textformat": _PLAIN_TEXT}
    with closing(Client(token, patient=False)) as client:
        # One message a call, since Moodle fails a whole call over one recipient after it has sent to the others.
        if not client.call(SEND, _was_sent, messages=[content]):
            raise InputError("Moodle refused the message. The token's role may lack moodle/site:messageanyuser.")


def _was_sent(reply: Any) -> bool:
    return reply[0]["msgid"] > 0


def _moodle_user(student: Student) -> str:
    """The id in the records, or else the one account that the sync has tied to the student."""
    accounts = [str(pk) for pk in student.moodle_accounts.values_list("pk", flat=True)]
    user = student.moodle_user_id or (accounts[0] if len(accounts) == 1 else "")
    shared = Student.objects.filter(moodle_user_id=user).exclude(pk=student.pk)
    return user if user.isdecimal() and not shared.exists() else ""
