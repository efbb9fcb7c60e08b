import json
from contextlib import AbstractContextManager
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from recommendations.engine.options import METHODS, Options
from recommendations.jobs.models import Job
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Student
from recommendations.runs.locks import one_at_a_time

_METHODS = [(method, method) for method in METHODS]
_SHARE = [MinValueValidator(0), MaxValueValidator(1)]


class EngineSettings(models.Model):
    """The choices that an institution makes and a programme can override. Blank means no choice."""

    method = models.CharField(max_length=20, choices=_METHODS, blank=True)
    interest_weight = models.FloatField(null=True, blank=True, validators=_SHARE)
    timing_weight = models.FloatField(null=True, blank=True, validators=_SHARE)
    grade_weight = models.FloatField(null=True, blank=True, validators=_SHARE)
    max_credits = models.FloatField("most credits in a set", null=True, blank=True, validators=[MinValueValidator(1)])
    flag_share = models.FloatField(
        "flag capacity",
        null=True,
        blank=True,
        validators=_SHARE,
        help_text="The largest share of a programme's students that the risk model may flag, from 0 to 1.",
    )
    risk = models.BooleanField(
        "estimate dropout risk", default=True, help_text="Switching it off hides all risk figures at once."
    )

    class Meta:
        abstract = True

    @property
    def weights(self) -> list[float]:
        return [w for w in (self.interest_weight, self.timing_weight, self.grade_weight) if w is not None]

    def clean(self) -> None:
        if self.weights and (len(self.weights) < 3 or abs(sum(self.weights) - 1) > 1e-6):
            raise ValidationError("Give all three weights, adding up to 1, or none.")

    def choices(self) -> dict[str, object]:
        """The fields of the engine's `Options` that are set here."""
        values = {
            "method": self.method or None,
            "weights": self.weights or None,
            "max_credits": self.max_credits,
            "flag_share": self.flag_share,
            "risk": None if self.risk else False,
        }
        return {name: value for name, value in values.items() if value is not None}


class Settings(EngineSettings):
    """The institution's one row."""

    show_grades = models.BooleanField(
        "let students ask for expected grades", default=True, help_text="They are never shown unasked."
    )
    run_after_changes = models.BooleanField(
        default=True,
        help_text="Start a run after each sync that changes records and, once there is a first run, after each such import.",
    )
    daily_at = models.TimeField("daily run at", null=True, blank=True, help_text="Blank: no scheduled run.")
    hold_above = models.FloatField(
        "hold for review above",
        null=True,
        blank=True,
        default=0.4,
        validators=_SHARE,
        help_text="The share of the advice, or of the flags, that may change with no change in the input to explain it. "
        "Blank: never hold a run.",
    )
    keep_runs = models.PositiveSmallIntegerField(
        "earlier runs to keep",
        default=5,
        validators=[MinValueValidator(1)],
        help_text="Those that can be rolled back to.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "advice settings"

    def __str__(self) -> str:
        return "Advice settings"

    @classmethod
    def get(cls) -> "Settings":
        return cls.objects.first() or cls()

    @classmethod
    def stored_options(cls) -> dict[str, Any]:
        """Today's options as a run holds them, so that the two can be compared."""
        return json.loads(json.dumps(cls.get().options().as_json()))

    def options(self) -> Options:
        programmes = {row.programme: row.choices() for row in ProgrammeSettings.objects.all()}
        return Options.from_json(Options().as_json() | self.choices() | {"programmes": programmes})


class ProgrammeSettings(EngineSettings):
    programme = models.CharField(max_length=NAME_LENGTH, unique=True)

    class Meta:
        verbose_name_plural = "programme settings"

    def __str__(self) -> str:
        return self.programme


class Run(models.Model):
    """One computation of everyone's advice. Pages read the one that is published."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        HELD = "held", "Held for review"
        PUBLISHED = "published"
        # Complete, but not the published one.
        KEPT = "kept", "Earlier"
        PRUNED = "pruned"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)
    # These have their advice stored, and can be published.
    WHOLE = (State.HELD, State.PUBLISHED, State.KEPT)

    term = models.CharField(
        max_length=ID_LENGTH,
        blank=True,
        help_text="Blank: the regular term after the one that most records have reached.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    started_by = models.CharField(max_length=NAME_LENGTH)
    # Performed by the command that made it, so no worker is sent its steps.
    local = models.BooleanField(default=False)
    # Started by a change or the schedule. It keeps to the published term until the records are ready for the next.
    automatic = models.BooleanField(default=False)
    retrain = models.BooleanField(
        "train the models afresh",
        default=False,
        help_text="Otherwise they are trained only if the records, the catalogue or the settings have moved on.",
    )
    options = models.JSONField(default=dict)
    # The settings that were rolled back from. Automatic runs do not use them.
    rejected_options = models.JSONField(null=True)
    model_version = models.CharField(max_length=200, blank=True)
    fingerprint = models.CharField("input fingerprint", max_length=64, blank=True)
    catalogue_fingerprint = models.CharField(max_length=64, blank=True)
    # Blank where the run kept the models of the run before.
    why_trained = models.CharField(max_length=200, blank=True)
    card = models.JSONField(default=dict)
    messages = models.JSONField(default=list)
    comparison = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    student_count = models.PositiveIntegerField("students", null=True)
    flagged_count = models.PositiveIntegerField("flagged", null=True)
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField("records read at", null=True)
    # When the records were read that its models were trained on. Runs that share their models share this time.
    trained_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    published_at = models.DateTimeField(null=True)

    class Meta:
        permissions = [("publish_run", "Can publish or roll back to a run")]
        constraints = [
            models.UniqueConstraint(fields=["state"], condition=models.Q(state="published"), name="one_published_run")
        ]

    def __str__(self) -> str:
        return f"Run {self.pk} for {self.term or 'the next term'}"

    @property
    def why_held(self) -> str:
        if self.comparison.get("method_changed"):
            return "It uses another method than the published run."
        return self.comparison.get("term_doubt") or "It changes more than its input explains."

    def has_models(self) -> bool:
        return self.artifacts.filter(name__startswith=Artifact.MODEL).exists()


class Step(Job):
    """A part of a run that any worker can take."""

    class Kind(models.TextChoices):
        READ = "read", "Reading the records"
        TRAIN = "train", "Training"
        ADVISE = "advise", "Advising"
        SEATS = "seats", "Sharing out the seats"
        FINISH = "finish", "Publishing"

    work = "recommendations.runs.steps.perform"
    work_after_failure = "recommendations.runs.lifecycle.stop_after_failure"

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    kind = models.CharField(max_length=10, choices=Kind)
    # The part to train, the round of sharing out the seats, or the round and the block to advise, such as "0/12".
    name = models.CharField(max_length=50, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "kind", "name"], name="one_step")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.name}".strip()

    def failing(self) -> AbstractContextManager:
        return one_at_a_time()


class Rescore(Job):
    """One student's advice brought up to date with the published run's models, after their own records changed."""

    work = "recommendations.runs.rescoring.perform"
    queue = "short"

    student = models.ForeignKey(Student, models.CASCADE, related_name="rescores")

    def __str__(self) -> str:
        return f"Rescore {self.pk}"


class Artifact(models.Model):
    """Bytes that a run's steps pass to each other. Those that hold students' records are dropped when the run ends."""

    INPUT = "input/"
    MODEL = "model/"
    TRAINING_INPUT = "training input"
    COURSE_FINGERPRINTS = "course fingerprints"
    TERM_DOUBT = "term doubt"
    UPTAKE = "uptake"
    SEATS = "seats"
    SEAT_ROUND = "seat round"
    NAMING_STUDENTS = models.Q(name__startswith=INPUT) | models.Q(name=SEAT_ROUND)
    # All that training leaves behind.
    TRAINED = models.Q(name__startswith=MODEL) | models.Q(name=TRAINING_INPUT)

    run = models.ForeignKey(Run, models.CASCADE, related_name="artifacts")
    name = models.CharField(max_length=100)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_artifact")]

    def __str__(self) -> str:
        return self.name


class StudentAdvice(models.Model):
    """One student's part of `Advice.students` and `Advice.courses`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="advice", db_index=False)
    student = models.ForeignKey(Student, models.CASCADE, related_name="advice")
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    semester = models.IntegerField()
    course_set = models.JSONField(default=list)
    # See `content.py`. No query looks into it.
    content = models.BinaryField()
    # A fingerprint of the student's own rows, by which the next run tells whether they have changed.
    fingerprint = models.BigIntegerField(default=0)
    # For the demand forecast: see `engine/demand/packing.py`.
    take_chances = models.BinaryField(default=bytes)
    # The ids of the courses that the student needs in this term: see `demand.needs_by_student`.
    needs = models.JSONField(default=list)
    # By course id, the student's priority for a seat in each course of the set. Empty in a term without sections.
    seat_priorities = models.JSONField(default=dict)
    # The same for the courses that the set would hold, had their seats not gone to others.
    waiting_priorities = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "student advice"
        constraints = [models.UniqueConstraint(fields=["run", "student"], name="one_advice")]

    def __str__(self) -> str:
        return f"Advice in run {self.run_id}"


class StudentRisk(models.Model):
    """One row of `Advice.risk`. Read it through `published.risks`, which honours the off switches."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="risks", db_index=False)
    student = models.ForeignKey(Student, models.CASCADE, related_name="risks")
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    risk = models.FloatField()
    flagged = models.BooleanField()
    reasons = models.JSONField(default=list)
    risk_if_passed = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "student"], name="one_risk")]

    def __str__(self) -> str:
        return f"Risk in run {self.run_id}"


class Forecast(models.Model):
    """A course's expected enrolment, with an 80% interval."""

    course_id = models.CharField(max_length=ID_LENGTH)
    expected = models.FloatField()
    low = models.PositiveIntegerField()
    high = models.PositiveIntegerField()

    class Meta:
        abstract = True


class CourseDemand(Forecast):
    """A run's forecast for one course."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="demand", db_index=False)
    # For each programme: its part of `expected`, and how many of its students have the course among their `needs`.
    by_programme = models.JSONField(default=dict)
    needed_by = models.JSONField(default=dict)

    class Meta:
        verbose_name = verbose_name_plural = "course demand"
        constraints = [models.UniqueConstraint(fields=["run", "course_id"], name="one_demand")]

    def __str__(self) -> str:
        return f"Demand for {self.course_id} in run {self.run_id}"


class CoursePair(models.Model):
    """Two courses that a timetable should keep apart: see `engine/demand/pairs.py`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pairs")
    # Blank for the whole institution.
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    first = models.CharField(max_length=ID_LENGTH)
    second = models.CharField(max_length=ID_LENGTH)
    needed_by = models.PositiveIntegerField()
    expected = models.FloatField()

    def __str__(self) -> str:
        return f"{self.first} and {self.second}"


class FirstForecast(Forecast):
    """The first forecast that was published for a term. Later ones know registrations, and would flatter the record."""

    term = models.CharField(max_length=ID_LENGTH)
    made_at = models.DateTimeField()
    # None until the term has begun.
    enrolled = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "course_id"], name="one_first_forecast")]

    def __str__(self) -> str:
        return f"Forecast for {self.course_id} in {self.term}"
