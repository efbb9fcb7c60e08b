from django.db import models
from django.utils import timezone

from recommendations.records.models import NAME_LENGTH, Advisor, Appointment, Student


class Assignment(models.Model):
    """Which of a student's advisors looks after them. New flags go to that advisor."""

    student = models.OneToOneField(Student, models.CASCADE, primary_key=True, related_name="assignment")
    advisor = models.ForeignKey(Advisor, models.CASCADE, related_name="assignments")
    assigned_by = models.CharField(max_length=NAME_LENGTH)
    assigned_at = models.DateTimeField(default=timezone.now)
    # These three are set where the advisor could not see the student before: the access is lent, and for a time.
    appointment = models.OneToOneField(Appointment, models.CASCADE, null=True, blank=True, related_name="loan")
    lender = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="+")
    until = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Assignment to {self.advisor}"


class SavedView(models.Model):
    advisor = models.ForeignKey(Advisor, models.CASCADE, related_name="saved_views")
    name = models.CharField(max_length=60)
    # The fields of `listing.Filters` that are set.
    filters = models.JSONField(default=dict)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["advisor", "name"], name="one_saved_view")]

    def __str__(self) -> str:
        return self.name
