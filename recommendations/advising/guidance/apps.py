from django.apps import AppConfig


class GuidanceConfig(AppConfig):
    name = "recommendations.advising.guidance"
    verbose_name = "Next-semester advice"
