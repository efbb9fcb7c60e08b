from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_term_help"),
    ]

    operations = [
        migrations.AddField(
            model_name="studentadvice",
            name="waiting_priorities",
            field=models.JSONField(default=dict),
        ),
    ]
