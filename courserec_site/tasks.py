"""Signs of life from workers and the scheduler, and Django's own upkeep."""

import logging
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any

from celery.signals import beat_init, worker_ready
from celery.worker import state as worker_state
from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.utils import timezone

from courserec_site.models import Heartbeat
from recommendations.jobs import running
from recommendations.jobs.periodic import every

logger = logging.getLogger(__name__)
BEAT_EVERY = timedelta(seconds=15)


def _keep_reporting(names: list[str], idle_queues: Callable[[], list[str]] = list) -> None:
    def report() -> None:
        while True:
            with suppress(Error):
                for name in names:
                    Heartbeat(name, timezone.now()).save()
                # In a thread of every worker, so that recovery depends on no queue and no scheduler.
                running.recover(idle_queues())
            # Not kept open, because the worker forks.
            connection.close()
            time.sleep(min(BEAT_EVERY.total_seconds(), settings.JOB_STALE_SECONDS / 4))

    threading.Thread(target=report, daemon=True).start()


@worker_ready.connect
def worker_started(sender: Any, **details: object) -> None:
    queues = sorted(sender.app.amqp.queues.consume_from)
    logger.info("The worker is ready for the queues: %s", ", ".join(queues))

    def idle_queues() -> list[str]:
        return queues if len(worker_state.reserved_requests) < sender.controller.concurrency else []

    _keep_reporting([f"{queue} {socket.gethostname()} {os.getpid()}" for queue in queues], idle_queues)


@beat_init.connect
def scheduler_started(**details: object) -> None:
    logger.info("The scheduler is ready")
    _keep_reporting([Heartbeat.SCHEDULER])


@every(timedelta(hours=1))
def tidy() -> None:
    call_command("clearsessions")
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    if not settings.REDIS_URL and settings.EMBEDDED_QUEUE.exists():
        # The embedded queue only marks a message as delivered, and searches all of them at each poll.
        with closing(sqlite3.connect(settings.EMBEDDED_QUEUE)) as queue, queue:
            queue.execute("DELETE FROM kombu_message WHERE NOT visible")
