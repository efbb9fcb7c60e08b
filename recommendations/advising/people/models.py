from collections.abc import Collection
from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string

from lti.models import Platform
from recommendations.records.models import Advisor, Student

KEEP_UNMATCHED = timedelta(days=180)
PATH_LENGTH = 1000


class Site(models.Model):
    """How the people of one issuer are matched to the records. It outlives the issuer's registrations."""

    issuer = models.CharField("site", max_length=255, unique=True, editable=False)
    owns_ids = models.BooleanField(
        "the ids in the records belong to this site",
        default=False,
        help_text="Moodle user ids and usernames in the records name this site's accounts. Only one site can have this. "
        "A change withdraws the confirmation that ID numbers are locked.",
    )
    contact = models.CharField(
        "whom to ask",
        max_length=255,
        blank=True,
        help_text="Shown to people who cannot be matched, such as “Student Office, office@example.edu”.",
    )

    class Meta:
        verbose_name = "matching rule"
        constraints = [
            models.UniqueConstraint(fields=["owns_ids"], condition=models.Q(owns_ids=True), name="one_owner")
        ]

    def __str__(self) -> str:
        return self.issuer

    @classmethod
    def contact_for(cls, issuer: str) -> str:
        return cls.objects.filter(issuer=issuer).values_list("contact", flat=True).first() or ""

    def validate_constraints(self, exclude: Collection[str] | None = None) -> None:
        """Choosing a site as the owner takes the ids from the former one, so a form must not refuse it."""


class LinkedBy(models.TextChoices):
    """What decided a link. All but STAFF are decided afresh from the records, and STAFF can also mean "nobody"."""

    NOTHING = "", "Not linked"
    STAFF = "staff"
    MOODLE_USER_ID = "moodle_user_id", "Moodle user id"
    USERNAME = "username"
    ID_NUMBER = "id_number", "Locked ID number"


def new_form_secret() -> str:
    """In the form of Django's CSRF secrets."""
    return get_random_string(32)


class PersonQuerySet(models.QuerySet["Person"]):
    def waiting(self) -> "PersonQuerySet":
        """Those who could not be matched, do not teach, and have not been dealt with by staff."""
        recently = timezone.now() - KEEP_UNMATCHED
        return self.filter(student=None, advisor=None, dismissed=False, is_teacher=False, launched_at__gt=recently)


class Person(models.Model):
    """Someone who has launched. Their identity is the issuer plus `sub`."""

    issuer = models.CharField("site", max_length=255)
    sub = models.CharField("Moodle user id", max_length=255)
    name = models.CharField(max_length=255, blank=True)
    locale = models.CharField(max_length=10, blank=True)
    username = models.CharField(max_length=255, blank=True, db_index=True)
    # These two help staff with someone unmatched, and are dropped once they are not needed.
    email = models.CharField("e-mail", max_length=255, blank=True)
    id_number = models.CharField("ID number", max_length=255, blank=True, db_index=True)
    # The ID number arrived while the site was confirmed to have locked it.
    id_number_trusted = models.BooleanField(default=False)
    student = models.ForeignKey(Student, models.SET_NULL, null=True, blank=True, related_name="people")
    student_by = models.CharField("linked by", max_length=20, blank=True, choices=LinkedBy, default=LinkedBy.STAFF)
    advisor = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="people")
    advisor_by = models.CharField(max_length=20, blank=True, choices=LinkedBy, default=LinkedBy.STAFF)
    dismissed = models.BooleanField(default=False)
    # Their latest launch came with a teacher's role. That chooses the page for someone unmatched, and grants nothing.
    is_teacher = models.BooleanField(default=False)
    # The Moodle activity of their latest launch, through which they can be launched again.
    activity_id = models.BigIntegerField(null=True, blank=True)
    form_secret = models.CharField(max_length=32, default=new_form_secret)
    launched_at = models.DateTimeField("last launch", default=timezone.now, db_index=True)

    objects = PersonQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "people"
        constraints = [models.UniqueConstraint(fields=["issuer", "sub"], name="one_person")]

    def __str__(self) -> str:
        return self.name or f"Moodle user {self.sub}"

    def spare_hints(self) -> dict[str, str]:
        """The fields to blank once the person is linked."""
        return {"email": ""} | ({} if self.id_number_trusted else {"id_number": ""})


class LinkChange(models.Model):
    """A decision of staff about a link. It goes when the person or the student is erased."""

    class Action(models.TextChoices):
        LINKED = "linked"
        UNLINKED = "unlinked"
        RELEASED = "released", "Left to the records"

    person = models.ForeignKey(Person, models.CASCADE, related_name="changes")
    action = models.CharField(max_length=10, choices=Action)
    student = models.ForeignKey(Student, models.CASCADE, null=True, related_name="+")
    advisor = models.ForeignKey(Advisor, models.SET_NULL, null=True, related_name="+")
    staff = models.CharField("by", max_length=150)
    created_at = models.DateTimeField("time", default=timezone.now)

    class Meta:
        verbose_name_plural = "link log"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Link change {self.pk}"


class Visit(models.Model):
    """The session that a launch opens. It is no Django login, so it can never carry admin rights."""

    token_hash = models.CharField(primary_key=True, max_length=64)
    person = models.ForeignKey(Person, models.CASCADE)
    platform = models.ForeignKey(Platform, models.CASCADE, null=True)
    # Use moves `expires_at` on, but never past `ends_by`.
    expires_at = models.DateTimeField(db_index=True)
    ends_by = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Visit until {self.expires_at}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class WantedPage(models.Model):
    """A page that someone asked for without a session. Their next launch leads there."""

    LIFETIME = timedelta(minutes=10)

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    page = models.CharField(max_length=PATH_LENGTH)
    asked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Wanted page {self.pk}"


class Draft(models.Model):
    """One field of a form that someone has filled in but not saved. Only they see it."""

    LIFETIME = timedelta(days=7)

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    # The student whom the page is about, so that erasure finds the draft.
    student = models.ForeignKey(Student, models.CASCADE, null=True, related_name="+")
    # The page that shows the form, and the path that the form posts to.
    page = models.CharField(max_length=PATH_LENGTH, blank=True)
    action = models.CharField(max_length=PATH_LENGTH)
    name = models.CharField(max_length=PATH_LENGTH)
    value = models.TextField(blank=True)
    # The form was sent after the session had ended.
    interrupted = models.BooleanField(default=False)
    saved_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Draft {self.pk}"


class AuthoredRow(models.Model):
    """Says that this account made a row of `authorship.TABLES`, and which student holds it."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    student = models.ForeignKey(Student, models.CASCADE, related_name="+")
    table = models.CharField(max_length=100)
    key = models.CharField(max_length=255)

    def __str__(self) -> str:
        return f"{self.table} {self.key}"
