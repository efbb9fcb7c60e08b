from importlib import import_module

from django.apps import AppConfig


class CaseworkConfig(AppConfig):
    name = "recommendations.advising.casework"
    verbose_name = "Casework"

    def ready(self) -> None:
        import_module(f"{self.name}.signals")
