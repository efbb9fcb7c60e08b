"""The records format as tables. The institution's own ids are the primary keys."""

import uuid
from collections.abc import Iterable
from enum import StrEnum

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Outcome, Status, WaiverKind
from recommendations.records.files.limits import GRADE_LENGTH, ID_LENGTH, NAME_LENGTH
from recommendations.records.files.words import Entry


def _choices(words: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(word.value, word.value.replace("_", " ").capitalize()) for word in words]


class Institution(models.Model):
    """The one row that `institution.toml` fills."""

    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    best = models.FloatField("best grade")
    worst = models.FloatField("worst grade")
    passing = models.FloatField("pass mark")
    letters = models.JSONField(default=dict, blank=True, help_text='Letter grades as numbers: {"A": 4, "B": 3}')
    max_attempts = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Per course. Blank: no limit.")
    max_credits = models.FloatField(null=True, blank=True, help_text="Per term. Blank: follows from real loads.")
    encoding = models.CharField(
        max_length=40,
        blank=True,
        help_text="Of files that are not Unicode, such as windows-1252. Blank: it is guessed.",
    )
    # Changes with the catalogue, so that each process knows when its compiled copy is out of date.
    revision = models.UUIDField(default=uuid.uuid4, editable=False)
    changed_at = models.DateTimeField("date of the data", default=timezone.now, editable=False)

    class Meta:
        verbose_name_plural = "institution"

    def __str__(self) -> str:
        return self.name or "The institution"

    @property
    def scale(self) -> GradeScale:
        return GradeScale(self.best, self.worst, self.passing, self.letters)


class Mapping(models.Model):
    """One of the institution's own words, and what it means in the records format."""

    class Kind(models.TextChoices):
        COLUMN = "columns", "Column name"
        MARK = "marks", "Grade mark"
        STATUS = "statuses", "Status word"
        OUTCOME = "outcomes", "Outcome word"
        TABLE = "tables", "File or sheet name"

    kind = models.CharField(max_length=10, choices=Kind)
    theirs = models.CharField(
        "your word", max_length=NAME_LENGTH, help_text="As your files write it, in any letter case."
    )
    ours = models.CharField("meaning", max_length=NAME_LENGTH)
    table = models.CharField("only in table", max_length=20, blank=True, help_text="For a column name. Blank: in all.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "table", "theirs"], name="one_mapping")]

    def __str__(self) -> str:
        return f"{self.theirs} means {self.ours}"

    @property
    def entry(self) -> Entry:
        return Entry(self.kind, self.theirs, self.ours, self.table)


class Term(models.Model):
    name = models.CharField(primary_key=True, max_length=ID_LENGTH)
    starts_on = models.DateField(null=True, blank=True)
    regular = models.BooleanField(null=True, blank=True, help_text="No for a summer or winter session.")

    def __str__(self) -> str:
        return self.name


class Course(models.Model):
    course_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    department = models.CharField(max_length=NAME_LENGTH, blank=True)
    credits = models.FloatField(null=True, blank=True)
    description = models.TextField(blank=True)
    prerequisites = models.TextField(blank=True, help_text="For example: (MAT1 OR MAT1B) AND 60 credits")
    corequisites = models.TextField(blank=True)
    equivalents = models.TextField(blank=True, help_text="What stands in for this course.")

    def __str__(self) -> str:
        return f"{self.course_id} {self.title}".strip()


class Offering(models.Model):
    term = models.ForeignKey(Term, models.PROTECT)
    course = models.ForeignKey(Course, models.PROTECT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "course"], name="one_offering")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"


class CurriculumEntry(models.Model):
    programme = models.CharField(max_length=NAME_LENGTH)
    from_term = models.CharField(max_length=ID_LENGTH, blank=True)
    group = models.CharField(max_length=NAME_LENGTH)
    course = models.ForeignKey(Course, models.PROTECT)
    semester = models.PositiveSmallIntegerField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "curriculum"
        constraints = [
            models.UniqueConstraint(fields=["programme", "from_term", "group", "course"], name="one_curriculum_entry")
        ]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.programme}"


class Requirement(models.Model):
    programme = models.CharField(max_length=NAME_LENGTH)
    from_term = models.CharField(max_length=ID_LENGTH, blank=True)
    group = models.CharField(max_length=NAME_LENGTH)
    credits = models.FloatField(null=True, blank=True, help_text="Blank: every course of the group.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["programme", "from_term", "group"], name="one_requirement")]

    def __str__(self) -> str:
        return f"{self.group} in {self.programme}"


class Student(models.Model):
    student_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    programme = models.CharField(max_length=NAME_LENGTH, blank=True, db_index=True)
    start_term = models.CharField(max_length=ID_LENGTH, blank=True)
    outcome = models.CharField(max_length=10, blank=True, choices=_choices(Outcome))
    outcome_term = models.CharField(max_length=ID_LENGTH, blank=True)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    email = models.CharField(max_length=NAME_LENGTH, blank=True)
    moodle_user_id = models.CharField(max_length=ID_LENGTH, blank=True, db_index=True)
    username = models.CharField(max_length=NAME_LENGTH, blank=True, db_index=True)
    audit = models.JSONField(default=dict, blank=True, help_text="The audit_ columns, for the fairness report alone.")
    # The student's own choices: no import undoes them.
    no_risk = models.BooleanField("opted out of risk scoring", default=False, db_default=False)
    no_training = models.BooleanField("opted out of training", default=False, db_default=False)

    class Meta:
        indexes = [
            # Launches are matched by it.
            models.Index(Lower("username"), name="student_username_lower"),
            # Every query about risk lists these few.
            models.Index(fields=["student_id"], condition=models.Q(no_risk=True), name="student_no_risk"),
        ]

    def __str__(self) -> str:
        return self.student_id


class ProgrammeEnrolment(models.Model):
    student = models.ForeignKey(Student, models.CASCADE, related_name="enrolments")
    programme = models.CharField(max_length=NAME_LENGTH, db_index=True)
    from_term = models.CharField(max_length=ID_LENGTH)
    until_term = models.CharField(max_length=ID_LENGTH, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "programme", "from_term"], name="one_enrolment")]

    def __str__(self) -> str:
        return f"{self.programme} from {self.from_term}"


class Record(models.Model):
    """One attempt at a course. The database does not check its references: that would triple a bulk import's time."""

    class Source(models.TextChoices):
        REGISTRAR = "registrar"
        MOODLE = "moodle"

    student = models.ForeignKey(Student, models.CASCADE, related_name="records", db_constraint=False, db_index=False)
    term = models.ForeignKey(Term, models.PROTECT, db_constraint=False, db_index=False)
    course = models.ForeignKey(Course, models.PROTECT, db_constraint=False, db_index=False)
    grade = models.CharField(max_length=GRADE_LENGTH, blank=True)
    status = models.CharField(max_length=12, choices=_choices(Status))
    source = models.CharField(max_length=10, choices=Source, default=Source.REGISTRAR, db_default=Source.REGISTRAR)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "term", "course"], name="one_record")]
        indexes = [models.Index(fields=["term", "course"], name="record_term_course")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"


class Advisor(models.Model):
    moodle_user_id = models.CharField(max_length=ID_LENGTH, unique=True)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    email = models.EmailField(blank=True)

    def __str__(self) -> str:
        return self.name or f"Moodle user {self.moodle_user_id}"


class Appointment(models.Model):
    """What makes someone an advisor: of a whole programme, or of one student."""

    advisor = models.ForeignKey(Advisor, models.CASCADE, related_name="appointments")
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    student = models.ForeignKey(Student, models.CASCADE, null=True, blank=True, related_name="appointments")
    # Only an appointment that came from a file can be removed by one.
    imported = models.BooleanField("from a file", default=False, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(programme="", student__isnull=False)
                | ~models.Q(programme="") & models.Q(student=None),
                name="programme_or_student",
                violation_error_message="Give either a programme or a student.",
            ),
            models.UniqueConstraint(fields=["advisor", "student"], name="one_student_appointment"),
            models.UniqueConstraint(
                fields=["advisor", "programme"], condition=models.Q(student=None), name="one_programme_appointment"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.advisor} for {self.programme or 'one student'}"


class Waiver(models.Model):
    """An exception that staff made for one student. No import removes it."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="waivers")
    course = models.ForeignKey(Course, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=15, choices=_choices(WaiverKind))
    replaces = models.ForeignKey(Course, models.PROTECT, null=True, blank=True, related_name="+")
    reason = models.TextField(blank=True, help_text="The student sees this.")
    granted_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    granted_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "course", "kind"], name="one_waiver")]

    def __str__(self) -> str:
        return f"{self.course_id}: {self.get_kind_display()}"


class Erased(models.Model):
    """The pseudonym of an identifier whose owner was erased. Imports and syncs pass over such people."""

    pseudonym = models.CharField(primary_key=True, max_length=64)

    class Meta:
        verbose_name_plural = "erased people"

    def __str__(self) -> str:
        return self.pseudonym
