from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "recommendations.advising.privacy"
    verbose_name = "Privacy"
