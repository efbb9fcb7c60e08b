"""The records format as tables. The institution's own ids are the primary keys."""

import uuid
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, ClassVar, cast

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from recommendations.engine.averages import ATTEMPTS
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import ENGINE_TABLES
from recommendations.engine.vocabulary import Outcome, ProgrammeKind, Status, WaiverKind
from recommendations.records.files.limits import GRADE_LENGTH, ID_LENGTH, NAME_LENGTH
from recommendations.records.files.settings import DEFAULT_SETTINGS
from recommendations.records.files.words import Entry


def _choices(words: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(word.value, word.value.replace("_", " ").capitalize()) for word in words]


class TableModel(models.Model):
    """Stores one table of `engine.schema`, with a field for each of its columns."""

    table_name: ClassVar[str]
    # The fields whose names differ from their columns'.
    renamed_columns: ClassVar[dict[str, str]] = {}

    class Meta:
        abstract = True

    @classmethod
    def field_of(cls, column: str) -> models.Field:
        return cast(models.Field, cls._meta.get_field(cls.renamed_columns.get(column, column)))


class Source(models.TextChoices):
    REGISTRAR = "registrar"
    MOODLE = "moodle"


class Institution(models.Model):
    """The one row that `institution.toml` fills."""

    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    best = models.FloatField("best grade")
    worst = models.FloatField("worst grade")
    passing = models.FloatField("pass mark")
    letters = models.JSONField(default=dict, blank=True, help_text='Letter grades as numbers: {"A": 4, "B": 3}')
    max_attempts = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Per course. Blank: no limit.")
    max_credits = models.FloatField(null=True, blank=True, help_text="Per term. Blank: follows from real loads.")
    barred_after_last_attempt = models.BooleanField(
        default=False, help_text="Failing the last attempt at any course ends a student's studies."
    )
    transfers_meet_minimum = models.BooleanField(
        "transfers meet a minimum grade", default=True, help_text="In prerequisites and degree rules."
    )
    average_attempts = models.CharField(
        "attempts that count",
        max_length=10,
        choices=[(word, word.capitalize()) for word in ATTEMPTS],
        default="all",
        blank=True,
        help_text="Of each course: all attempts, the latest, the best, or only those that were passed.",
    )
    average_weighted = models.BooleanField("weighted by credits", default=True)
    probation_below = models.FloatField(
        null=True, blank=True, help_text="A student with a worse average is on probation. Blank: nobody is."
    )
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
    def settings(self) -> dict[str, Any]:
        """The fields that `institution.toml` can state."""
        return {name: getattr(self, name) for name in DEFAULT_SETTINGS}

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


class Term(TableModel):
    table_name, renamed_columns = "terms", {"term": "name"}

    name = models.CharField(primary_key=True, max_length=ID_LENGTH)
    starts_on = models.DateField(null=True, blank=True)
    regular = models.BooleanField(null=True, blank=True, help_text="No for a summer or winter session.")

    def __str__(self) -> str:
        return self.name


class Course(TableModel):
    table_name = "courses"

    course_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    department = models.CharField(max_length=NAME_LENGTH, blank=True)
    level = models.FloatField(null=True, blank=True, help_text="For degree rules. Blank: it follows from the id.")
    tags = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="For degree rules, separated by commas.")
    credits = models.FloatField(null=True, blank=True)
    max_credits = models.FloatField(null=True, blank=True, help_text="Only where the credits vary.")
    repeat_credits = models.FloatField(
        null=True, blank=True, help_text="The most credits that repeats earn in all, or “unlimited”. Blank: no repeats."
    )
    spans_terms = models.PositiveSmallIntegerField(
        "runs over", null=True, blank=True, help_text="So many terms. Blank: one."
    )
    max_attempts = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Blank: the institution's limit.")
    description = models.TextField(blank=True)
    prerequisites = models.TextField(blank=True, help_text="For example: (MAT1 OR MAT1B) AND 60 credits")
    corequisites = models.TextField(blank=True)
    equivalents = models.TextField(blank=True, help_text="What stands in for this course.")
    preclusions = models.TextField(blank=True, help_text="What cannot earn credits together with this course.")

    def __str__(self) -> str:
        return f"{self.course_id} {self.title}".strip()


class Offering(TableModel):
    table_name = "offerings"

    term = models.ForeignKey(Term, models.PROTECT)
    course = models.ForeignKey(Course, models.PROTECT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "course"], name="one_offering")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}"


class Section(TableModel):
    """One weekly meeting of a section. A student needs one section of each kind that a course has."""

    table_name = "sections"

    term = models.ForeignKey(Term, models.PROTECT)
    course = models.ForeignKey(Course, models.PROTECT)
    section = models.CharField(max_length=ID_LENGTH)
    kind = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Such as lecture or lab.")
    seats = models.FloatField(null=True, blank=True)
    days = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Such as Mon Wed, MWF or Mo/Mi.")
    starts = models.CharField(max_length=20, blank=True, help_text="Such as 08:55 or 9:00 AM.")
    ends = models.CharField(max_length=20, blank=True)
    starts_on = models.DateField(null=True, blank=True, help_text="Only if it does not meet all term.")
    ends_on = models.DateField(null=True, blank=True)
    room = models.CharField(max_length=NAME_LENGTH, blank=True)

    def __str__(self) -> str:
        return f"{self.course_id} {self.section} in {self.term_id}"


class CurriculumEntry(TableModel):
    table_name = "curriculum"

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


class Requirement(TableModel):
    table_name = "requirements"

    programme = models.CharField(max_length=NAME_LENGTH)
    from_term = models.CharField(max_length=ID_LENGTH, blank=True)
    group = models.CharField(max_length=NAME_LENGTH)
    credits = models.FloatField(null=True, blank=True, help_text="Blank: every course of the group.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["programme", "from_term", "group"], name="one_requirement")]

    def __str__(self) -> str:
        return f"{self.group} in {self.programme}"


class Rule(TableModel):
    """One named requirement of a programme, in the words that `engine.degrees` reads."""

    table_name = "rules"

    programme = models.CharField(max_length=NAME_LENGTH)
    from_term = models.CharField(max_length=ID_LENGTH, blank=True)
    requirement = models.CharField(max_length=NAME_LENGTH)
    rule = models.TextField()
    note = models.TextField(blank=True, help_text="Students see this.")
    position = models.FloatField(null=True, blank=True)

    class Meta:
        verbose_name = "degree rule"
        constraints = [models.UniqueConstraint(fields=["programme", "from_term", "requirement"], name="one_rule")]

    def __str__(self) -> str:
        return f"{self.requirement} in {self.programme}"


class Degree(TableModel):
    """A programme's title and kind. A programme without a row here is a degree."""

    table_name = "degrees"

    programme = models.CharField(max_length=NAME_LENGTH, unique=True)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    kind = models.CharField(max_length=20, choices=_choices(ProgrammeKind), default=ProgrammeKind.DEGREE.value)
    open_to = models.TextField(
        blank=True, help_text="The programmes whose students may add this one, separated by commas. Blank: all."
    )

    def __str__(self) -> str:
        return self.title or self.programme


class Student(TableModel):
    table_name = "students"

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


class ProgrammeEnrolment(TableModel):
    table_name = "programmes"

    student = models.ForeignKey(Student, models.CASCADE, related_name="enrolments")
    programme = models.CharField(max_length=NAME_LENGTH, db_index=True)
    from_term = models.CharField(max_length=ID_LENGTH)
    until_term = models.CharField(max_length=ID_LENGTH, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "programme", "from_term"], name="one_enrolment")]

    def __str__(self) -> str:
        return f"{self.programme} from {self.from_term}"


class Record(TableModel):
    """One attempt at a course. The database does not check its references: that would triple a bulk import's time."""

    table_name, renamed_columns = "records", {"record_source": "source"}
    Source = Source

    student = models.ForeignKey(Student, models.CASCADE, related_name="records", db_constraint=False, db_index=False)
    term = models.ForeignKey(
        Term,
        models.PROTECT,
        null=True,
        blank=True,
        db_constraint=False,
        db_index=False,
        help_text="Only a transfer can be without one.",
    )
    course = models.ForeignKey(Course, models.PROTECT, db_constraint=False, db_index=False)
    attempt = models.PositiveSmallIntegerField(
        default=1, db_default=1, blank=True, help_text="Orders several attempts within one term."
    )
    grade = models.CharField(max_length=GRADE_LENGTH, blank=True)
    status = models.CharField(max_length=12, choices=_choices(Status))
    credits = models.FloatField(null=True, blank=True, help_text="Blank: as in the catalogue.")
    sections = models.CharField(
        max_length=NAME_LENGTH, blank=True, db_default="", default="", help_text="Those attended, separated by spaces."
    )
    source = models.CharField(max_length=10, choices=Source, default=Source.REGISTRAR, db_default=Source.REGISTRAR)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["student", "term", "course", "attempt"], name="one_record"),
            models.UniqueConstraint(
                fields=["student", "course", "attempt"], condition=models.Q(term=None), name="one_record_without_term"
            ),
        ]
        indexes = [models.Index(fields=["term", "course"], name="record_term_course")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term_id}" if self.term_id else self.course_id


class RunningTotal(TableModel):
    """A student's grade so far in a course, on one day. Its references are not checked, like those of a record."""

    table_name, renamed_columns = "running_totals", {"record_source": "source"}

    student = models.ForeignKey(
        Student, models.CASCADE, related_name="running_totals", db_constraint=False, db_index=False
    )
    term = models.ForeignKey(Term, models.PROTECT, db_constraint=False, db_index=False)
    course = models.ForeignKey(Course, models.PROTECT, db_constraint=False, db_index=False)
    as_of = models.DateField()
    grade = models.CharField(max_length=GRADE_LENGTH, blank=True)
    hidden = models.BooleanField(default=False, help_text="The student may not see it.")
    missed = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Work that was due and not handed in.")
    last_access = models.DateField(null=True, blank=True)
    source = models.CharField(max_length=10, choices=Source, default=Source.REGISTRAR)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "term", "course", "as_of"], name="one_running_total")]
        indexes = [models.Index(fields=["term", "course"], name="running_total_term_course")]

    def __str__(self) -> str:
        return f"{self.course_id} on {self.as_of}"


class Advisor(models.Model):
    """A row of the advisors table is stored as an advisor and an appointment."""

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


class Waiver(TableModel):
    """An exception that staff made for one student. No import removes it."""

    table_name = "waivers"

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


class Approval(TableModel):
    """A requirement that staff have ticked by hand for one student. No import removes it."""

    table_name = "approvals"

    student = models.ForeignKey(Student, models.PROTECT, related_name="approvals")
    programme = models.CharField(max_length=NAME_LENGTH)
    requirement = models.CharField(max_length=NAME_LENGTH)
    reason = models.TextField(blank=True, help_text="The student sees this.")
    granted_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    granted_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "programme", "requirement"], name="one_approval")]

    def __str__(self) -> str:
        return f"{self.requirement} in {self.programme}"


class Erased(models.Model):
    """The pseudonym of an identifier whose owner was erased. Imports and syncs pass over such people."""

    pseudonym = models.CharField(primary_key=True, max_length=64)

    class Meta:
        verbose_name_plural = "erased people"

    def __str__(self) -> str:
        return self.pseudonym


def _models_by_table() -> dict[str, type[TableModel]]:
    found = {model.table_name: model for model in TableModel.__subclasses__()}
    return {name: found[name] for name in ENGINE_TABLES}


# In the order of the declarations: a table comes after those that it refers to.
MODELS = _models_by_table()


def rows_of(table: str) -> models.QuerySet[Any]:
    """All stored rows of one of `MODELS`."""
    return MODELS[table]._default_manager.all()
