from django.apps import AppConfig


class PlansConfig(AppConfig):
    name = "recommendations.advising.plans"
    verbose_name = "Study plans"
