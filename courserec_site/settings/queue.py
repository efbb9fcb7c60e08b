"""Celery. Each app schedules its own periodic tasks, with `recommendations.jobs.periodic.every`."""

from typing import Any

from courserec_site.settings.environment import HOME, env

REDIS_URL = env.address("REDIS_URL", ["redis", "rediss", "redis+socket"], "redis://host/0")
EMBEDDED_QUEUE = HOME / "queue.sqlite3"
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{EMBEDDED_QUEUE}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0} if REDIS_URL else {}
)
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A page never waits for the broker: the job is in the database, and the sweep sends it again.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ALWAYS_EAGER = False
QUEUES = {"short": "mail and rescoring", "long": "runs, imports and syncs"}
CELERY_TASK_QUEUES: dict[str, dict[str, str]] = {name: {} for name in QUEUES}
CELERY_TASK_DEFAULT_QUEUE = "short"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# Acknowledged late, so that a busy process reserves no work that an idle one could take.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE_FILENAME = str(HOME / "beat")

# A job whose worker has been silent for this long is given to another.
JOB_STALE_SECONDS = env.number("JOB_STALE_SECONDS", 60, least=3)
