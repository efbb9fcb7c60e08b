"""How many seats of a term are taken today."""

from functools import lru_cache

from recommendations.engine.timetable.seats import Registrations
from recommendations.records import registrations
from recommendations.records.latest import recent_version


def recent_registrations(term: str) -> Registrations:
    """Counting everyone's registrations is too slow for each page, so the count can be a minute old."""
    return _counted(term, recent_version())


@lru_cache(maxsize=1)
def _counted(term: str, version: object) -> Registrations:
    return registrations.registrations_in(term)
