import django.core.validators
from django.db import migrations, models


def keep_retention(apps, schema_editor):
    """The stored retention stays on show until a screening, which is queued, has counted the rest."""
    terms = list(apps.get_model("casework", "Baseline").objects.values_list("coverage", flat=True))
    order = {name: place for place, name in enumerate(terms[0]["terms"] if terms else ())}
    unknown = {"semesters_over": 0, "plan_semesters": 0, "graduates": []}
    for figures in apps.get_model("casework", "ProgrammeFigures").objects.all():
        figures.cohorts = [one | unknown | {"order": order.get(one["cohort"], -1)} for one in figures.cohorts]
        figures.save()
    screenings = apps.get_model("casework", "Screening").objects
    if terms and not screenings.filter(state="queued").exists():
        screenings.create()


class Migration(migrations.Migration):
    dependencies = [("casework", "0005_standing_summaries_and_lottery")]

    operations = [
        migrations.RenameField(model_name="programmefigures", old_name="retention", new_name="cohorts"),
        migrations.AddField(model_name="programmefigures", name="blocking", field=models.JSONField(default=dict)),
        migrations.CreateModel(
            name="ProgrammeLength",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("programme", models.CharField(max_length=255, unique=True)),
                (
                    "semesters",
                    models.PositiveSmallIntegerField(
                        help_text="Regular terms from entry to graduation, for a student who keeps to the plan.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(40),
                        ],
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DeansReport",
            fields=[],
            options={
                "verbose_name": "dean’s report",
                "verbose_name_plural": "dean’s report",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("casework.programmefigures",),
        ),
        migrations.RunPython(keep_retention, migrations.RunPython.noop),
    ]
