import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guidance", "0002_advisor_choices"),
        ("records", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LastSeen",
            fields=[
                (
                    "student",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="last_seen",
                        serialize=False,
                        to="records.student",
                    ),
                ),
                ("term", models.CharField(blank=True, max_length=100)),
                ("suggestion", models.JSONField(blank=True, default=list)),
                ("choices_digest", models.CharField(blank=True, max_length=64)),
                ("source_digests", models.JSONField(blank=True, default=dict)),
                ("news_read_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="choice",
            name="one_choice",
        ),
        migrations.AddField(
            model_name="choice",
            name="plan_change",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddConstraint(
            model_name="choice",
            constraint=models.UniqueConstraint(fields=("student", "course", "kind"), name="one_choice_of_a_kind"),
        ),
    ]
