from django.db import models

from recommendations.records.models import Course, Student, Term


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
