"""Which term it is now, going by the stored records, and how long an answer about them holds."""

from time import monotonic

from django.db.models import Count

from recommendations.engine import terms
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Institution, Record, Term

# An edit in the admin leaves the records' revision as it is, so it shows in cached answers only within this time.
SECONDS_KEPT = 60


def recent_version() -> object:
    """A cache key that changes with every import, and every minute. Before the first import it is never the same."""
    version = Institution.objects.values_list("revision", "changed_at").first()
    return (version, monotonic() // SECONDS_KEPT) if version else object()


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
