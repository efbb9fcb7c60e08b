"""Which term it is now, going by the stored records, and how long an answer about them holds."""

import uuid
from functools import lru_cache
from time import monotonic

from django.core.cache import cache
from django.db.models import Count

from recommendations.engine import terms
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Institution, Record, Term

# An edit in the admin leaves the records' revision as it is, so it shows in cached answers only within this time.
SECONDS_KEPT = 60
# For a change that nobody announced, such as one made in the database itself.
LONGEST_SECONDS_KEPT = 3600
_LAST_EDIT = "last-edit-of-records"


def recent_version() -> object:
    """A cache key that changes with every import or sync, and within a minute of an edit.

    Before the first import it is never the same.
    """
    version, now = Institution.objects.values_list("revision", "changed_at").first(), monotonic()
    return (version, _last_edit(now // SECONDS_KEPT), now // LONGEST_SECONDS_KEPT) if version else object()


def note_edit() -> None:
    """Call this once the edit is committed."""
    cache.set(_LAST_EDIT, uuid.uuid4(), timeout=None)


@lru_cache(maxsize=1)
def _last_edit(minute: float) -> object:
    """Asked for only once a minute, so that a stream of edits does not have every page count all records again."""
    return cache.get(_LAST_EDIT)


def term_sizes() -> dict[str, int]:
    """How many results and courses in progress each term has, if any."""
    studied = Record.objects.exclude(status__in=[Status.REGISTERED, Status.TRANSFER])
    return dict(studied.order_by().values_list("term").annotate(size=Count("*")))


def calendar_and_current_term() -> tuple[terms.Calendar, str | None]:
    """The term is None while there are no results or courses in progress. An `InputError` if terms have no order."""
    sizes = term_sizes()
    rows = Term.objects.values_list("name", "starts_on", "regular")
    calendar = terms.Calendar((terms.Term(*row) for row in rows), sizes)
    return calendar, terms.current_term(calendar, sizes)
