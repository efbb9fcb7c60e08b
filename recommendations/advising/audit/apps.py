from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AuditConfig(AppConfig):
    name = "recommendations.advising.audit"
    verbose_name = "Audit log"

    def ready(self) -> None:
        from recommendations.advising.audit.seal import after_migrate

        post_migrate.connect(after_migrate, sender=self)
