"""What has been said and done about a student, the newest first. The caller has applied the scope."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import excerpt
from recommendations.advising.casework.models import Flag, FlagEvent, Note
from recommendations.records.models import Student


class TimelineEntry(NamedTuple):
    at: datetime
    title: str
    by: str
    text: str
    url: str = ""
    note: Note | None = None


def timeline_of(student: Student) -> list[TimelineEntry]:
    flags = Flag.objects.shown().filter(student=student)
    events = list(FlagEvent.objects.filter(flag__in=flags).select_related("flag"))
    entries = [
        *_notes(student),
        *_flag_events([event for event in events if "mail" not in event.details]),
        *_mail(student, [event for event in events if "mail" in event.details]),
        *_decisions(student),
        *_questions(student),
        *_reviews(student),
    ]
    return sorted(entries, key=lambda entry: entry.at, reverse=True)


def _notes(student: Student) -> Iterator[TimelineEntry]:
    for note in student.notes.all():
        title = _("Shared note") if note.shared else _("Private note")
        yield TimelineEntry(note.created_at, title, note.author_name, note.text, note=note)
        if note.followed_up_at:
            yield TimelineEntry(note.followed_up_at, _("Follow-up done"), note.followed_up_by, excerpt(note.text))
    for gone in student.withdrawn_notes.all():
        written = {"name": gone.author_name, "day": date_format(timezone.localdate(gone.written_at))}
        text = _("%(name)s had written it on %(day)s.") % written
        yield TimelineEntry(gone.withdrawn_at, _("Note withdrawn"), gone.withdrawn_by, text)


def _flag_events(events: list[FlagEvent]) -> Iterator[TimelineEntry]:
    """What happens to several flags at once, as in a sync or a hand-over, is one entry with a line for each flag."""
    minutes = groupby(events, lambda event: (event.action, event.actor_name, event.at.replace(second=0, microsecond=0)))
    for first, *others in (group for _key, group in minutes):
        if others:
            lines = [" · ".join(filter(None, [event.flag.title, event.detail])) for event in (first, *others)]
            yield TimelineEntry(first.at, first.get_action_display(), first.actor_name, "\n".join(lines))
        else:
            # A reason names the course itself.
            about = first.flag.get_kind_display() if "reason" in first.details else first.flag.title
            title, url = f"{first.get_action_display()} · {about}", reverse("casework:flag", args=[first.flag_id])
            yield TimelineEntry(first.at, title, first.actor_name, first.detail, url)


def _mail(student: Student, events: list[FlagEvent]) -> Iterator[TimelineEntry]:
    """A message is one entry, which also names the flags that it marked as contacted."""
    contacted = defaultdict(list)
    for event in events:
        contacted[event.details["mail"]].append(event.flag.title)
    for mail in student.mail.all():
        text = mail.subject
        if flags := contacted[mail.pk]:
            text += "\n" + _("Marked as contacted: %(flags)s") % {"flags": "; ".join(flags)}
        url = reverse("casework:mail", args=[mail.pk])
        yield TimelineEntry(mail.finished_at or mail.created_at, mail.status, mail.advisor_name, text, url)


def _decisions(student: Student) -> Iterator[TimelineEntry]:
    for made in student.decisions.all():
        yield TimelineEntry(made.at, made.get_action_display(), made.actor_name, _lines(made.course, made.reason))


def _questions(student: Student) -> Iterator[TimelineEntry]:
    for question in student.questions.select_related("course"):
        url, text = reverse("casework:question", args=[question.pk]), _lines(question.course, question.text)
        yield TimelineEntry(question.asked_at, _("Question from the student"), "", text, url)
        if question.answered_at:
            text = _lines(question.course, question.answer)
            yield TimelineEntry(question.answered_at, _("Question answered"), question.answered_by, text, url)


def _reviews(student: Student) -> Iterator[TimelineEntry]:
    """A review outlives its plan, and then has no link."""
    for review in student.plan_reviews.all():
        title = _("Plan approved") if review.approved else _("Changes to the plan requested")
        url = reverse("casework:plan", args=[review.plan_id]) if review.plan_id else ""
        yield TimelineEntry(
            review.created_at, title, review.advisor_name, _lines(review.plan_name, review.comment), url
        )


def _lines(*parts: object) -> str:
    return "\n".join(str(part) for part in parts if part)
