from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "recommendations.runs"
    verbose_name = "Runs"

    def ready(self) -> None:
        from recommendations.records.changes import records_changed
        from recommendations.runs.triggers import after_records_changed

        records_changed.connect(after_records_changed)
