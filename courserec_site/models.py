from django.db import models


class Heartbeat(models.Model):
    """When a worker, or the scheduler, was last heard from. A worker has a row for each queue, whose name comes first."""

    SCHEDULER = "scheduler"

    name = models.CharField(primary_key=True, max_length=255)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
