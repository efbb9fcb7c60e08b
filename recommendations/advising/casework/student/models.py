from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.records.models import NAME_LENGTH, Student


class Decision(models.Model):
    """The log of what advisors decided about a student's courses. It keeps what a later decision replaces."""

    class Action(models.TextChoices):
        RECOMMENDED = "recommended", _("Course recommended")
        EXCLUDED = "excluded", _("Course excluded")
        PREREQUISITES = "prerequisites", _("Prerequisites waived")
        SUBSTITUTE = "substitute", _("Requirement substituted")
        MET = "met", _("Course counted as done")
        CREDITED = "credited", _("Course credited")
        WITHDRAWN = "withdrawn", _("Decision withdrawn")
        APPROVED = "approved", _("Requirement approved")

    student = models.ForeignKey(Student, models.PROTECT, related_name="decisions")
    action = models.CharField(max_length=15, choices=Action)
    # Ids and titles, as text: the log outlives a course.
    course = models.TextField()
    reason = models.TextField(blank=True)
    actor_name = models.CharField(max_length=NAME_LENGTH)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_action_display()
