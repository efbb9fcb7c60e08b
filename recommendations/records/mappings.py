"""The stored meanings of the institution's own words."""

from collections.abc import Sequence

from recommendations.records.files.words import Entry
from recommendations.records.models import Mapping


def remember(entries: Sequence[Entry]) -> None:
    """Each replaces the mapping for the same word."""
    stored = {mapping.entry.key: mapping.pk for mapping in Mapping.objects.all()}
    for entry in entries:
        Mapping(pk=stored.get(entry.key), **entry._asdict()).save()
