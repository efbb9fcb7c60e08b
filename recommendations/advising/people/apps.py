from importlib import import_module

from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "recommendations.advising.people"
    verbose_name = "People"

    def ready(self) -> None:
        import_module(f"{self.name}.signals")
