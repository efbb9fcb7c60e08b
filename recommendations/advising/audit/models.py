from django.db import models
from django.utils import timezone


class Entry(models.Model):
    """One look at students' records. It holds nobody's name or id, and the database refuses to change it."""

    class Role(models.TextChoices):
        ADVISOR = "advisor"
        STUDENT = "student"
        TEACHER = "teacher"
        STAFF = "staff"
        TOKEN = "token", "API token"

    at = models.DateTimeField("time", default=timezone.now, db_index=True)
    role = models.CharField(max_length=10, choices=Role)
    # The number of a launched person or of a Django user, or a token's name. Names are looked up when shown.
    actor = models.CharField(max_length=255)
    # The keyed hash of a launched person's Moodle user id, which still answers "was it them?" once they are removed.
    actor_hash = models.CharField(max_length=64, blank=True)
    action = models.CharField(max_length=200)
    student_count = models.PositiveIntegerField("students")
    # Keyed hashes between spaces. One row per export, however long, keeps the log cheap to write.
    students = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        default_permissions = ["view"]
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Entry {self.pk}"
