from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.advising.casework.models import Flag
from recommendations.advising.people.models import Person
from recommendations.records.models import NAME_LENGTH


class Referral(models.Model):
    """The teacher's side of a flag. It goes with the flag when the student is erased or retention removes it."""

    class Stage(models.TextChoices):
        SENT = "sent", _("Sent")
        TAKEN_UP = "taken_up", _("Taken up")
        CLOSED = "closed", _("Closed")

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="+")
    teacher = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    # As Moodle shows it to the teacher. The registrar's name for the student is part of the record.
    student_name = models.CharField(max_length=NAME_LENGTH)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["flag"], name="one_referral")]

    def __str__(self) -> str:
        return f"Referral {self.pk}"

    @property
    def course_title(self) -> str:
        return self.flag.reason["values"]["course"]

    @property
    def reason(self) -> str:
        return self.flag.reason["values"]["text"]

    @property
    def stage(self) -> "Referral.Stage":
        """All that a teacher learns. It must not tell how a flag ended, or that the student has left."""
        if not self.flag.is_live:
            return self.Stage.CLOSED
        untouched = self.flag.state == Flag.State.OPEN and self.flag.version == 1
        return self.Stage.SENT if untouched else self.Stage.TAKEN_UP
