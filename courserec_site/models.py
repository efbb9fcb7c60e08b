from django.db import models


class Heartbeat(models.Model):
    """When a worker, or the scheduler, was last heard from."""

    SCHEDULER = "scheduler"

    name = models.CharField(primary_key=True, max_length=255)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
