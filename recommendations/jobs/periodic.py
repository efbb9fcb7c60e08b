"""Periodic tasks. Schedules that administrators edit are rows that such a task checks."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from celery import current_app, shared_task


def every(period: timedelta, queue: str = "short") -> Callable[[Callable[[], None]], Any]:
    """Make a function in an app's `tasks.py` a task that the scheduler queues once per period.

    One that deletes in bulk, or may wait for an import, belongs on the `long` queue: mail would wait behind it.
    """

    def schedule(function: Callable[[], None]) -> Any:
        name = f"{function.__module__}.{function.__name__}"
        entry = {"task": name, "schedule": period, "options": {"queue": queue, "expires": period.total_seconds()}}
        current_app.conf.beat_schedule[name] = entry
        return shared_task(name=name)(function)

    return schedule
