from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from recommendations.advising.casework.models import Summary
from recommendations.records.models import NAME_LENGTH, Student

Completion = Summary.Completion


class SignOffQuerySet(models.QuerySet["SignOff"]):
    def in_force(self) -> "SignOffQuerySet":
        return self.filter(withdrawn_at=None)

    def no_longer_holding(self) -> "SignOffQuerySet":
        """By the latest screening. `SignOff.holds_for` is the same rule for one student."""
        now = "student__summary__completion"
        holding = Q(**{now: Completion.COMPLETE}) | Q(**{now: F("completion")})
        return self.in_force().filter(student__summary__isnull=False).exclude(holding)


class SignOff(models.Model):
    """The registrar's word that a student may graduate. Neither it nor its copy of the audit is ever edited."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="sign_offs")
    # Complete, or complete if the courses in progress are passed.
    completion = models.CharField(max_length=10, choices=Completion)
    # `signing.AuditCopy` as plain data.
    audit = models.JSONField()
    comment = models.TextField(blank=True)
    signed_by = models.CharField(max_length=NAME_LENGTH)
    # Who is written to if it stops holding. A token's sign-off has nobody.
    signer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    signed_at = models.DateTimeField(default=timezone.now)
    # Also set when a later sign-off takes its place.
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    # When the signer was told that it had stopped holding.
    reported_at = models.DateTimeField(null=True)

    objects = SignOffQuerySet.as_manager()

    class Meta:
        verbose_name = "sign-off"
        verbose_name_plural = "graduation clearance"
        default_permissions = ["view", "add"]
        constraints = [models.UniqueConstraint(fields=["student"], condition=Q(withdrawn_at=None), name="one_sign_off")]

    def __str__(self) -> str:
        return f"Sign-off {self.pk}"

    def holds_for(self, completion: str) -> bool:
        """Whether it holds for a student whose audit now has this `Completion`."""
        return completion in (Completion.COMPLETE, self.completion)
