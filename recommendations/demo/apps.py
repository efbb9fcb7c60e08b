from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "recommendations.demo"
    verbose_name = "Demo"
