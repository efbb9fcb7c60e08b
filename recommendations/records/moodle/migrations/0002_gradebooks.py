import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


def distrust_earlier_syncs(apps, schema_editor):
    """Release 1.0.0 trusted totals whose items Moodle had left out, hidden ones included."""
    # A finished course whose fingerprint differs is read again by the next sync.
    apps.get_model("moodle", "LastRead").objects.update(fingerprint="")
    apps.get_model("moodle", "Activity").objects.update(hidden_from_student=True)


class Migration(migrations.Migration):
    dependencies = [("moodle", "0001_initial")]

    operations = [
        migrations.RenameModel("Reading", "LastRead"),
        migrations.AddField("site", "token_refused", models.BooleanField(default=False, editable=False)),
        migrations.AddField("site", "synced_url", models.CharField(blank=True, editable=False, max_length=255)),
        migrations.AddField("account", "merge", models.JSONField(null=True)),
        migrations.AddField("activity", "last_access_known", models.BooleanField(default=True)),
        migrations.AddField(
            model_name="lastread",
            name="role_too_narrow",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="moodlecourse",
            name="proposal_confirmed",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="moodlecourse",
            name="proposed_course",
            field=models.CharField(blank=True, editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="moodlecourse",
            name="proposed_term",
            field=models.CharField(blank=True, editable=False, max_length=100),
        ),
        migrations.AlterField(
            model_name="site",
            name="pass_percent",
            field=models.FloatField(
                blank=True,
                help_text="The Moodle total that earns the pass mark. Needed unless the grade scale is a share of "
                "the points, such as 0 to 100, or "
                "has the letters A to F.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(99)],
                verbose_name="percentage that passes",
            ),
        ),
        migrations.CreateModel(
            name="DoubtfulResult",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField(verbose_name="why it is doubtful")),
                ("grade", models.CharField(blank=True, max_length=30)),
                ("status", models.CharField(max_length=12)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accept", "Accept the total"),
                            ("failed", "Failed"),
                            ("absent", "Absent"),
                            ("unknown", "Leave unknown"),
                        ],
                        max_length=12,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=255)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.course"
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.student"
                    ),
                ),
                (
                    "term",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.term"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("term", "course", "student"), name="one_doubtful_result")
                ],
            },
        ),
        migrations.AddField("lastread", "past_is_rebuilt", models.BooleanField(default=False)),
        migrations.RunPython(distrust_earlier_syncs, migrations.RunPython.noop),
    ]
