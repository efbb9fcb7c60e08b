from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("plans", "0002_reviews_outlive_plans"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="plannedcourse",
            name="from_advice",
        ),
    ]
