from datetime import timedelta

from recommendations.advising.privacy import retention
from recommendations.jobs.periodic import every


@every(timedelta(hours=6), queue="long")
def enforce_retention() -> None:
    retention.enforce()
