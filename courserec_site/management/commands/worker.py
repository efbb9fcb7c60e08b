import os
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import connections

from courserec_site.celery import app


class Command(BaseCommand):
    help = "Start a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        purposes = "; ".join(f"{name}: {purpose}" for name, purpose in settings.QUEUES.items())
        both = ",".join(settings.QUEUES)
        parser.add_argument(
            "--queues", default=both, choices=[*settings.QUEUES, both], help=f"{purposes}; default: both"
        )
        parser.add_argument("--concurrency", type=int, default=1, help="processes (default 1)")
        parser.add_argument("--beat", action="store_true", help="also run the scheduler")

    def handle(self, *args: Any, queues: str, concurrency: int, beat: bool, **options: Any) -> None:
        # Loaded now, so that neither a run nor one student's rescoring waits for the libraries.
        import_module("recommendations.runs.steps")
        import_module("recommendations.engine.methods.ranker")
        connections.close_all()
        # On a machine that also serves pages, they come first.
        os.nice(15)
        pool = "prefork" if settings.REDIS_URL or concurrency > 1 else "solo"
        flags = ["--without-gossip", "--without-mingle", "--without-heartbeat", *(["--beat"] if beat else [])]
        app.worker_main(["--quiet", "worker", f"--queues={queues}", f"--pool={pool}", f"-c{concurrency}", *flags])
