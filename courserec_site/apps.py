from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class SiteConfig(AppConfig):
    name = "courserec_site"
    verbose_name = "Installation"

    def ready(self) -> None:
        # Here and not in the package, so that the commands which need no settings do not load Celery.
        import_module("courserec_site.celery")
        post_migrate.connect(import_module("courserec_site.administration.roles").set_up_groups, sender=self)
