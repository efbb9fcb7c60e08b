from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "recommendations.records"
    verbose_name = "Records"
