"""Brings stored flags into line with what the data says now, without duplicating one or undoing an advisor's work."""

from collections.abc import Collection, Iterable
from functools import partial
from math import inf
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from recommendations.advising.casework.flags.episodes import begin_episodes
from recommendations.advising.casework.models import Assignment, Flag, FlagEvent, Summary
from recommendations.advising.casework.terms import is_later
from recommendations.jobs.locks import locked
from recommendations.records.bulk import store_rows
from recommendations.records.models import Student

Kind = Flag.Kind
Action = FlagEvent.Action
# The rise in severity that counts as worse, in each kind's own unit. A kind that is not listed never worsens.
WORSENING_STEP = {
    Kind.RISK: 0.1,
    # An attempt, and a semester.
    Kind.LAST_ATTEMPT: 1,
    Kind.BEHIND: 1,
    # From the warning (0) to the thing itself (1).
    Kind.DEADLINE: 1,
    Kind.PROBATION: 1,
    # A share of the grade scale.
    Kind.LOW_TOTAL: 0.15,
}
# These kinds describe a state that lasts for terms, so a new term alone does not reopen a dismissed flag.
LASTING_KINDS = (Kind.RISK, Kind.BEHIND, Kind.PROBATION)
# In a new term, this share of a step brings a dismissed flag back. Less is the noise of retraining.
NOISE = 0.2
# The occasion of a flag raised by hand for someone who had already left.
AFTER_LEAVING = "after leaving"
_UPDATED = [
    field.name for field in Flag._meta.concrete_fields if field.name not in ("id", "student", "kind", "subject")
]


class Finding(NamedTuple):
    """A cause for a flag. The fields are those of `Flag`."""

    student_id: str
    kind: str
    subject: str
    programme: str
    reason: dict[str, Any]
    urgency: float
    severity: float = 0
    occasion: str = ""


# Opens a transaction in which no other process changes flags from the data or hands students over.
flags_lock = partial(locked, b"flags")


def for_students(rows: QuerySet, students: Collection[str] | None, field: str = "student") -> QuerySet:
    """The rows of these students; of everyone for None."""
    return rows if students is None else rows.filter(**{f"{field}__in": list(students)})


def departed() -> Exists:
    """A filter for rows with a `student` column, which holds if that student has left or graduated."""
    return Exists(Summary.objects.filter(student=OuterRef("student"), current=False))


@flags_lock()
def reconcile(kinds: Collection[str], findings: Iterable[Finding], students: Collection[str] | None = None) -> None:
    """Store `findings` as flags. Any other flag of these kinds and students has lost its cause, and becomes inactive."""
    found = {finding[:3]: finding for finding in findings}
    if unlisted := {finding.kind for finding in found.values()} - set(kinds):
        raise ValueError(f"Flags of the kinds {sorted(unlisted)} were found, but are not among those to reconcile.")
    flags = for_students(Flag.objects.filter(kind__in=kinds), students)
    stored, changed, events = list(flags.select_for_update(no_key=True).order_by("pk")), [], []
    for flag in stored:
        before = dict(vars(flag))
        if action := _update(flag, found.pop((flag.student_id, flag.kind, flag.subject), None)):
            events.append(_event(flag, action))
        if vars(flag) != before:
            changed.append(flag)
    store_rows(changed, ["id"], _UPDATED)
    events += [_event(flag, Action.RAISED) for flag in _create(found.values(), students)]
    store_rows(events)
    if found or any(flag.is_live for flag in stored):
        begin_episodes(Flag.objects.live() & flags)


def refresh_manual_flags(students: Collection[str] | None = None) -> None:
    """Flags raised by hand have no cause in the data, but leave the queue with their student, and come back with them."""
    manual = for_students(Flag.objects.filter(kind__in=Flag.RAISED_BY_HAND), students)
    standing = manual.filter(~departed()) | manual.filter(occasion=AFTER_LEAVING)
    reconcile(Flag.RAISED_BY_HAND, map(Finding._make, standing.values_list(*Finding._fields)), students)


def _create(findings: Collection[Finding], students: Collection[str] | None) -> list[Flag]:
    if not findings:
        return []
    # Someone may have been erased since the records were read.
    present = set(for_students(Student.objects.all(), students, "pk").values_list("pk", flat=True))
    owners = dict(for_students(Assignment.objects.all(), students).values_list("student", "advisor"))
    flags = [Flag(**f._asdict(), owner_id=owners.get(f.student_id)) for f in findings if f.student_id in present]
    for flag in flags:
        flag.mark_evidence_seen()
    store_rows(flags)
    return flags


def _update(flag: Flag, finding: Finding | None) -> Action | None:
    """Changes `flag` in memory, and returns what its history should say."""
    was_active, closed = flag.active, flag.state not in Flag.UNCLOSED
    flag.active = finding is not None
    if finding is None:
        return Action.LAPSED if was_active and not closed else None
    for field, value in finding._asdict().items():
        setattr(flag, field, value)
    worse = flag.severity - flag.known_severity >= WORSENING_STEP.get(Kind(flag.kind), inf) - 1e-9
    if worse or _is_new_occasion(flag):
        flag.reopen()
        flag.mark_evidence_seen()
        flag.version += 1
        flag.news = Flag.News.WORSENED if worse else Flag.News.RETURNED
        return Action(flag.news)
    if was_active or closed:
        return None
    flag.news = Flag.News.RETURNED if flag.state == Flag.State.OPEN else ""
    return Action.RETURNED


def _is_new_occasion(flag: Flag) -> bool:
    if flag.occasion == flag.known_occasion:
        return False
    if flag.kind not in LASTING_KINDS:
        return True
    worse = flag.severity - flag.known_severity >= NOISE * WORSENING_STEP.get(Kind(flag.kind), inf)
    returns = flag.state == Flag.State.RESOLVED or (flag.state == Flag.State.DISMISSED and worse)
    # Rolling back to an earlier term's run changes the occasion too, but must not reopen flags.
    return returns and is_later(flag.occasion, flag.known_occasion)


def _event(flag: Flag, action: Action) -> FlagEvent:
    return FlagEvent(flag_id=flag.pk, action=action, details={} if action == Action.LAPSED else {"reason": flag.reason})
