from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommendations.advising.casework.screening.models import ProgrammeFigures
from recommendations.records.models import NAME_LENGTH


class DeansReport(ProgrammeFigures):
    """It has no rows of its own. It gives the report its place in the admin, and the permission to read it."""

    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = "dean’s report"


class ProgrammeLength(models.Model):
    """How long a programme is meant to take, where its study plan does not say so or says otherwise."""

    programme = models.CharField(max_length=NAME_LENGTH, unique=True)
    semesters = models.PositiveSmallIntegerField(
        validators=[MinValueValidator(1), MaxValueValidator(40)],
        help_text="Regular terms from entry to graduation, for a student who keeps to the plan.",
    )

    def __str__(self) -> str:
        return self.programme
