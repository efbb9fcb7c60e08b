"""How many seats of a term are taken today."""

from functools import lru_cache

from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.sections import Timetable
from recommendations.records import registrations
from recommendations.records.latest import recent_version


def recent_registrations(term: str, timetable: Timetable) -> Registrations:
    """Counting everyone's registrations is too slow for each page, so the count can be a minute old."""
    return _counted(term, timetable, recent_version())


@lru_cache(maxsize=1)
def _counted(term: str, timetable: Timetable, version: object) -> Registrations:
    return registrations.registrations_in(term, timetable)
