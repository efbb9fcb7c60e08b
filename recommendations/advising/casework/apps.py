from django.apps import AppConfig


class CaseworkConfig(AppConfig):
    name = "recommendations.advising.casework"
    verbose_name = "Casework"
