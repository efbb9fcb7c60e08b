from django.db import models


class Usage(models.Model):
    """How much one caller has asked for in the minute that began at `since`, in Unix time."""

    caller = models.CharField(primary_key=True, max_length=30)
    since = models.BigIntegerField()
    spent = models.IntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.caller
