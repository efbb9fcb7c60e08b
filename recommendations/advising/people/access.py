"""The one access scope, for pages, API and exports. Whatever lies outside it is a 404."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from recommendations.advising.people.enrolments import in_force
from recommendations.advising.people.models import Person
from recommendations.records.models import Advisor, Appointment, ProgrammeEnrolment, Student


@dataclass(frozen=True)
class Viewer:
    """Who is asking. `advisor` is set only while they hold an appointment."""

    person: Person
    student: Student | None
    advisor: Advisor | None
    # The name of the API token that has this scope, where it is not the person who asks.
    token_name: str = ""

    @classmethod
    def of(cls, person: Person) -> "Viewer":
        appointed = person.advisor is not None and person.advisor.appointments.exists()
        return cls(person, person.student, person.advisor if appointed else None)


def students_of(advisor: Advisor) -> QuerySet[Student]:
    """The students for whom the advisor is appointed, one by one or through a programme that they are in now."""
    appointments = Appointment.objects.filter(advisor=advisor)
    # Access that a colleague lent in a hand-over ends on its day, whether or not the scheduler has removed it.
    standing = appointments.exclude(student=None).exclude(imported=False, loan__until__lt=timezone.localdate())
    one_by_one = Q(pk__in=standing.values("student"))
    # Read first, because a condition with alternatives makes the database look at every student.
    if not (programmes := list(appointments.filter(student=None).values_list("programme", flat=True))):
        return Student.objects.filter(one_by_one)
    enrolled = ProgrammeEnrolment.objects.filter(in_force(), programme__in=programmes)
    return Student.objects.filter(
        one_by_one
        | Q(pk__in=enrolled.values("student"))
        | Q(programme__in=programmes) & ~Q(pk__in=ProgrammeEnrolment.objects.values("student"))
    )


def advised_by(viewer: Viewer) -> QuerySet[Student]:
    """The students whose risk, flags and private notes the viewer may see. That is never the viewer themself."""
    if viewer.advisor is None:
        return Student.objects.none()
    return students_of(viewer.advisor).exclude(pk=viewer.student.pk if viewer.student else "")


def visible_to(viewer: Viewer) -> QuerySet[Student]:
    """The students whose records and advice the viewer may see."""
    own = Student.objects.filter(pk=viewer.student.pk) if viewer.student else Student.objects.none()
    return own | advised_by(viewer)


def advisee_or_404(viewer: Viewer, student_id: str) -> Student:
    return get_object_or_404(advised_by(viewer), pk=student_id)


def advisors_of(student: Student) -> list[Advisor]:
    """Those whose scope holds the student: their own advisors first, then those of the programmes they are in now."""
    programmes = [student.programme]
    if student.enrolments.exists():
        programmes = list(student.enrolments.filter(in_force()).values_list("programme", flat=True))
    appointments = Appointment.objects.filter(Q(student=student) | Q(student=None, programme__in=programmes))
    ordered = appointments.select_related("advisor").order_by("programme", "advisor__name")
    return list(dict.fromkeys(appointment.advisor for appointment in ordered))
