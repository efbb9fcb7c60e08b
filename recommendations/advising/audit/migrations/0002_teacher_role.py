from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="entry",
            name="role",
            field=models.CharField(
                choices=[
                    ("advisor", "Advisor"),
                    ("student", "Student"),
                    ("teacher", "Teacher"),
                    ("staff", "Staff"),
                    ("token", "API token"),
                ],
                max_length=10,
            ),
        ),
    ]
