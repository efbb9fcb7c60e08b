import re
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Status
from recommendations.jobs.models import Job
from recommendations.records.models import GRADE_LENGTH, ID_LENGTH, NAME_LENGTH, Course, Institution, Student, Term
from recommendations.records.moodle.grading import Grading


def _between(lowest: int, highest: int) -> list[Any]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


def validate_pattern(pattern: str) -> None:
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise ValidationError(f"This is not a regular expression: {error}.") from None
    if not {"course", "term"} & set(groups):
        raise ValidationError("The pattern needs a group (?P<course>…), a group (?P<term>…), or both.")


class Site(models.Model):
    """The one Moodle site whose accounts the records name. Grades come from it, by sync or by file."""

    url = models.CharField("address", max_length=NAME_LENGTH, blank=True, help_text="https://moodle.example.edu")
    # Encrypted together with the address that it was entered for.
    sealed_token = models.TextField(blank=True, editable=False)
    concurrency = models.PositiveSmallIntegerField(
        "calls at once", default=4, validators=_between(1, 16), help_text="Each keeps one of Moodle's cores busy."
    )
    every_hours = models.PositiveSmallIntegerField(
        "sync",
        default=24,
        choices=[(24, "Daily"), *((n, f"Every {n} hours") for n in (12, 6, 3)), (1, "Hourly"), (0, "Only on demand")],
    )
    at_hour = models.PositiveSmallIntegerField(
        "starting at hour", default=2, validators=_between(0, 23), help_text="0 to 23, in Courserec's time zone."
    )
    id_number_locked = models.BooleanField(
        "ID numbers are locked",
        default=False,
        help_text="By default students can edit their own ID number, and so claim another's record. Tick this only if "
        "“Lock value (ID number)” is “Locked” for every authentication method in use, and the present values are "
        "right. An ID number then names the student with that id: in launches, syncs and downloads from Moodle alike.",
    )
    student_roles = models.CharField(
        max_length=NAME_LENGTH, default="student", help_text="Short names of Moodle roles, separated by commas."
    )
    pattern = models.CharField(
        "name pattern",
        max_length=NAME_LENGTH,
        blank=True,
        validators=[validate_pattern],
        help_text=r"A regular expression for ID numbers and short names, such as ^FB\d+_(?P&lt;course&gt;[^_]+)",
    )
    category_first = models.BooleanField(
        "trust categories over dates",
        default=False,
        help_text="For sites that keep each term's courses in a category with the term's name.",
    )
    grace_days = models.PositiveSmallIntegerField(
        "grace period in days",
        default=14,
        validators=_between(0, 365),
        help_text="A course is finished this long after its end date.",
    )
    closed_terms = models.ManyToManyField(
        Term, blank=True, related_name="+", help_text="Their courses are finished, whatever the end date."
    )
    pass_percent = models.FloatField(
        "percentage that passes",
        null=True,
        blank=True,
        validators=_between(1, 99),
        help_text="The Moodle total that earns the pass mark. Needed unless the grade scale is a share of "
        "the points, such as 0 to 100, or has the letters A to F.",
    )
    words = models.JSONField(
        "meaning of scale words",
        default=dict,
        blank=True,
        help_text='A grade or a status for each word of a Moodle scale: {"Excellent": "A", "Attended": "passed"}',
    )
    # There was no catalogue, or no calendar, so the sync makes its own from Moodle's courses.
    made_catalogue = models.BooleanField(default=False, editable=False)
    made_terms = models.BooleanField(default=False, editable=False)
    # Records have changed and no run has been asked for yet. It is stored so that a crash cannot lose it.
    unannounced = models.BooleanField(default=False, editable=False)
    synced_at = models.DateTimeField("last sync", null=True, editable=False)
    # The last sync failed, or left a course out.
    behind = models.BooleanField(default=False, editable=False)
    # Moodle turned the token down at the last attempt. Tokens expire after 30 days by default.
    token_refused = models.BooleanField(default=False, editable=False)
    # The address that the courses were read from. It may have come from the environment of a worker alone.
    synced_url = models.CharField(max_length=NAME_LENGTH, blank=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "Moodle site"

    def __str__(self) -> str:
        return "Moodle site"

    @classmethod
    def load(cls) -> "Site":
        """The stored row, or the defaults. Saving either writes the same row."""
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def stored(cls) -> "Site":
        return cls.objects.first() or cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def has_locked_id_numbers(cls) -> bool:
        return cls.objects.filter(id_number_locked=True).exists()

    def grading(self, scale: GradeScale) -> Grading:
        return Grading(scale, self.pass_percent, self.words or {})

    def needs_pass_percent(self) -> bool:
        institution = Institution.objects.first()
        return institution is not None and self.grading(institution.scale).needs_pass_percent


class MoodleCourse(models.Model):
    """A course as Moodle last listed it, what the administrator says about it, and where it maps to."""

    id = models.BigIntegerField("Moodle id", primary_key=True)
    short_name = models.CharField(max_length=NAME_LENGTH)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    # None: not asked yet. A read-only token finds it in grade reports alone.
    id_number = models.CharField("ID number", max_length=NAME_LENGTH, null=True)  # noqa: DJ001
    # Innermost first.
    categories = models.JSONField(default=list)
    starts_at = models.DateTimeField("start", null=True)
    ends_at = models.DateTimeField("end", null=True)
    credits = models.FloatField(null=True)
    visible = models.BooleanField(default=True)
    shows_grades = models.BooleanField(default=False)
    tracks_completion = models.BooleanField(default=False)
    separate_groups = models.BooleanField(default=False)
    has_items = models.BooleanField(default=False)
    listed = models.BooleanField("still in Moodle", default=True)

    chosen_course = models.ForeignKey(
        Course, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name="use this course"
    )
    chosen_term = models.ForeignKey(
        Term, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name="use this term"
    )
    ignored = models.BooleanField(default=False, help_text="The next sync removes what came from this course.")
    maximum = models.FloatField(
        "maximum points",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01)],
        help_text="Needed only where a teacher has switched off the columns of the user report.",
    )

    # These are not foreign keys, because a preview names courses and terms that do not exist until a sync makes them.
    course_code = models.CharField("catalogue course", max_length=ID_LENGTH, blank=True)
    term_name = models.CharField("term", max_length=ID_LENGTH, blank=True)
    reason = models.CharField("why", max_length=NAME_LENGTH, blank=True)
    # Where its names and dates point now, if it has supplied results for another course or term.
    proposed_course = models.CharField(max_length=ID_LENGTH, blank=True, editable=False)
    proposed_term = models.CharField(max_length=ID_LENGTH, blank=True, editable=False)
    proposal_confirmed = models.BooleanField(default=False, editable=False)

    TO_CONFIRM = ~models.Q(proposed_course="") & models.Q(proposal_confirmed=False, listed=True)

    class Meta:
        verbose_name = "course mapping"
        ordering = [models.F("starts_at").desc(nulls_last=True), "short_name"]

    def __str__(self) -> str:
        return self.short_name

    @property
    def mapped(self) -> bool:
        return bool(self.course_code and self.term_name)


class LastRead(models.Model):
    """The last time that a catalogue course was read for a term, from one Moodle course or several."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    term = models.ForeignKey(Term, models.CASCADE, related_name="+")
    # Each Moodle course's id with its start, which tells a course that is reused from one that is mapped anew.
    sources = models.JSONField(default=dict)
    ends_at = models.DateTimeField(null=True)
    read_at = models.DateTimeField()
    completion_read_at = models.DateTimeField(null=True)
    notes = models.JSONField(default=list)
    # The running totals from before the first sync have been stored.
    past_is_rebuilt = models.BooleanField(default=False)
    final = models.BooleanField(default=False)
    # The rest tells `rereading` when a finished course has a reason to be read again.
    role_too_narrow = models.BooleanField(default=False)
    fingerprint = models.CharField(max_length=64, blank=True)
    recheck_at = models.DateTimeField(null=True)
    settled_records = models.PositiveIntegerField(default=0)
    unlinked_keys = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "term"], name="one_reading")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"

    @property
    def has_ended(self) -> bool:
        return self.final or (self.ends_at is not None and self.ends_at < timezone.now())


class DoubtfulResult(models.Model):
    """A finished course whose total in Moodle may not be the student's result, and what the registrar decided."""

    class Decision(models.TextChoices):
        ACCEPT = "accept", "Accept the total"
        FAILED = Status.FAILED.value, "Failed"
        ABSENT = Status.ABSENT.value, "Absent"
        UNKNOWN = Status.UNKNOWN.value, "Leave unknown"

    student = models.ForeignKey(Student, models.CASCADE, related_name="+")
    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    term = models.ForeignKey(Term, models.CASCADE, related_name="+")
    reason = models.TextField("why it is doubtful")
    # What Moodle's total would give as it stands.
    grade = models.CharField(max_length=GRADE_LENGTH, blank=True)
    status = models.CharField(max_length=12)
    decision = models.CharField(max_length=12, choices=Decision, blank=True)
    decided_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "course", "student"], name="one_doubtful_result")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"


class Account(models.Model):
    """Whose records a Moodle user's results went to, so that they can be taken back if that link was wrong."""

    id = models.BigIntegerField("Moodle user id", primary_key=True)
    student = models.ForeignKey(Student, models.CASCADE, related_name="moodle_accounts")
    username = models.CharField(max_length=NAME_LENGTH, blank=True)
    # As Moodle shows it. Teachers know their students by this name.
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    # What was moved to `student` from the student whom a sync had added for this user. See `merging`.
    merge = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Moodle user {self.id}"


class Sync(Job):
    class Kind(models.TextChoices):
        USUAL = "usual", "Sync"
        FULL = "full", "Sync with finished courses"
        PREVIEW = "preview", "Mapping preview"

    work = "recommendations.records.moodle.syncing.perform"
    work_after_failure = "recommendations.records.moodle.syncing.mark_behind"

    site = models.ForeignKey(Site, models.CASCADE, editable=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.USUAL)
    partial = models.BooleanField(default=False, editable=False)
    summary = models.TextField(blank=True, editable=False)
    # Both hold one entry on each line. A problem is a course that could not be read.
    problems = models.TextField(blank=True, editable=False)
    notes = models.TextField(blank=True, editable=False)

    # A command sets this to print each new stage, and each further twentieth of the work.
    watcher: Callable[[str], object] | None = None

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["site"], condition=models.Q(state__in=Job.ACTIVE), name="one_active_sync")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def report(self, stage: str, progress: float) -> None:
        step, last = (stage.split(":")[0], int(20 * progress)), (self.stage.split(":")[0], int(20 * self.progress))
        super().report(stage, progress)
        if self.watcher and step != last:
            self.watcher(stage)


class Activity(models.Model):
    """How a student is doing in a running Moodle course. All of it is provisional, and None means unknown."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="activity")
    course = models.ForeignKey(Course, models.CASCADE)
    term = models.ForeignKey(Term, models.CASCADE)
    # None: never opened.
    last_access = models.DateTimeField(null=True)
    # False where the site hides "Last access" from the token, so that `last_access` says nothing.
    last_access_known = models.BooleanField(default=True)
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


class Teaching(models.Model):
    """Says that a Moodle user teaches this student in a running course. It ends with the student's activity there."""

    activity = models.ForeignKey(Activity, models.CASCADE, related_name="+")
    # The student's own account.
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    teacher_user_id = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Teaching {self.pk}"

    @property
    def student_name(self) -> str:
        return self.account.name or str(self.account)

    @property
    def course_title(self) -> str:
        return self.activity.course.title or self.activity.course_id
