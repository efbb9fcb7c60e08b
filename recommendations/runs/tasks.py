from datetime import timedelta

from recommendations.jobs.periodic import every
from recommendations.runs import lifecycle, triggers


@every(timedelta(minutes=1))
def start_scheduled_run() -> None:
    triggers.start_scheduled_run()


@every(timedelta(hours=1), queue="long")
def prune() -> None:
    lifecycle.prune()
