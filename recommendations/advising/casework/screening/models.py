"""All of this is computed from the records, and can be computed again."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from recommendations.jobs.models import Job
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Student


class Screening(Job):
    """The background job that screens every student."""

    work = "recommendations.advising.casework.screening.screen.perform_screening"

    def __str__(self) -> str:
        return f"Screening {self.pk}"


class Baseline(models.Model):
    """One row with what the rules compare students with. It lets an edit screen its few students without the others."""

    term = models.CharField(max_length=ID_LENGTH)
    coverage = models.JSONField()
    # The programmes in which most have registered for `term`.
    registering = models.JSONField()
    # By programme and cohort, the number of semesters behind the plan from which a student is flagged.
    unusual_lags = models.JSONField(default=dict)
    student_count = models.PositiveIntegerField()
    # When the latest screening, of everyone or of a few students, read the records.
    read_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Baseline for {self.term}"


class Summary(models.Model):
    """What lists filter and sort students by, as of the coming term. It includes the gist of the degree audit."""

    class Standing(models.TextChoices):
        GOOD = "good", _("Good standing")
        PROBATION = "probation", _("On probation")
        BARRED = "barred", _("Barred")

    class Completion(models.TextChoices):
        COMPLETE = "complete", _("Complete")
        IF_PASSED = "if_passed", _("Complete if the current courses are passed")
        SHORT = "short", _("One or two items short")

    student = models.OneToOneField(Student, models.CASCADE, primary_key=True, related_name="summary")
    current = models.BooleanField()
    on_leave = models.BooleanField()
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    # The term of entry to that programme.
    cohort = models.CharField(max_length=ID_LENGTH, blank=True)
    semester = models.IntegerField()
    credits = models.FloatField()
    # The ids of the courses that a current student has failed and still needs.
    blocking_courses = models.JSONField(default=list)
    average = models.FloatField(null=True)
    # Blank for former students.
    standing = models.CharField(max_length=10, choices=Standing, blank=True)
    # Left to take in the main programme once the courses in progress and registered are passed. None without rules.
    credits_missing = models.FloatField(null=True)
    # An estimate for current students, and the regular terms until then, from the coming one on.
    expected_graduation = models.CharField(max_length=ID_LENGTH, blank=True)
    terms_to_go = models.PositiveSmallIntegerField(null=True)
    # Whether a graduation is on record.
    graduated = models.BooleanField(default=False)
    # Over all of the student's programmes. Blank for someone who is further off, or has no rules.
    completion = models.CharField(max_length=10, choices=Completion, blank=True, db_index=True)
    # For someone who is short, a list of `completion.Lack`.
    lacking = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "summaries"

    def __str__(self) -> str:
        return "Summary"


class ProgrammeFigures(models.Model):
    """Counts without names. Some are of groups that are too small to show, which the reports leave out."""

    programme = models.CharField(primary_key=True, max_length=NAME_LENGTH)
    # A list of `cohorts.Cohort`, the oldest first.
    cohorts = models.JSONField(default=list)
    # By course id: the current students who have failed it and still need it, and the programme's courses that need it.
    blocking = models.JSONField(default=dict)
    unlocks = models.JSONField(default=dict)
    # By cohort that is large enough: the `students` who have not left, and the `quartiles` of their credits.
    credits = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "programme figures"

    def __str__(self) -> str:
        return self.programme
