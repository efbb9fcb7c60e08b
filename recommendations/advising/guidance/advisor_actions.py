"""What an advisor decides about a student's courses. It shows in the student's advice at once.

The caller has checked that the advisor may act for the student. `by` is the name that the student sees.
"""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.guidance.inputs import known_course, written
from recommendations.advising.guidance.models import AdvisorChoice
from recommendations.engine.errors import InputError
from recommendations.engine.vocabulary import WaiverKind
from recommendations.records.changes import announce
from recommendations.records.models import Student, Waiver
from recommendations.runs import published


def recommend_course(student: Student, course_id: str, reason: str, by: str) -> AdvisorChoice:
    """The course joins the set whenever the rules allow it. Until then the advice lists it under `waiting`."""
    return _choose(student, course_id, AdvisorChoice.Kind.RECOMMENDED, reason, by)


def exclude_course(student: Student, course_id: str, reason: str, by: str) -> AdvisorChoice:
    """The course stays out of the term that is being advised."""
    return _choose(student, course_id, AdvisorChoice.Kind.EXCLUDED, reason, by)


def withdraw_choice(student: Student, course_id: str) -> bool:
    """Whether there was a recommendation or an exclusion to withdraw."""
    return bool(student.advisor_choices.filter(course=known_course(course_id)).delete()[0])


@transaction.atomic
def grant_waiver(student: Student, course_id: str, kind: str, reason: str, by: str, replaces: str = "") -> Waiver:
    """`kind` is a `WaiverKind`. For a substitution, `course_id` is taken and `replaces` is the required course."""
    if kind not in list(WaiverKind):
        raise InputError(_("Choose what kind of exception this is."))
    course, replaced = known_course(course_id), None
    if kind == WaiverKind.SUBSTITUTE:
        if not replaces.strip():
            raise InputError(_("Name the course that it stands in for."))
        if (replaced := known_course(replaces)) == course:
            raise InputError(_("A course cannot stand in for itself."))
    values = {"replaces": replaced, "reason": _reason(reason), "granted_by": by, "granted_at": timezone.now()}
    waiver = Waiver.objects.update_or_create(values, student=student, course=course, kind=kind)[0]
    announce("edit", [student.pk], False)
    return waiver


@transaction.atomic
def withdraw_waiver(student: Student, waiver_id: int) -> Waiver | None:
    """The waiver that was withdrawn, or None if the student has no such one."""
    if waiver := student.waivers.filter(pk=waiver_id).first():
        waiver.delete()
        announce("edit", [student.pk], False)
    return waiver


def _choose(student: Student, course_id: str, kind: AdvisorChoice.Kind, reason: str, by: str) -> AdvisorChoice:
    course = known_course(course_id)
    values = {"kind": kind, "reason": _reason(reason), "given_by": by, "given_at": timezone.now()}
    values["term"] = published.published_term() or ""
    return AdvisorChoice.objects.update_or_create(values, student=student, course=course)[0]


def _reason(text: str) -> str:
    return written(text, _("Give a reason. The student will see it."))
