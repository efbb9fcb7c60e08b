"""What has been said and done about a student, the newest first. The caller has applied the scope."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from recommendations.advising.casework.models import Flag, FlagEvent, Mail, Note
from recommendations.records.models import Student


class TimelineEntry(NamedTuple):
    at: datetime
    title: str
    by: str
    text: str
    url: str = ""
    note: Note | None = None


def timeline_of(student: Student) -> list[TimelineEntry]:
    return sorted(_entries(student), key=lambda entry: entry.at, reverse=True)


def mail_status(mail: Mail) -> str:
    if mail.state in Mail.ACTIVE:
        return _("E-mail waiting to be sent")
    return _("E-mail sent") if mail.state == Mail.State.DONE else _("E-mail not sent")


def _entries(student: Student) -> Iterator[TimelineEntry]:
    for note in student.notes.all():
        title = _("Shared note") if note.shared else _("Private note")
        yield TimelineEntry(note.created_at, title, note.author_name, note.text, note=note)
        if note.followed_up_at:
            yield TimelineEntry(note.followed_up_at, _("Follow-up done"), "", "")
    for event in FlagEvent.objects.filter(flag__in=Flag.objects.shown().filter(student=student)).select_related("flag"):
        title = f"{event.get_action_display()} · {event.flag.get_kind_display()}"
        yield TimelineEntry(
            event.at, title, event.actor_name, event.detail, reverse("casework:flag", args=[event.flag_id])
        )
    for mail in student.mail.all():
        url = reverse("casework:mail", args=[mail.pk])
        yield TimelineEntry(
            mail.finished_at or mail.created_at, mail_status(mail), mail.advisor_name, mail.subject, url
        )
    for made in student.decisions.all():
        yield TimelineEntry(
            made.at, made.get_action_display(), made.actor_name, f"{made.course}\n{made.reason}".strip()
        )
    for question in student.questions.all():
        yield TimelineEntry(question.asked_at, _("Question from the student"), "", question.text)
        if question.answered_at:
            yield TimelineEntry(question.answered_at, _("Question answered"), question.answered_by, question.answer)
    for review in student.plan_reviews.all():
        title = _("Plan approved") if review.approved else _("Changes to the plan requested")
        url = reverse("casework:plan", args=[review.plan_id]) if review.plan_id else ""
        yield TimelineEntry(review.created_at, title, review.advisor_name, review.comment, url)
