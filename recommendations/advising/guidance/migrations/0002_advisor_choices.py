import django.db.models.deletion
from django.db import migrations, models


def tie_to_the_advised_term(apps, schema_editor):
    term = apps.get_model("runs", "Run").objects.filter(state="published").values_list("term", flat=True).first()
    apps.get_model("guidance", "AdvisorChoice").objects.update(term=term or "")


class Migration(migrations.Migration):
    dependencies = [("guidance", "0001_initial"), ("runs", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("direction", "one_direction"),
        migrations.RenameModel("Direction", "AdvisorChoice"),
        migrations.AlterField(
            "advisorchoice",
            "student",
            models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="advisor_choices", to="records.student"
            ),
        ),
        migrations.AddConstraint(
            "advisorchoice", models.UniqueConstraint(fields=("student", "course"), name="one_advisor_choice")
        ),
        migrations.AddField("advisorchoice", "term", models.CharField(blank=True, max_length=100)),
        migrations.RunPython(tie_to_the_advised_term, migrations.RunPython.noop),
    ]
