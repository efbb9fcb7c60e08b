"""PostgreSQL tries to compress every long value. For these that gains nothing, and doubles the time of storing them."""

from functools import partial

from django.db import migrations

COLUMNS = [("runs_studentadvice", "content"), ("runs_artifact", "data")]


def set_storage(storage, apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        for table, column in COLUMNS:
            schema_editor.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STORAGE {storage}")


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_seats_step")]

    operations = [migrations.RunPython(partial(set_storage, "EXTERNAL"), partial(set_storage, "EXTENDED"))]
