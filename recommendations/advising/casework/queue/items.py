"""Everything that waits for an advisor, by student, the most urgent first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import one_line
from recommendations.advising.casework.models import Flag, Mail, Note
from recommendations.advising.guidance.questions import unanswered
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.plans.services import awaiting_review
from recommendations.records.models import Student

SECTIONS = ("flags", "follow_ups", "questions", "plans")
# On the scale of `Flag.urgency`. Someone is waiting for each of these, so it gains a point a day.
URGENCY = {"mail": 80, "due_flag": 74, "note": 74, "question": 72, "plan": 60}
WORSENED_BONUS = 10
_SECTION = {"flag": "flags", "question": "questions", "plan": "plans"}


@dataclass(frozen=True)
class Item:
    """`source` is a key of `URGENCY` or "flag", and `pk` the number of that flag, note, question, plan or mail."""

    source: str
    pk: int
    urgency: float
    label: str
    reason: str
    since: date
    # A `Flag.News`, for a flag.
    news: str = ""
    owner: str = ""
    url: str = ""


class Queue:
    """The viewer's own work and what nobody owns; with `everyones`, their colleagues' too."""

    def __init__(self, viewer: Viewer, everyones: bool = False) -> None:
        self.viewer, self.everyones, self.today = viewer, everyones, timezone.localdate()

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(_SECTION.get(source, "follow_ups") for source, *_rest in self._waiting)
        return {section: counts[section] for section in SECTIONS}

    def student_ids(self, section: str = "") -> list[str]:
        ranked = sorted((-urgency, student) for _source, _pk, student, urgency in self._of(section))
        return list(dict.fromkeys(student for _urgency, student in ranked))

    def entries(self, student_ids: list[str], section: str = "") -> list[tuple[Student, list[Item]]]:
        """These students of `student_ids()`, each with their items."""
        wanted, items = set(student_ids), defaultdict(list)
        urgencies: dict[str, dict[int, float]] = defaultdict(dict)
        for source, pk, student, urgency in self._of(section):
            if student in wanted:
                urgencies[source][pk] = urgency
        for source, rows in _sources().items():
            for row in rows.filter(pk__in=urgencies[source]) if urgencies[source] else ():
                items[row.student_id].append(Item(source, row.pk, urgencies[source][row.pk], **_describe(source, row)))
        students = Student.objects.select_related("summary").in_bulk(items)
        return [
            (students[pk], sorted(items[pk], key=lambda item: -item.urgency)) for pk in student_ids if pk in students
        ]

    def _of(self, section: str) -> Iterator[tuple[str, int, str, float]]:
        return (row for row in self._waiting if section in ("", _SECTION.get(row[0], "follow_ups")))

    @cached_property
    def _waiting(self) -> list[tuple[str, int, str, float]]:
        students = advised_by(self.viewer)
        owned, assigned = self._mine("owner"), self._mine("student__assignment__advisor")
        flags = Flag.objects.shown().waiting(self.today).filter(owned, student__in=students)
        found = [
            ("due_flag", pk, student, max(urgency, self._aged("due_flag", due_on)))
            if due_on
            else ("flag", pk, student, urgency + WORSENED_BONUS * (news == Flag.News.WORSENED))
            for pk, student, urgency, news, due_on in flags.values_list("pk", "student", "urgency", "news", "due_on")
        ]
        notes = Note.objects.to_follow_up().filter(owned, student__in=students, follow_up_on__lte=self.today)
        senders = self._mine("advisor")
        if senders:
            # After a hand-over the sender may no longer see the student.
            senders |= Q(student__assignment__advisor=self.viewer.advisor)
        failed = Mail.objects.filter(senders, student__in=students, state=Mail.State.FAILED)
        for source, rows, field in (
            ("note", notes, "follow_up_on"),
            ("mail", failed, "created_at"),
            ("question", unanswered(students).filter(assigned), "asked_at"),
            ("plan", awaiting_review(students).filter(assigned), "sent_at"),
        ):
            found += [
                (source, pk, student, self._aged(source, since))
                for pk, student, since in rows.order_by().values_list("pk", "student", field)
            ]
        return found

    def _mine(self, field: str) -> Q:
        return Q() if self.everyones else Q((field, self.viewer.advisor)) | Q((field, None))

    def _aged(self, source: str, since: date) -> float:
        day = timezone.localdate(since) if isinstance(since, datetime) else since
        return URGENCY[source] + min((self.today - day).days, 20)


def _sources() -> dict[str, QuerySet]:
    flags, everyone = Flag.objects.select_related("owner"), Student.objects.all()
    return {
        "flag": flags,
        "due_flag": flags,
        "note": Note.objects.select_related("owner"),
        "mail": Mail.objects.all(),
        "question": unanswered(everyone),
        "plan": awaiting_review(everyone),
    }


def _describe(source: str, row: Any) -> dict[str, Any]:
    owner, url, news = str(getattr(row, "owner", None) or ""), "", ""
    match source:
        case "flag":
            label, reason, since, news = row.get_kind_display(), row.sentence, row.raised_at, row.news
        case "due_flag":
            label, reason, since = _("Follow-up due"), row.sentence, row.due_on
        case "note":
            label, reason, since = _("Follow-up due"), _excerpt(row.text), row.follow_up_on
        case "mail":
            label, reason, since = _("E-mail not sent"), row.subject, row.created_at
            url = reverse("casework:mail", args=[row.pk])
        case "question":
            label, reason, since = _("Question"), _excerpt(row.text), row.asked_at
        case _:
            label, reason, since = _("Plan to review"), row.name, row.sent_at
            url = reverse("casework:plan", args=[row.pk])
    day = timezone.localdate(since) if isinstance(since, datetime) else since
    return {"label": label, "reason": reason, "since": day, "news": news, "owner": owner, "url": url}


def _excerpt(text: str) -> str:
    return Truncator(one_line(text)).chars(110)
