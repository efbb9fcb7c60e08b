from django.db import models
from django.utils import timezone

from recommendations.records.models import ID_LENGTH, Student


class Lottery(models.Model):
    """The one row that says whether lots are drawn."""

    enabled = models.BooleanField(
        "draw lots at the margin",
        default=False,
        help_text="Where more students qualify for a risk flag than a programme's capacity allows, the last flags go "
        "by lot and not by rank. As many students are flagged as before, and “Did it help?” gains a fair comparison. "
        "Urgent flags, referrals and the flags of plain rules are never left to chance. It applies from the next run.",
    )

    class Meta:
        verbose_name = "lottery"
        verbose_name_plural = "did it help, and the lottery"

    def __str__(self) -> str:
        return "Lottery"


class Lot(models.Model):
    """A student at the margin of one term's flags, and what chance decided. It is never drawn again."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="lots", db_index=False)
    term = models.CharField(max_length=ID_LENGTH)
    flagged = models.BooleanField()
    # As in `FlagEpisode`.
    came_back = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "term"], name="one_lot")]

    def __str__(self) -> str:
        return f"Lot for {self.term}"


class AdvisedSet(models.Model):
    """The last set that a student was advised before they enrolled for a term. It outlasts the runs, which are pruned."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="advised_sets", db_index=False)
    term = models.CharField(max_length=ID_LENGTH)
    course_ids = models.JSONField()
    risk = models.FloatField(null=True)
    advised_at = models.DateTimeField(default=timezone.now)
    # The rest is filled in once a later term is on record. `followed` stays None for someone who took nothing.
    followed = models.BooleanField(null=True)
    share_passed = models.FloatField(null=True)
    came_back = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "term"], name="one_advised_set")]

    def __str__(self) -> str:
        return f"Set for {self.term}"
