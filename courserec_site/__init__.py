"""The Django project: settings, URLs, the Celery app, health checks and the `courserec` command."""
