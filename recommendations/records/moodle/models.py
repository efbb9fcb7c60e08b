from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommendations.engine.scale import GradeScale
from recommendations.records.models import Course, Student, Term
from recommendations.records.moodle.grading import Grading


class Site(models.Model):
    """The one Moodle site that grades come from, by sync or by file."""

    id_number_locked = models.BooleanField(
        "ID numbers are locked",
        default=False,
        help_text="By default students can edit their own ID number, and so claim another's record. Tick this only if "
        "“Lock value (ID number)” is “Locked” for every authentication method in use.",
    )
    pass_percent = models.FloatField(
        "percentage that passes",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(99)],
        help_text="The Moodle total that earns the pass mark. Blank: follows from the grade scale.",
    )
    words = models.JSONField(
        "meaning of scale words",
        default=dict,
        blank=True,
        help_text='A grade or a status for each word of a Moodle scale: {"Excellent": "A", "Attended": "passed"}',
    )

    class Meta:
        verbose_name = verbose_name_plural = "Moodle site"

    def __str__(self) -> str:
        return "Moodle site"

    @classmethod
    def load(cls) -> "Site":
        """The stored row, or the defaults. Saving either writes the same row."""
        return cls.objects.first() or cls(pk=1)

    def grading(self, scale: GradeScale) -> Grading:
        return Grading(scale, self.pass_percent, self.words or {})


class Activity(models.Model):
    """How a student is doing in a running Moodle course. All of it is provisional, and None means unknown."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="activity")
    course = models.ForeignKey(Course, models.CASCADE)
    term = models.ForeignKey(Term, models.CASCADE)
    # None: never opened.
    last_access = models.DateTimeField(null=True)
    # Points on the institution's scale, over the items graded so far.
    running_total = models.FloatField(null=True)
    hidden_from_student = models.BooleanField(default=True)
    missed_items = models.PositiveIntegerField(null=True)
    completed = models.BooleanField(null=True)
    course_started_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "activity"
        constraints = [models.UniqueConstraint(fields=["student", "course", "term"], name="one_activity")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"
