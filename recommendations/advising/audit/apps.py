from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "recommendations.advising.audit"
    verbose_name = "Audit log"
