from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommendations.jobs.models import Job

MAX_TERMS = 20


class Backtest(Job):
    """Every method, scored on past terms of the stored records. It holds figures on groups, and no student's data."""

    work = "recommendations.runs.backtests.work.perform"

    terms = models.PositiveSmallIntegerField(
        "terms to test",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_TERMS)],
        help_text="How many of the latest finished terms to advise again, each from what was known before it. "
        "Blank: three, or more if those have few students.",
    )
    verdict = models.TextField(blank=True, editable=False)
    # The two files as written, so that they open whatever a later release does to the figures.
    figures = models.TextField(blank=True, editable=False)
    html = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"Backtest {self.pk}"
