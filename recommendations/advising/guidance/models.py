"""What students and advisors have said about the advice. It is people's work, so no import or run removes it."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Course, Student


class Choice(models.Model):
    """A student's decision on one course. A dismissal holds until it is undone, and the others for `term`.

    A course can have a pin or swap and a later refusal. The refusal holds, and undoing it restores the earlier choice.
    """

    class Kind(models.TextChoices):
        # It keeps its place in the set.
        PINNED = "pinned"
        # It comes on top of the set.
        ADDED = "added"
        # It has the place of `instead_of`.
        SWAPPED = "swapped"
        POSTPONED = "postponed"
        DISMISSED = "dismissed"

    REFUSALS = (Kind.POSTPONED, Kind.DISMISSED)

    student = models.ForeignKey(Student, models.PROTECT, related_name="course_choices")
    course = models.ForeignKey(Course, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    instead_of = models.ForeignKey(Course, models.PROTECT, null=True, blank=True, related_name="+")
    term = models.CharField(max_length=ID_LENGTH, blank=True)
    made_at = models.DateTimeField(default=timezone.now)
    # What it did to a plan that did not follow the suggestion, for undoing it: course ids under "joined" and "left".
    plan_change = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "course", "kind"], name="one_choice_of_a_kind")]

    def __str__(self) -> str:
        return f"{self.course_id}: {self.kind}"

    @property
    def refused_id(self) -> str | None:
        """The course that this choice keeps out of the set."""
        return self.course_id if self.kind in self.REFUSALS else self.instead_of_id


class Steering(models.Model):
    """What matters to a student."""

    student = models.OneToOneField(Student, models.PROTECT, primary_key=True, related_name="steering")
    # Interest, timing and grade, each from 0 to 100. Empty: the institution's.
    weights = models.JSONField(default=list, blank=True)
    departments = models.JSONField(default=list, blank=True)
    # A `Load` of the engine.
    load = models.CharField(max_length=10, default="usual")

    def __str__(self) -> str:
        return "Steering"


class WeekPreferences(models.Model):
    """When a student can attend, and which sections they want."""

    student = models.OneToOneField(Student, models.PROTECT, primary_key=True, related_name="week_preferences")
    # Each has a weekday (0 for Monday), and a start and an end in minutes after midnight.
    blocked_hours = models.JSONField(default=list, blank=True)
    # A `DayPart` of the engine. Blank: the hours that the student has attended before.
    day_part = models.CharField(max_length=10, blank=True)
    fewer_days = models.BooleanField(default=False)
    # Each has a course id, a kind of section and a section's name. They hold for `term` only.
    pinned_sections = models.JSONField(default=list, blank=True)
    term = models.CharField(max_length=ID_LENGTH, blank=True)

    def __str__(self) -> str:
        return "Week preferences"


class Expectation(models.Model):
    """A student's word on a course that they are taking. `term` is the one that was being advised."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="expectations")
    course = models.ForeignKey(Course, models.PROTECT, related_name="+")
    term = models.CharField(max_length=ID_LENGTH)
    expects_to_pass = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "course", "term"], name="one_expectation")]

    def __str__(self) -> str:
        return f"Expectation for {self.course_id}"


class LastSeen(models.Model):
    """What a student has taken note of, so that their page can point out what is new."""

    student = models.OneToOneField(Student, models.PROTECT, primary_key=True, related_name="last_seen")
    term = models.CharField(max_length=ID_LENGTH, blank=True)
    suggestion = models.JSONField(default=list, blank=True)
    # A digest of the student's own choices at the time. What they change themselves is no news to them.
    choices_digest = models.CharField(max_length=64, blank=True)
    # A digest of each other thing that the suggestion came from, to tell what a later change is due to.
    source_digests = models.JSONField(default=dict, blank=True)
    news_read_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return "Last seen"


class AdvisorChoice(models.Model):
    """An advisor's recommendation or exclusion of one course.

    An exclusion holds for `term`. Either kind lapses after `LIFETIME`, as its reasons are out of date by then.
    """

    LIFETIME = timedelta(days=365)

    class Kind(models.TextChoices):
        RECOMMENDED = "recommended"
        EXCLUDED = "excluded"

    student = models.ForeignKey(Student, models.PROTECT, related_name="advisor_choices")
    course = models.ForeignKey(Course, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind)
    reason = models.TextField(help_text="The student sees this.")
    # The term that was being advised. Blank if no advice had been published.
    term = models.CharField(max_length=ID_LENGTH, blank=True)
    given_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "course"], name="one_advisor_choice")]

    def __str__(self) -> str:
        return f"{self.course_id}: {self.kind}"

    def holds_in(self, term: str) -> bool:
        is_recent = self.given_at > timezone.now() - self.LIFETIME
        return is_recent and (self.kind == self.Kind.RECOMMENDED or self.term in ("", term))


class Question(models.Model):
    student = models.ForeignKey(Student, models.PROTECT, related_name="questions")
    course = models.ForeignKey(Course, models.PROTECT, null=True, blank=True, related_name="+")
    text = models.TextField()
    asked_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(blank=True)
    answered_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-asked_at", "-pk"]
        indexes = [models.Index(fields=["asked_at"], condition=models.Q(answered_at=None), name="unanswered_question")]

    def __str__(self) -> str:
        return f"Question {self.pk}"


class Feedback(models.Model):
    """A student's opinion of one recommendation. A later one for the same term replaces it."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="feedback")
    course = models.ForeignKey(Course, models.PROTECT, related_name="+")
    term = models.CharField(max_length=ID_LENGTH)
    helpful = models.BooleanField()
    comment = models.TextField(blank=True)
    # The sentences that the student was given, which a later run may change.
    reasons = models.TextField("reasons shown", blank=True)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "feedback"
        constraints = [models.UniqueConstraint(fields=["student", "course", "term"], name="one_feedback")]

    def __str__(self) -> str:
        return f"Feedback on {self.course_id}"
