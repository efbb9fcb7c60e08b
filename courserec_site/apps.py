from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "courserec_site"
    verbose_name = "Installation"

    def ready(self) -> None:
        # Here and not in the package, so that the commands which need no settings do not load Celery.
        import_module("courserec_site.celery")
