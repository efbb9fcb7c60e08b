"""The people of the demo: their Moodle accounts, and who is offered first."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from django.contrib.auth.models import User as Staff
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from lti.models import Platform as Registration
from lti.platforms import add_platform
from recommendations.advising.people.access import students_of
from recommendations.advising.people.models import Person, Site
from recommendations.demo.moodle.platform import Platform, User
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Advisor, Appointment, ProgrammeEnrolment, Student
from recommendations.records.moodle.models import Teaching
from recommendations.runs import content
from recommendations.runs.models import Run, StudentAdvice, StudentRisk

ADMIN = "demo"
# So many students are tried for each telling case, as one student stands for only one.
CANDIDATES = 10


def has_advice() -> bool:
    return Run.objects.filter(state=Run.State.PUBLISHED).exists()


@transaction.atomic
def give_accounts() -> None:
    """Real folders seldom have Moodle ids or advisors. Make up those that are missing."""
    used = {*Student.objects.values_list("moodle_user_id", flat=True)}
    used |= {*Advisor.objects.values_list("moodle_user_id", flat=True)}
    free = (str(number) for number in count(1000) if str(number) not in used)
    for student_id in Student.objects.filter(moodle_user_id="").order_by("pk").values_list("pk", flat=True):
        Student.objects.filter(pk=student_id).update(moodle_user_id=next(free))
    if Appointment.objects.exists():
        return
    programmes = {*Student.objects.values_list("programme", flat=True)}
    programmes |= {*ProgrammeEnrolment.objects.values_list("programme", flat=True)}
    advisor = Advisor.objects.create(moodle_user_id=next(free), name="Demo advisor")
    loose = Student.objects.filter(programme="", enrolments=None)
    Appointment.objects.bulk_create(
        [Appointment(advisor=advisor, programme=programme) for programme in sorted(programmes - {""})]
        + [Appointment(advisor=advisor, student=student) for student in loose]
    )


@transaction.atomic
def register(platform: Platform) -> None:
    """The stand-in's port, and so its issuer, may differ from last time. Its people stay the same."""
    for earlier in Registration.objects.filter(client_id=platform.client_id).exclude(issuer=platform.issuer):
        for model in (Site, Person):
            model.objects.filter(issuer=earlier.issuer).update(issuer=platform.issuer)
        earlier.delete()
    add_platform(platform.issuer, platform.client_id, [platform.deployment_id])


def new_admin_password() -> str:
    password = secrets.token_hex(8)
    admin, _ = Staff.objects.update_or_create(username=ADMIN, defaults={"is_staff": True, "is_superuser": True})
    admin.set_password(password)
    admin.save()
    return password


def users() -> list[User]:
    """The students who have advice, with a few telling cases first, then the advisors and a teacher."""
    advice = StudentAdvice.objects.filter(run__state=Run.State.PUBLISHED).order_by("student")
    columns = ("student", "student__moodle_user_id", "student__name", "programme", "semester")
    students = {
        pk: User(account, name or f"Student {pk}", note=" · ".join(filter(None, [pk, programme, f"semester {n}"])))
        for pk, account, name, programme, n in advice.values_list(*columns)
    }
    first: dict[str, User] = {}
    for case, candidates in _cases():
        if pk := next((pk for pk in candidates if pk in students and pk not in first), None):
            first[pk] = replace(students[pk], note=f"{case} · {students[pk].note}")
    others = [user for pk, user in students.items() if pk not in first]
    advisors = map(_advisor, Advisor.objects.exclude(appointments=None).order_by("pk"))
    return [*first.values(), *others, *advisors, *_teachers()]


def _teachers() -> list[User]:
    """The teacher of the largest class that the sync has found, if any."""
    classes = Teaching.objects.values_list("teacher_user_id", "activity__course__title").annotate(size=Count("*"))
    largest = classes.order_by("-size", "teacher_user_id")[:1]
    return [User(str(user), "Synthetic Teacher", teacher=True, note=f"Teaches {title}") for user, title, _ in largest]


def _cases() -> Iterator[tuple[str, list[str]]]:
    advised = StudentAdvice.objects.filter(run__state=Run.State.PUBLISHED).exclude(course_set=[])
    failed = Q(student__records__status=Status.FAILED)
    missed = Q(student__records__status__in=[Status.FAILED, Status.ABSENT, Status.WITHDRAWN])
    counted = advised.values("student").annotate(
        failed=Count("student__records", filter=failed), missed=Count("student__records", filter=missed)
    )
    flagged = StudentRisk.objects.filter(run__state=Run.State.PUBLISHED, flagged=True)
    cases = {
        "No failed course": counted.filter(missed=0, semester__gte=3).order_by("semester", "student"),
        "Has failed a course": counted.filter(failed=1, semester__gte=3).order_by("semester", "student"),
        "Flagged for the advisor": flagged.order_by("-risk", "student"),
        "Early in the degree": advised.order_by("semester", "student"),
        "Far along": counted.filter(failed__lte=1, semester__gte=6).order_by("semester", "student"),
        "Changed programme": advised.filter(student__enrolments__until_term__gt="").order_by("student"),
    }
    for case, rows in cases.items():
        yield case, list(rows.values_list("student", flat=True)[:CANDIDATES])
    yield "May need to retake a current course", list(islice(_with_likely_retakes(advised), CANDIDATES))


def _with_likely_retakes(advised: QuerySet[StudentAdvice]) -> Iterator[str]:
    for student_id, packed in advised.order_by("student").values_list("student", "content").iterator():
        student, courses = content.unpack_one(packed)
        if any(courses.get(course_id, {}).get("in_set") for course_id in student.get("likely_retakes", ())):
            yield student_id


def _advisor(advisor: Advisor) -> User:
    programmes = sorted(advisor.appointments.exclude(programme="").values_list("programme", flat=True))
    scope = ", ".join(programmes) if 0 < len(programmes) < 3 else f"{students_of(advisor).count()} students"
    return User(advisor.moodle_user_id, str(advisor), teacher=True, note=f"Advisor · {scope}")
