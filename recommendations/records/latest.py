"""Finds the newest records without reading the old ones."""

from collections.abc import Sequence

from django.db.models import QuerySet

from recommendations.records.models import Record


def latest_term(names: Sequence[str], records: QuerySet[Record]) -> str | None:
    """The last of these terms in which there is one of the records."""
    # Asked in the index's order: `exists` would scan the table from its oldest students on.
    return next((name for name in reversed(names) if records.filter(term=name).order_by("course_id").first()), None)
