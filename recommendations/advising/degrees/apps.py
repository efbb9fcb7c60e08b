from django.apps import AppConfig


class DegreesConfig(AppConfig):
    name = "recommendations.advising.degrees"
