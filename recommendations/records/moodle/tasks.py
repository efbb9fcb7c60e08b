from datetime import timedelta

from recommendations.jobs.periodic import every
from recommendations.records.moodle import starting


@every(timedelta(minutes=5))
def sync_when_due() -> None:
    starting.start_if_due()
