from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "recommendations.runs"
    verbose_name = "Runs"
