from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_demand_forecast"),
    ]

    operations = [
        migrations.AddField(
            model_name="studentadvice",
            name="seat_priorities",
            field=models.JSONField(default=dict),
        ),
    ]
