"""The one access scope, for pages, API and exports. Whatever lies outside it is a 404."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from recommendations.advising.people.enrolments import in_force
from recommendations.advising.people.models import Person, Site
from recommendations.records.models import Advisor, Appointment, ProgrammeEnrolment, Student
from recommendations.records.moodle.freshness import fresh_activity
from recommendations.records.moodle.models import Teaching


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

    @property
    def teaches(self) -> bool:
        return taught_by(self).exists()

    @property
    def sees_teachers_page(self) -> bool:
        """A launch's role is enough for that, because the page holds only `taught_by` and the viewer's own referrals."""
        return self.person.is_teacher or self.teaches


def taught_by(viewer: Viewer) -> QuerySet[Teaching]:
    """The students whom the viewer may refer, in each course. The sync says so, and never a launch's roles."""
    person = viewer.person
    # Moodle's user ids are numbers that fit a 64-bit column.
    if not (person.sub.isdecimal() and len(person.sub) < 19):
        return Teaching.objects.none()
    owns_ids = Exists(Site.objects.filter(issuer=person.issuer, owns_ids=True))
    fresh = Exists(fresh_activity().filter(pk=OuterRef("activity")))
    return Teaching.objects.filter(owns_ids, fresh, teacher_user_id=int(person.sub))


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
    # The usual case comes first, since the database stops at the first alternative that holds.
    return Student.objects.filter(
        Q(programme__in=programmes) & ~Q(pk__in=ProgrammeEnrolment.objects.values("student"))
        | Q(pk__in=enrolled.values("student"))
        | one_by_one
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
