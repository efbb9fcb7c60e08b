"""How many seats of a term are taken today."""

from functools import lru_cache
from time import time

from recommendations.engine.timetable.seats import Registrations
from recommendations.records import registrations
from recommendations.records.models import Institution

# Counting everyone's registrations is too slow for each page. An import shows at once, and an edit within this time.
RECOUNT_AFTER_SECONDS = 60


def recent_registrations(term: str) -> Registrations:
    version = Institution.objects.values_list("revision", "changed_at").first()
    return _counted(term, (version, time() // RECOUNT_AFTER_SECONDS))


@lru_cache(maxsize=1)
def _counted(term: str, version: object) -> Registrations:
    return registrations.registrations_in(term)
