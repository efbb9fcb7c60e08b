from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "recommendations.api"
    verbose_name = "API"
