from typing import Any

from django.core.management.base import BaseCommand

from courserec_site.celery import app


class Command(BaseCommand):
    help = "Start the scheduler, which queues periodic work. An installation needs one."

    def handle(self, *args: Any, **options: Any) -> None:
        app.start(["--quiet", "beat"])
