from django.apps import AppConfig


class DemandConfig(AppConfig):
    name = "recommendations.advising.demand"
