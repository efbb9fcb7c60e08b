from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from recommendations.records.models import NAME_LENGTH, Student

_MONTHS = [MinValueValidator(1), MaxValueValidator(1200)]


class FileRequest(models.Model):
    """A student's request for everything that is held about them."""

    AVAILABLE_FOR = timedelta(days=30)

    student = models.ForeignKey(Student, models.PROTECT, related_name="file_requests")
    requested_at = models.DateTimeField(default=timezone.now)
    released_at = models.DateTimeField(null=True, blank=True)
    released_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    # As of the release, so that it opens no notes written later. Dropped when it is no longer available.
    content = models.TextField(blank=True)

    class Meta:
        verbose_name = "request for a full file"
        verbose_name_plural = "requests for a full file"
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["student"], condition=models.Q(released_at=None), name="one_open_request")
        ]

    def __str__(self) -> str:
        return f"Request {self.pk}"

    @property
    def available_until(self) -> datetime | None:
        return self.released_at and self.released_at + self.AVAILABLE_FOR


class Erasure(models.Model):
    """That an erasure took place. It names nobody who was erased."""

    erased_at = models.DateTimeField("time", default=timezone.now)
    erased_by = models.CharField("by", max_length=NAME_LENGTH)
    students = models.PositiveIntegerField()
    rows = models.PositiveIntegerField("rows removed")

    class Meta:
        default_permissions = ["view", "add"]
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Erasure {self.pk}"


class Retention(models.Model):
    """The one row that says how long data is kept, in months. Blank keeps it until it is erased."""

    advising = models.PositiveSmallIntegerField(
        "former students’ plans, notes, flags and mail",
        null=True,
        blank=True,
        default=36,
        validators=_MONTHS,
        help_text="Counted from their last term, their last launch or the last work on any of these, whichever is latest.",
    )
    records = models.PositiveSmallIntegerField(
        "former students’ records",
        null=True,
        blank=True,
        validators=_MONTHS,
        help_text="Counted from the start of their last term, which needs a date. They are then erased for good, "
        "and the models no longer learn from them.",
    )
    running_totals = models.PositiveSmallIntegerField(
        "running totals of courses",
        null=True,
        blank=True,
        default=36,
        validators=_MONTHS,
        help_text="Counted from the day of each total. The models learn from past terms' totals how much they tell.",
    )
    risk = models.PositiveSmallIntegerField("risk over time", null=True, blank=True, default=24, validators=_MONTHS)
    logs = models.PositiveSmallIntegerField(
        "audit log and other logs", null=True, blank=True, default=36, validators=_MONTHS
    )

    class Meta:
        verbose_name = verbose_name_plural = "retention periods"

    def __str__(self) -> str:
        return "Retention periods, in months"

    @classmethod
    def get(cls) -> "Retention":
        return cls.objects.first() or cls()
