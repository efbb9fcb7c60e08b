"""Everything that waits for an advisor, by student, the most urgent first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, Count, F, Max, Q, QuerySet, When
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.flags.urgency import MOST_AGEING, WAITING, WORSENED_BONUS
from recommendations.advising.casework.inputs import excerpt
from recommendations.advising.casework.models import Flag, Mail, Note
from recommendations.advising.guidance.questions import unanswered
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.plans.services import awaiting_review
from recommendations.records.models import Student

SECTIONS = ("flags", "follow_ups", "questions", "plans")
# Work about someone who has left or graduated comes last, and leaves the queue after this many days.
FORMER_STUDENT_DAYS = 30
_SECTION = {"flag": "flags", "question": "questions", "plan": "plans"}
_CURRENT = "student__summary__current"
_RANK = Case(When(news=Flag.News.WORSENED, then=F("urgency") + WORSENED_BONUS), default=F("urgency"))
# The flags whose place in the queue may depend on today's date. Only one raised by hand can be about a former student.
_DATED = Q(due_on__isnull=False) | Q(kind__in=Flag.RAISED_BY_HAND)


@dataclass(frozen=True)
class QueueItem:
    """`source` is a key of `WAITING` or "flag", and `pk` the number of that flag, note, question, plan or mail."""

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


class _Waiting(NamedTuple):
    """As much of an item as ranking needs. Only the items of one page are read in full."""

    source: str
    pk: int
    student_id: str
    urgency: float
    since: date
    former: bool

    @property
    def section(self) -> str:
        return _SECTION.get(self.source, "follow_ups")


class _Flagged(NamedTuple):
    """A student's waiting flags, summed up. There may be thousands of such students."""

    student_id: str
    # The highest urgency among them, and their number.
    urgency: float
    flags: int


class Queue:
    """The viewer's own work and what nobody owns; with `everyones`, their colleagues' too."""

    def __init__(self, viewer: Viewer, everyones: bool = False) -> None:
        self.viewer, self.everyones, self.today = viewer, everyones, timezone.localdate()

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(row.section for row in self._waiting)
        counts["flags"] += sum(count for _student, _urgency, count in self._flagged_students)
        return {section: counts[section] for section in SECTIONS}

    def student_ids(self, section: str = "") -> list[str]:
        ranks = [(row.former, -row.urgency, row.student_id) for row in self._in_section(section)]
        if section in ("", "flags"):
            ranks += [(False, -urgency, student_id) for student_id, urgency, _count in self._flagged_students]
        return list(dict.fromkeys(student_id for _former, _urgency, student_id in sorted(ranks)))

    def entries(self, student_ids: list[str], section: str = "") -> list[tuple[Student, list[QueueItem]]]:
        """These students of `student_ids()`, each with their items."""
        wanted, items = set(student_ids), defaultdict(list)
        by_source: dict[str, dict[int, _Waiting]] = defaultdict(dict)
        rows = list(self._in_section(section))
        if section in ("", "flags"):
            rows += self._flag_rows(self._in_scope(self._flags.filter(~_DATED), wanted))
        for row in rows:
            if row.student_id in wanted:
                by_source[row.source][row.pk] = row
        for source, waiting in by_source.items():
            for stored in _table(source).filter(pk__in=waiting):
                items[stored.student_id].append(_item(waiting[stored.pk], stored))
        students = Student.objects.select_related("summary").in_bulk(items)
        return [
            (students[pk], sorted(items[pk], key=lambda item: -item.urgency)) for pk in student_ids if pk in students
        ]

    def _in_section(self, section: str) -> Iterator[_Waiting]:
        return (row for row in self._waiting if section in ("", row.section))

    @cached_property
    def _students(self) -> QuerySet[Student]:
        return advised_by(self.viewer)

    @cached_property
    def _flags(self) -> QuerySet[Flag]:
        """Of all students, whether in the viewer's scope or not."""
        return Flag.objects.shown().waiting(self.today).filter(self._mine("owner")).order_by()

    def _in_scope(self, rows: QuerySet, student_ids: Collection[str] | None = None) -> QuerySet:
        """For rows about few students. Naming these spares the database a pass over the viewer's whole scope."""
        named = set(rows.values_list("student", flat=True)) if student_ids is None else student_ids
        return rows.filter(student__in=self._students.filter(pk__in=named)) if named else rows.none()

    @cached_property
    def _flagged_students(self) -> list[tuple[str, float, int]]:
        """The highest urgency and the number of each student's flags that are not `_DATED`. There may be thousands."""
        undated = self._flags.filter(~_DATED, student__in=self._students)
        return list(undated.values_list("student").annotate(top=Max(_RANK), count=Count("*")))

    @cached_property
    def _waiting(self) -> list[_Waiting]:
        """All but the flags of `_flagged_students`."""
        found = [*self._flag_rows(self._in_scope(self._flags.filter(_DATED))), *self._other_work(self._students)]
        return [row for row in found if not row.former or (self.today - row.since).days <= FORMER_STUDENT_DAYS]

    def _flag_rows(self, flags: QuerySet[Flag]) -> Iterator[_Waiting]:
        for pk, student, urgency, rank, raised_at, due_on, current in flags.values_list(
            "pk", "student", "urgency", _RANK, "raised_at", "due_on", _CURRENT
        ):
            if due_on:
                urgency = max(urgency, self._aged("due_flag", due_on))
                yield _Waiting("due_flag", pk, student, urgency, due_on, current is False)
            else:
                yield _Waiting("flag", pk, student, rank, timezone.localdate(raised_at), current is False)

    def _other_work(self, students: QuerySet[Student]) -> Iterator[_Waiting]:
        notes = Note.objects.to_follow_up().filter(student__in=students, follow_up_on__lte=self.today)
        assigned, senders = self._mine("student__assignment__advisor"), self._mine("advisor")
        if senders:
            # After a hand-over the sender may no longer see the student.
            senders |= Q(student__assignment__advisor=self.viewer.advisor)
        for source, rows, date_field in (
            ("note", notes.filter(self._mine("owner")), "follow_up_on"),
            ("mail", self._in_scope(Mail.objects.filter(senders, state=Mail.State.FAILED)), "created_at"),
            ("question", unanswered(students).filter(assigned), "asked_at"),
            ("plan", awaiting_review(students).filter(assigned).exclude(**{_CURRENT: False}), "sent_at"),
        ):
            for pk, student, since, current in rows.order_by().values_list("pk", "student", date_field, _CURRENT):
                day = timezone.localdate(since) if isinstance(since, datetime) else since
                yield _Waiting(source, pk, student, self._aged(source, day), day, current is False)

    def _mine(self, field: str) -> Q:
        return Q() if self.everyones else Q((field, self.viewer.advisor)) | Q((field, None))

    def _aged(self, source: str, since: date) -> float:
        return WAITING[source] + min((self.today - since).days, MOST_AGEING)


def _table(source: str) -> QuerySet:
    flags, everyone = Flag.objects.select_related("owner"), Student.objects.all()
    tables: dict[str, QuerySet] = {
        "flag": flags,
        "due_flag": flags,
        "note": Note.objects.select_related("owner"),
        "mail": Mail.objects.all(),
        "question": unanswered(everyone),
        "plan": awaiting_review(everyone),
    }
    return tables[source]


def _item(waiting: _Waiting, stored: Any) -> QueueItem:
    owner, url, news = str(getattr(stored, "owner", None) or ""), "", ""
    match waiting.source:
        case "flag":
            label, reason, news = stored.get_kind_display(), stored.sentence, stored.news
        case "due_flag":
            label, reason = _("Follow-up due"), stored.sentence
        case "note":
            label, reason = _("Follow-up due"), excerpt(stored.text)
        case "mail":
            label, reason, url = stored.status, stored.subject, reverse("casework:mail", args=[stored.pk])
        case "question":
            label, reason = _("Question"), excerpt(stored.text)
        case _:
            label, reason, url = _("Plan to review"), stored.name, reverse("casework:plan", args=[stored.pk])
    return QueueItem(waiting.source, waiting.pk, waiting.urgency, label, reason, waiting.since, news, owner, url)
