from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("casework", "0001_initial")]

    operations = [
        migrations.RenameModel("Survey", "Screening"),
        migrations.RenameModel("Basis", "Baseline"),
        migrations.AlterModelOptions("baseline", {}),
    ]
