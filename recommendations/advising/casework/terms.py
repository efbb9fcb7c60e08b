"""The term that advisors are working towards."""

from recommendations.advising.casework.models import Baseline
from recommendations.runs.published import published_term


def advised_term() -> str:
    """That of the published run or of the last screening, whichever has moved on further. Blank before either."""
    published, screened = published_term(), Baseline.objects.values_list("term", flat=True).first()
    if published and screened and published != screened:
        return published if is_later(published, screened) else screened
    return published or screened or ""


def is_later(term: str, than: str) -> bool:
    # Imported here because it loads pandas, and Django loads this module at start-up.
    from recommendations.records.stored import catalogue_tables

    position = catalogue_tables().calendar.including(than).including(term).position
    return position[term] > position[than]
