from django.db import models

from recommendations.jobs.models import Job


class PendingChange(Job):
    """It is stored in the transaction of the change itself, so a process that dies after the commit loses nothing."""

    class Source(models.TextChoices):
        IMPORT = "import"
        SYNC = "sync"
        EDIT = "edit"
        # A sync has finished, and has brought students' activity up to date whether or not any record changed.
        MOODLE_ACTIVITY = "activity"

    work = "recommendations.workflow.after_records_changed"

    source = models.CharField(max_length=10, choices=Source)
    # Null where anyone's records may have changed.
    student_ids = models.JSONField(null=True)
    # Those with new running totals, which matter to advice but not to screening. Null where anyone may have some.
    new_totals_of = models.JSONField(null=True, default=list)
    # Something changed that is not one student's own, such as a course or a term.
    catalogue = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Pending change {self.pk}"

    @property
    def students_to_advise(self) -> set[str] | None:
        """None for everyone."""
        if self.student_ids is None or self.new_totals_of is None:
            return None
        return {*self.student_ids, *self.new_totals_of}
