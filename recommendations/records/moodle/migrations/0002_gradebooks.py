from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("moodle", "0001_initial")]

    operations = [
        migrations.RenameModel("Reading", "LastRead"),
        migrations.AddField("site", "token_refused", models.BooleanField(default=False, editable=False)),
        migrations.AddField("site", "synced_url", models.CharField(blank=True, editable=False, max_length=255)),
        migrations.AddField("account", "merge", models.JSONField(null=True)),
        migrations.AddField("activity", "last_access_known", models.BooleanField(default=True)),
    ]
