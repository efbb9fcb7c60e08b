import django.db.models.deletion
from django.db import migrations, models


def copy_from_plans(apps, schema_editor):
    plan = apps.get_model("plans", "Plan").objects.filter(pk=models.OuterRef("plan"))
    apps.get_model("plans", "Review").objects.update(
        student=models.Subquery(plan.values("student")), plan_name=models.Subquery(plan.values("name"))
    )
    # PostgreSQL will not alter a table whose foreign keys are still waiting to be checked.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("plans", "0001_initial")]

    operations = [
        migrations.AddField(
            "review",
            "student",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="plan_reviews",
                to="records.student",
            ),
        ),
        migrations.AddField("review", "plan_name", models.CharField(blank=True, max_length=60)),
        migrations.RunPython(copy_from_plans, migrations.RunPython.noop),
        migrations.AlterField(
            "review",
            "student",
            models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="plan_reviews", to="records.student"
            ),
        ),
        migrations.AlterField(
            "review",
            "plan",
            models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="reviews",
                to="plans.plan",
            ),
        ),
    ]
