from django.apps import AppConfig


class ClearanceConfig(AppConfig):
    name = "recommendations.advising.clearance"
    verbose_name = "Graduation"
