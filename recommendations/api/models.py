import hashlib
import secrets
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from recommendations.records.models import Advisor

# Lets secret scanners, and people, tell what a leaked token is for.
PREFIX = "courserec_"
USUAL_DAYS, MOST_DAYS = 90, 366


def usual_expiry() -> datetime:
    return timezone.now() + timedelta(days=USUAL_DAYS)


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so a fast hash without a salt is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    """What a script signs in with. It may do nothing but what is ticked."""

    name = models.CharField(max_length=100, unique=True, help_text="Which script uses it. The audit log shows this.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField("expires", default=usual_expiry, help_text="A year from now at the latest.")
    uploads_records = models.BooleanField(
        "upload and import records", default=False, help_text="That includes the file which appoints advisors."
    )
    starts_runs = models.BooleanField("start, watch and cancel runs", default=False)
    publishes_runs = models.BooleanField("publish a held run, or roll back", default=False)
    reads_students = models.BooleanField(
        "read every student", default=False, help_text="Records, progress and advice. No risk, flag or note."
    )
    reads_report = models.BooleanField(
        "read the dean's report", default=False, help_text="Figures across programmes. No student."
    )
    advisor = models.ForeignKey(
        Advisor,
        models.SET_NULL,
        verbose_name="read as this advisor",
        null=True,
        blank=True,
        related_name="+",
        help_text="All that the advisor sees, with risk, flags and notes, for as long as they are appointed.",
    )
    acts_as_advisor = models.BooleanField(
        "also act in that advisor's name", default=False, help_text="Flags, notes, decisions, hand-overs and e-mail."
    )
    created_by = models.CharField(max_length=150, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    used_at = models.DateTimeField("last used", null=True, editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    class Meta:
        ordering = ["-pk"]
        default_permissions = ["view", "add"]
        permissions = [("revoke_token", "Can revoke a token")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_valid(self) -> bool:
        return not self.revoked_at and self.expires_at > timezone.now()

    def issue(self) -> str:
        """Save the token with a new secret, which is returned and not kept."""
        secret = PREFIX + secrets.token_urlsafe(32)
        self.digest = digest_of(secret)
        self.save()
        return secret

    def clean(self) -> None:
        now = timezone.now()
        if not now < self.expires_at <= now + timedelta(days=MOST_DAYS):
            raise ValidationError({"expires_at": "Choose a time within the coming year."})
        if self.acts_as_advisor and not self.advisor:
            raise ValidationError("Name the advisor for whom the token acts.")
        rights = (self.uploads_records, self.starts_runs, self.publishes_runs, self.reads_students, self.reads_report)
        if not (any(rights) or self.advisor):
            raise ValidationError("Choose at least one thing that the token may do.")
