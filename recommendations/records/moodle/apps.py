from django.apps import AppConfig


class MoodleConfig(AppConfig):
    name = "recommendations.records.moodle"
    verbose_name = "Moodle sync"
