"""Hand-overs: one advisor gives students, with their flags and follow-ups, to another.

A colleague who cannot see the student yet is *lent* an appointment. It ends on its date, when the student is assigned
to someone else, when the lender loses the student, and when the colleague is no longer an advisor in their own right.
"""

from collections.abc import Collection, Iterator
from datetime import date
from weakref import WeakKeyDictionary

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.audit import log
from recommendations.advising.casework.flags.reconciling import flags_lock, for_students
from recommendations.advising.casework.inputs import coming_day, days_ahead, signature
from recommendations.advising.casework.models import Assignment, Flag, FlagEvent, Note
from recommendations.advising.people.access import Viewer, advised_by, students_of
from recommendations.engine.errors import InputError
from recommendations.records.models import Advisor, Appointment, Student

MOST_AT_ONCE = 2000
USUAL_DAYS, MOST_DAYS = 90, 180

# For each database connection, the advisors whose appointments its transaction has changed.
_TO_CHECK: WeakKeyDictionary[object, set[int]] = WeakKeyDictionary()


def colleagues() -> QuerySet[Advisor]:
    """Those whom an administrator has appointed."""
    own = Appointment.objects.filter(Q(loan=None) | Q(imported=True))
    return Advisor.objects.filter(pk__in=own.values("advisor")).order_by("name", "pk")


@flags_lock()
def assign(viewer: Viewer, student_ids: Collection[str], advisor_id: int | None, until: date | None = None) -> int:
    """Give the students, with their flags and follow-ups, to an advisor or to nobody. Returns how many were lent."""
    ids = set(student_ids)
    if not 0 < len(ids) <= MOST_AT_ONCE:
        raise InputError(_("Choose from 1 to %(limit)d students.") % {"limit": MOST_AT_ONCE})
    if any("\0" in student_id for student_id in ids) or advised_by(viewer).filter(pk__in=ids).count() < len(ids):
        raise Http404
    advisor = None if advisor_id is None else _receiver(advisor_id, ids)
    until = coming_day(until, latest=MOST_DAYS) if until else days_ahead(USUAL_DAYS)
    loans = {loan.student_id: loan for loan in _loans().filter(student__in=ids)}
    Appointment.objects.filter(loan__in=list(loans)).delete()
    Assignment.objects.filter(student__in=ids).delete()
    lent = {}
    if advisor:
        unseen = ids - set(students_of(advisor).filter(pk__in=ids).values_list("pk", flat=True))
        made = Appointment.objects.bulk_create([Appointment(advisor=advisor, student_id=pk) for pk in unseen], 500)
        for appointment in made:
            lent[appointment.student_id] = {"appointment": appointment, "lender": viewer.advisor, "until": until}
            # Someone who holds the student only by a loan can pass that on, but not renew it.
            if (loan := loans.get(str(appointment.student_id))) and loan.advisor == viewer.advisor:
                lent[loan.student_id] |= {"lender": loan.lender, "until": min(until, loan.until or until)}
        rows = [
            Assignment(student_id=pk, advisor=advisor, assigned_by=signature(viewer), **lent.get(pk, {})) for pk in ids
        ]
        Assignment.objects.bulk_create(rows, 500)
    _move_work(viewer, ids, advisor)
    log.record(viewer, "hand-over", ids)
    return len(lent)


@flags_lock()
def end_lapsed(advisors: Collection[int] | None = None, students: Collection[str] | None = None) -> None:
    """End the loans that are over, and take work away from advisors who can no longer see its student.

    Work that nobody owns is in the queue of all of the student's advisors. `advisors` and `students` limit the check of
    scopes.
    """

    def out_of_scope(work: QuerySet, field: str) -> Iterator[QuerySet]:
        """For each advisor whom `field` names, their rows about students whom they cannot see."""
        work = for_students(work, students)
        for advisor in _limited_to(Advisor.objects.filter(pk__in=work.values(field)), advisors):
            yield work.filter(**{field: advisor}).exclude(
                student__in=for_students(students_of(advisor), students, "pk")
            )

    ended = _loans().filter(Q(until__lt=timezone.localdate()) | Q(lender=None) | ~Q(advisor__in=colleagues()))
    over = [
        pk for loans in (ended, *out_of_scope(_loans(), "lender")) for pk in loans.values_list("appointment", flat=True)
    ]
    Appointment.objects.filter(pk__in=over).delete()
    for assignments in out_of_scope(Assignment.objects.all(), "advisor"):
        assignments.delete()
    for work in (Flag.objects.all(), Note.objects.to_follow_up()):
        for owned in out_of_scope(work, "owner"):
            owned.update(owner=None)


def end_lapsed_after_commit(appointment: Appointment) -> None:
    """Call `end_lapsed` for the advisor after the commit, and only once: an import may end thousands of appointments."""
    pending = _TO_CHECK.setdefault(transaction.get_connection(), set())
    pending.add(appointment.advisor_id)

    def run() -> None:
        if advisors := list(pending):
            pending.clear()
            end_lapsed(advisors)

    transaction.on_commit(run)


def _limited_to(advisors: QuerySet[Advisor], only: Collection[int] | None) -> QuerySet[Advisor]:
    return advisors if only is None else advisors.filter(pk__in=only)


def _loans() -> QuerySet[Assignment]:
    """The assignments that rest on lent access. Once a file lists the same appointment, it is no longer a loan."""
    return Assignment.objects.filter(appointment__imported=False).select_related("advisor", "lender")


def _receiver(advisor_id: int, student_ids: set[str]) -> Advisor:
    advisor = colleagues().filter(pk=advisor_id).first()
    if advisor is None:
        raise InputError(_("Choose a colleague who is appointed as an advisor."))
    themself = Q(people__advisor=advisor) | Q(moodle_user_id=advisor.moodle_user_id)
    if Student.objects.filter(themself, pk__in=student_ids).exists():
        raise InputError(_("%(name)s is one of these students, and cannot be their own advisor.") % {"name": advisor})
    return advisor


def _move_work(viewer: Viewer, student_ids: set[str], advisor: Advisor | None) -> None:
    flags = Flag.objects.filter(student__in=student_ids)
    moved = flags.live().exclude(owner=advisor).values_list("pk", flat=True)
    event = {"action": FlagEvent.Action.ASSIGNED, "actor_name": signature(viewer)}
    details = {"owner": str(advisor or "")}
    FlagEvent.objects.bulk_create([FlagEvent(flag_id=pk, details=details, **event) for pk in moved], 500)
    flags.update(owner=advisor)
    Note.objects.filter(student__in=student_ids).to_follow_up().update(owner=advisor)
