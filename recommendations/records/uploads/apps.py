from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "recommendations.records.uploads"
    verbose_name = "File imports"
