"""All of this is computed from the records, and can be computed again."""

from django.db import models

from recommendations.jobs.models import Job
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Student


class Survey(Job):
    """A pass over everyone."""

    def __str__(self) -> str:
        return f"Survey {self.pk}"

    def perform(self) -> None:
        from recommendations.advising.casework.survey.surveying import survey

        survey()


class Basis(models.Model):
    """The one row with what the last pass over everyone found, so that a few students can be looked at alone."""

    term = models.CharField(max_length=ID_LENGTH)
    coverage = models.JSONField()
    # The programmes in which most have registered for `term`.
    registering = models.JSONField()
    # By programme and cohort, how many semesters behind the plan stands out.
    unusual_lags = models.JSONField(default=dict)
    student_count = models.PositiveIntegerField()
    # When the records were read for the latest pass of either kind.
    read_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "basis"

    def __str__(self) -> str:
        return f"Basis for {self.term}"


class Summary(models.Model):
    """What lists filter and sort students by, as of the coming term."""

    student = models.OneToOneField(Student, models.CASCADE, primary_key=True, related_name="summary")
    current = models.BooleanField()
    on_leave = models.BooleanField()
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    # The term of entry to that programme.
    cohort = models.CharField(max_length=ID_LENGTH, blank=True)
    semester = models.IntegerField()
    credits = models.FloatField()

    class Meta:
        verbose_name_plural = "summaries"

    def __str__(self) -> str:
        return "Summary"


class ProgrammeFigures(models.Model):
    """Only groups that are large enough to show are stored. `survey/figures.py` describes the fields."""

    programme = models.CharField(primary_key=True, max_length=NAME_LENGTH)
    retention = models.JSONField(default=list)
    blockers = models.JSONField(default=list)
    credits = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "programme figures"

    def __str__(self) -> str:
        return self.programme
