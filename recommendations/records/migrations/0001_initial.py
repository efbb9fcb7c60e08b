import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Advisor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("moodle_user_id", models.CharField(max_length=100, unique=True)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("email", models.EmailField(blank=True, max_length=254)),
            ],
        ),
        migrations.CreateModel(
            name="Course",
            fields=[
                ("course_id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("title", models.CharField(blank=True, max_length=255)),
                ("department", models.CharField(blank=True, max_length=255)),
                ("credits", models.FloatField(blank=True, null=True)),
                ("description", models.TextField(blank=True)),
                (
                    "prerequisites",
                    models.TextField(blank=True, help_text="For example: (MAT1 OR MAT1B) AND 60 credits"),
                ),
                ("corequisites", models.TextField(blank=True)),
                ("equivalents", models.TextField(blank=True, help_text="What stands in for this course.")),
            ],
        ),
        migrations.CreateModel(
            name="Erased",
            fields=[
                ("pseudonym", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
            options={
                "verbose_name_plural": "erased people",
            },
        ),
        migrations.CreateModel(
            name="Institution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=255)),
                ("best", models.FloatField(verbose_name="best grade")),
                ("worst", models.FloatField(verbose_name="worst grade")),
                ("passing", models.FloatField(verbose_name="pass mark")),
                (
                    "letters",
                    models.JSONField(blank=True, default=dict, help_text='Letter grades as numbers: {"A": 4, "B": 3}'),
                ),
                (
                    "max_attempts",
                    models.PositiveSmallIntegerField(blank=True, help_text="Per course. Blank: no limit.", null=True),
                ),
                (
                    "max_credits",
                    models.FloatField(blank=True, help_text="Per term. Blank: follows from real loads.", null=True),
                ),
                (
                    "encoding",
                    models.CharField(
                        blank=True,
                        help_text="Of files that are not Unicode, such as windows-1252. Blank: it is guessed.",
                        max_length=40,
                    ),
                ),
                ("revision", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "changed_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="date of the data"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "institution",
            },
        ),
        migrations.CreateModel(
            name="Student",
            fields=[
                ("student_id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("programme", models.CharField(blank=True, db_index=True, max_length=255)),
                ("start_term", models.CharField(blank=True, max_length=100)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("graduated", "Graduated"), ("left", "Left"), ("on_leave", "On leave")],
                        max_length=10,
                    ),
                ),
                ("outcome_term", models.CharField(blank=True, max_length=100)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("email", models.CharField(blank=True, max_length=255)),
                ("moodle_user_id", models.CharField(blank=True, db_index=True, max_length=100)),
                ("username", models.CharField(blank=True, db_index=True, max_length=255)),
                (
                    "audit",
                    models.JSONField(
                        blank=True, default=dict, help_text="The audit_ columns, for the fairness report alone."
                    ),
                ),
                (
                    "no_risk",
                    models.BooleanField(db_default=False, default=False, verbose_name="opted out of risk scoring"),
                ),
                (
                    "no_training",
                    models.BooleanField(db_default=False, default=False, verbose_name="opted out of training"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("starts_on", models.DateField(blank=True, null=True)),
                ("regular", models.BooleanField(blank=True, help_text="No for a summer or winter session.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Mapping",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("columns", "Column name"),
                            ("marks", "Grade mark"),
                            ("statuses", "Status word"),
                            ("outcomes", "Outcome word"),
                            ("tables", "File or sheet name"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "theirs",
                    models.CharField(
                        help_text="As your files write it, in any letter case.",
                        max_length=255,
                        verbose_name="your word",
                    ),
                ),
                ("ours", models.CharField(max_length=255, verbose_name="meaning")),
                (
                    "table",
                    models.CharField(
                        blank=True,
                        help_text="For a column name. Blank: in all.",
                        max_length=20,
                        verbose_name="only in table",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("kind", "table", "theirs"), name="one_mapping")],
            },
        ),
        migrations.CreateModel(
            name="Requirement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("programme", models.CharField(max_length=255)),
                ("from_term", models.CharField(blank=True, max_length=100)),
                ("group", models.CharField(max_length=255)),
                ("credits", models.FloatField(blank=True, help_text="Blank: every course of the group.", null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("programme", "from_term", "group"), name="one_requirement")
                ],
            },
        ),
        migrations.CreateModel(
            name="CurriculumEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("programme", models.CharField(max_length=255)),
                ("from_term", models.CharField(blank=True, max_length=100)),
                ("group", models.CharField(max_length=255)),
                ("semester", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("course", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="records.course")),
            ],
            options={
                "verbose_name_plural": "curriculum",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("programme", "from_term", "group", "course"), name="one_curriculum_entry"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ProgrammeEnrolment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("programme", models.CharField(db_index=True, max_length=255)),
                ("from_term", models.CharField(max_length=100)),
                ("until_term", models.CharField(blank=True, max_length=100)),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="enrolments", to="records.student"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("student", "programme", "from_term"), name="one_enrolment")
                ],
            },
        ),
        migrations.CreateModel(
            name="Appointment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("programme", models.CharField(blank=True, max_length=255)),
                ("imported", models.BooleanField(default=False, editable=False, verbose_name="from a file")),
                (
                    "advisor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="appointments", to="records.advisor"
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="appointments",
                        to="records.student",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("programme", ""), ("student__isnull", False)),
                            models.Q(models.Q(("programme", ""), _negated=True), ("student", None)),
                            _connector="OR",
                        ),
                        name="programme_or_student",
                        violation_error_message="Give either a programme or a student.",
                    ),
                    models.UniqueConstraint(fields=("advisor", "student"), name="one_student_appointment"),
                    models.UniqueConstraint(
                        condition=models.Q(("student", None)),
                        fields=("advisor", "programme"),
                        name="one_programme_appointment",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("grade", models.CharField(blank=True, max_length=30)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("absent", "Absent"),
                            ("withdrawn", "Withdrawn"),
                            ("transfer", "Transfer"),
                            ("in_progress", "In progress"),
                            ("registered", "Registered"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[("registrar", "Registrar"), ("moodle", "Moodle")],
                        db_default="registrar",
                        default="registrar",
                        max_length=10,
                    ),
                ),
                (
                    "course",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="records.course",
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="records.student",
                    ),
                ),
                (
                    "term",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="records.term",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["term", "course"], name="record_term_course")],
                "constraints": [models.UniqueConstraint(fields=("student", "term", "course"), name="one_record")],
            },
        ),
        migrations.CreateModel(
            name="Offering",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("course", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="records.course")),
                ("term", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="records.term")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("term", "course"), name="one_offering")],
            },
        ),
        migrations.CreateModel(
            name="Waiver",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("prerequisites", "Prerequisites"),
                            ("met", "Met"),
                            ("credited", "Credited"),
                            ("substitute", "Substitute"),
                        ],
                        max_length=15,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="The student sees this.")),
                ("granted_by", models.CharField(blank=True, max_length=255)),
                ("granted_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="records.course"
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.course",
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="waivers", to="records.student"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("student", "course", "kind"), name="one_waiver")],
            },
        ),
        migrations.AddIndex(
            model_name="student",
            index=models.Index(django.db.models.functions.text.Lower("username"), name="student_username_lower"),
        ),
        migrations.AddIndex(
            model_name="student",
            index=models.Index(condition=models.Q(("no_risk", True)), fields=["student_id"], name="student_no_risk"),
        ),
    ]
