"""The registrar's lists. They read what the latest screening stored about each student, and audit nobody."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from courserec_common.spelling import loose_pattern
from recommendations.advising.audit import log
from recommendations.advising.casework.models import ProgrammeFigures, Summary
from recommendations.advising.clearance.models import Completion, SignOff
from recommendations.advising.spreadsheet_downloads import download
from recommendations.engine.vocabulary import Outcome


class ClearanceList(models.TextChoices):
    IF_PASSED = "if_passed", "Will complete this term"
    SHORT = "short", "One or two items short"
    UNRECORDED = "unrecorded", "Finished, but not recorded"
    SIGNED = "signed", "Signed off"
    BROKEN = "broken", "Sign-off no longer holds"


@dataclass(frozen=True)
class ClearanceRow:
    """`lacking` names what passing the courses in progress would leave open, for a student who is near the end."""

    student_id: str
    name: str
    programme: str
    current: bool
    credits: float
    average: float | None
    completion: str
    lacking: list[str]
    sign_off: SignOff | None

    @property
    def holds(self) -> bool | None:
        return self.sign_off.holds_for(self.completion) if self.sign_off else None

    @property
    def sign_off_text(self) -> str:
        if not self.sign_off:
            return ""
        return f"Signed {timezone.localdate(self.sign_off.signed_at)}" if self.holds else "No longer holds"


def summaries_in(which: str, programme: str = "", query: str = "") -> QuerySet[Summary]:
    """Those who are not signed off come first. Each word of `query` is looked for in the id and the name."""
    found = Summary.objects.filter(_condition(ClearanceList(which)), Q(programme=programme) if programme else Q())
    for word in query.split()[:8]:
        found = found.filter(Q(student__pk__icontains=word) | Q(student__name__regex=loose_pattern(word)))
    is_signed = Exists(SignOff.objects.in_force().filter(student=OuterRef("pk")))
    return found.select_related("student").order_by(is_signed, "programme", "pk")


def main_programmes() -> list[str]:
    """Those that a list can be narrowed to. A minor or a specialisation is nobody's main programme."""
    has_students = Exists(Summary.objects.filter(programme=OuterRef("pk")))
    return list(
        ProgrammeFigures.objects.filter(has_students).exclude(pk="").order_by("pk").values_list("pk", flat=True)
    )


def rows_of(summaries: Iterable[Summary]) -> list[ClearanceRow]:
    summaries = list(summaries)
    in_force = SignOff.objects.in_force().filter(student__in=[one.pk for one in summaries]).defer("audit")
    signed = {sign_off.student_id: sign_off for sign_off in in_force}
    return [
        ClearanceRow(
            *(one.pk, one.student.name, one.programme, one.current, one.credits, one.average, one.completion),
            lacking=[lack_text(lack, one.programme) for lack in one.lacking],
            sign_off=signed.get(one.pk),
        )
        for one in summaries
    ]


def export(
    actor: AbstractBaseUser | AnonymousUser, summaries: QuerySet[Summary], which: str, file_format: str
) -> HttpResponse:
    """The whole list as a spreadsheet. It is entered in the audit log."""
    rows = rows_of(summaries)
    log.record(actor, f"admin: clearance export ({file_format})", [row.student_id for row in rows])
    return download(f"clearance-{which}-{timezone.localdate()}", {"Students": _table(rows)}, file_format)


def lack_text(lack: Any, main_programme: str) -> str:
    """`lack` is a `casework.screening.completion.Lack`."""
    if lack["kind"] == "barred":
        return "Barred from further study"
    where = (
        lack["requirement"] if lack["programme"] == main_programme else f"{lack['programme']}, {lack['requirement']}"
    )
    if lack["kind"] in ("average", "approval"):
        return f"{where}: the {lack['kind']}"
    unit = lack["kind"].removesuffix("s") if lack["amount"] == 1 else lack["kind"]
    return f"{where}: {lack['course_id']}" if lack["course_id"] else f"{where}: {lack['amount']:g} {unit}"


def _condition(which: ClearanceList) -> Q:
    # Someone who has all but finished often stops enrolling, so being current is not asked for.
    stays = Q(graduated=False) & ~Q(student__outcome=Outcome.LEFT)
    return {
        ClearanceList.IF_PASSED: stays & Q(completion=Completion.IF_PASSED),
        ClearanceList.SHORT: stays & Q(completion=Completion.SHORT),
        ClearanceList.UNRECORDED: Q(graduated=False, completion=Completion.COMPLETE),
        ClearanceList.SIGNED: Q(pk__in=SignOff.objects.in_force().values("student")),
        ClearanceList.BROKEN: Q(pk__in=SignOff.objects.no_longer_holding().values("student")),
    }[which]


def _table(rows: list[ClearanceRow]) -> Iterator[list[Any]]:
    yield ["Student id", "Name", "Programme", "Credits", "Average", "Short of", "Sign-off"]
    for row in rows:
        yield [
            row.student_id,
            row.name,
            row.programme,
            row.credits,
            row.average,
            " | ".join(row.lacking),
            row.sign_off_text,
        ]
