from importlib import import_module

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate


def notice_lost_machines(connection: BaseDatabaseWrapper, **details: object) -> None:
    """PostgreSQL would keep the locks of a worker whose machine has gone for two hours, and all runs would wait."""
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
        )


class SiteConfig(AppConfig):
    name = "courserec_site"
    verbose_name = "Installation"

    def ready(self) -> None:
        # Here and not in the package, so that the commands which need no settings do not load Celery.
        import_module("courserec_site.celery")
        connection_created.connect(notice_lost_machines)
        post_migrate.connect(import_module("courserec_site.administration.roles").set_up_groups, sender=self)
