from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "recommendations.advising.people"
    verbose_name = "People"
