"""What advisors do with flags. A flag or student outside the viewer's scope is a 404."""

from datetime import date

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from recommendations.advising.casework.flags import urgency
from recommendations.advising.casework.flags.episodes import record_state
from recommendations.advising.casework.flags.reconciling import AFTER_LEAVING, flags_lock
from recommendations.advising.casework.inputs import Conflict, coming_day, days_ahead, one_line, signature
from recommendations.advising.casework.models import Assignment, Flag, FlagEvent, Mail, Summary
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.engine.errors import InputError
from recommendations.records.models import Advisor, Student

State = Flag.State
MAX_REASON = 200
# A contacted or snoozed flag comes back after this many days, unless the advisor names a day.
DAYS_AWAY = 14


def flag_or_404(viewer: Viewer, flag_id: int) -> Flag:
    return get_object_or_404(Flag.objects.visible_to(viewer).select_related("student", "owner"), pk=flag_id)


@flags_lock()
def raise_flag(viewer: Viewer, student_id: str, reason: str) -> Flag:
    """Raise a flag by hand. The same reason names the same flag, so a double click makes one and a closed one reopens."""
    student, text = advisee_or_404(viewer, student_id), one_line(reason)
    if not 0 < len(text) <= MAX_REASON:
        raise InputError(_("Give the reason in one line of up to %(limit)d characters.") % {"limit": MAX_REASON})
    flag, created = Flag.objects.select_for_update(no_key=True).get_or_create(
        student=student,
        kind=Flag.Kind.MANUAL,
        subject=salted_hmac("courserec.flag", text.casefold()).hexdigest()[:32],
        defaults={"reason": {"code": "manual", "values": {"text": text}}, "urgency": urgency.RAISED_BY_ADVISOR},
    )
    if created or not (flag.active and flag.state == State.OPEN):
        flag.version += not created
        _open_by_hand(flag, signature(viewer), viewer.advisor)
    return flag


@flags_lock()
def raise_referral(student: Student, subject: str, course_title: str, teacher_name: str, text: str) -> Flag:
    """Raise a teacher's concern, once for each `subject`. The caller has checked that they teach the student."""
    reason = {"code": "referral", "values": {"course": course_title, "teacher": teacher_name, "text": text}}
    flag, created = Flag.objects.get_or_create(
        student=student,
        kind=Flag.Kind.REFERRAL,
        subject=subject,
        defaults={"reason": reason, "urgency": urgency.REFERRAL},
    )
    if created:
        _open_by_hand(flag, teacher_name, None)
    return flag


def _open_by_hand(flag: Flag, actor_name: str, owner_if_unassigned: Advisor | None) -> None:
    student = flag.student
    summary = Summary.objects.filter(student=student).first() or Summary(current=True, programme=student.programme)
    assignment = Assignment.objects.filter(student=student).first()
    flag.reopen()
    flag.active, flag.news, flag.programme = True, Flag.News.NEW, summary.programme
    flag.occasion = "" if summary.current else AFTER_LEAVING
    flag.owner = assignment.advisor if assignment else owner_if_unassigned
    flag.mark_evidence_seen()
    flag.save()
    record_state(flag, contacted=False)
    flag.events.create(action=FlagEvent.Action.RAISED, actor_name=actor_name, details={"reason": flag.reason})


@transaction.atomic
def change_state(
    viewer: Viewer,
    flag_id: int,
    state: str,
    outcome: str = "",
    due_on: date | None = None,
    note: str = "",
    version: int | None = None,
) -> Flag:
    """`due_on` is when a contacted or snoozed flag comes back, and `note` is kept as a private note on the flag.

    With the `version` that was read, a change that someone else has made since is a `Conflict`.
    """
    flag = Flag.objects.select_for_update(no_key=True).get(pk=flag_or_404(viewer, flag_id).pk)
    if version is not None and version != flag.version:
        raise Conflict(_("This flag has changed since you opened it. Read its history, then save again."))
    if state not in State.values:
        raise InputError(_("Choose what has happened."))
    if (outcome or state == State.RESOLVED) and outcome not in Flag.Outcome.values:
        raise InputError(_("Choose an outcome."))
    if due_on and state in (State.CONTACTED, State.SNOOZED):
        coming_day(due_on, earliest=int(state == State.SNOOZED))
    if note.strip():
        add_note(viewer, flag.student_id, note, flag_id=flag.pk)
    flag.version += 1
    _move(flag, State(state), viewer.advisor, outcome, due_on)
    _log_state(flag, signature(viewer))
    return flag


@transaction.atomic
def mark_contacted(mail: Mail) -> None:
    """Mark the student's waiting flags as contacted, once this message to them has been sent.

    Their versions stay as they are. A worker sends the message a moment after the advisor's next page has loaded, and
    the advisor's own message must not make the forms on that page conflict.
    """
    waiting = Flag.objects.shown().waiting(timezone.localdate()).filter(student=mail.student)
    for flag in waiting.select_for_update(of=["self"], no_key=True).order_by("pk"):
        _move(flag, State.CONTACTED, mail.advisor)
        _log_state(flag, mail.advisor_name, mail=mail.pk)


def _move(flag: Flag, state: State, advisor: Advisor | None, outcome: str = "", due_on: date | None = None) -> None:
    if state in Flag.UNCLOSED:
        flag.reopen()
        flag.due_on = None if state == State.OPEN else due_on or days_ahead(DAYS_AWAY)
    else:
        flag.outcome, flag.due_on = outcome, None
    if contacted := state == State.CONTACTED or flag.outcome in Flag.AFTER_CONTACT:
        flag.contacted_at = flag.contacted_at or timezone.now()
    flag.state, flag.news = state, ""
    if flag.owner_id is None:
        flag.owner = advisor
    flag.mark_evidence_seen()
    flag.save()
    record_state(flag, contacted)


def _log_state(flag: Flag, actor_name: str, mail: int | None = None) -> None:
    details = {"outcome": flag.outcome, "due_on": flag.due_on and flag.due_on.isoformat(), "mail": mail}
    given = {key: value for key, value in details.items() if value}
    flag.events.create(action=flag.state, actor_name=actor_name, details=given)
